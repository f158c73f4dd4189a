"""Trains and evaluates the lifters and APP, on BVH files or on a data set."""
