"""Synthetic footage: clothed bodies in random scenery, on which the real detector is run."""
