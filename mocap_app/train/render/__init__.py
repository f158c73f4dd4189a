"""Synthetic footage: dressed bodies in random places, on which the real detector is run."""
