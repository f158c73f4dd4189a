"""The Sampling, Attention and Compare panels."""
