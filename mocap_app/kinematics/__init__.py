"""Geometry that every stage shares: rotations, limbs, interpolation, joint angles and the mannequin."""
