"""From a folder of BVH files to a lifter's weights."""
