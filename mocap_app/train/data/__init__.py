"""What is filmed in training: motion from BVH files, bodies that perform it, and cameras."""
