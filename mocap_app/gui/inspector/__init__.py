"""The Sampling, Attention and Compare panels, and `mocap inspect`, which draws their figures without a window."""
