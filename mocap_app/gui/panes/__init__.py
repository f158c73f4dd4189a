"""The contents of the docks, and the welcome page."""
