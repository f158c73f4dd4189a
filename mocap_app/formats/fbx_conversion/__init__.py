"""What turns glTF into FBX: the user's Blender, the FBX container, and the probe poses."""
