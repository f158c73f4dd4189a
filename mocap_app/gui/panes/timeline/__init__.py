"""The timeline and its transport bar."""
