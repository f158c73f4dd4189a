"""From a person's 2D keypoints to their poses in 3D."""
