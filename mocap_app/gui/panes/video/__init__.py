"""The video, with 2D skeletons drawn on it."""
