"""Skinned characters, for glTF and FBX: the .glb container, finding a humanoid in one, and retargeting."""
