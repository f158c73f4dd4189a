"""The bone names and units that other programs expect."""

from dataclasses import dataclass

_TRUNK = ("hips", "spine", "chest", "upper_chest", "neck", "head")
_SIDE = ("collar", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")


@dataclass(frozen=True)
class Preset:
    title: str
    names: dict[str, str]
    """The bone's name, by joint."""
    per_metre: float = 1.0
    """The unit of BVH, which cannot state one."""
    root: str | None = None
    """A bone above the hips that carries the travel over the floor."""
    fbx_for_unreal: bool = True
    """Whether FBX is in centimetres and at a whole rate, as Unreal needs, and not in metres at the video's rate."""

    def bone(self, joint: str) -> str:
        """A joint that the preset does not know keeps its name."""
        return self.names.get(joint, joint)


def _names(trunk: str, side: str, left: str, right: str, prefix: str = "") -> dict[str, str]:
    joints = [*_TRUNK, *(f"{which}_{joint}" for which in ("left", "right") for joint in _SIDE)]
    bones = [*trunk.split(), *(pattern.format(bone) for pattern in (left, right) for bone in side.split())]
    return {joint: prefix + bone for joint, bone in zip(joints, bones, strict=True)}


PRESETS = {
    "default": Preset("The skeleton's own names", _names(" ".join(_TRUNK), " ".join(_SIDE), "left_{}", "right_{}")),
    "blender": Preset(
        "Blender (Rigify)",
        _names(
            "spine spine.001 spine.002 spine.003 spine.004 spine.006",
            "shoulder upper_arm forearm hand thigh shin foot toe",
            "{}.L",
            "{}.R",
        ),
        fbx_for_unreal=False,
    ),
    "mixamo": Preset(
        "Mixamo",
        _names(
            "Hips Spine Spine1 Spine2 Neck Head",
            "Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase",
            "Left{}",
            "Right{}",
            prefix="mixamorig:",
        ),
        per_metre=100,
    ),
    "unity": Preset(
        "Unity Humanoid",
        _names(
            "Hips Spine Chest UpperChest Neck Head",
            "Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot Toes",
            "Left{}",
            "Right{}",
        ),
        fbx_for_unreal=False,
    ),
    "unreal": Preset(
        "Unreal Mannequin",
        _names(
            "pelvis spine_01 spine_02 spine_03 neck_01 head",
            "clavicle upperarm lowerarm hand thigh calf foot ball",
            "{}_l",
            "{}_r",
        ),
        per_metre=100,
        root="root",
    ),
}
