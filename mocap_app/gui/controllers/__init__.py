"""What the user's actions do. Each connects the state to dialogs, panes and workers."""
