"""What the networks computed for one person in one frame, as plain arrays. `gui.inspector` draws them."""
