"""What the networks read and should predict: windows of keypoints for a lifter, and keyframes for APP."""
