"""APP: corrects a lifter's poses from the detector's feature maps."""
