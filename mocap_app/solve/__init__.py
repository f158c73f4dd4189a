"""From a lifter's poses to motion that can be used: a steady skeleton in an upright world, with planted feet."""
