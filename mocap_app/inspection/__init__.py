"""What the networks computed for one person in one frame, as plain arrays. `gui.panes.inspector` draws them."""
