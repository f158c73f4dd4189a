"""The window. Nothing else in the package imports Qt."""
