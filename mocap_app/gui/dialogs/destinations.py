"""The programs and uses that an export is for, and the format that suits each."""

from collections.abc import Mapping
from dataclasses import dataclass

from mocap_app.formats import Exporter


@dataclass(frozen=True)
class Destination:
    format: str
    description: str = ""
    next_step: str = ""
    """What to do with the file."""
    preset: str = "default"


DESTINATIONS = {
    "Blender: a character": Destination(
        "glb",
        "A skinned figure that performs the motion: the plain one, or a humanoid .glb of your own.",
        "In Blender: File, Import, glTF 2.0.",
        "blender",
    ),
    "Blender: bones to retarget": Destination(
        "bvh",
        "An armature with Rigify's bone names, for a rig of your own.",
        "In Blender: File, Import, Motion Capture. Tick Update Scene FPS to keep the timing.",
        "blender",
    ),
    "Unity": Destination(
        "fbx", "Writing FBX needs Blender to be installed.", "In Unity, set the Rig to Humanoid.", "unity"
    ),
    "Unreal Engine": Destination(
        "fbx", "Bones are named as the Mannequin's. Writing FBX needs Blender to be installed.", preset="unreal"
    ),
    "A Mixamo rig": Destination("bvh", "Mixamo's bone names, in centimetres.", preset="mixamo"),
    "Godot or the web": Destination("glb", "A skinned figure, or a humanoid .glb of your own, animated."),
    "A spreadsheet: joint angles": Destination(
        "angles",
        "A row for each frame and person, with columns such as left_knee_flexion.",
        "Angles are in degrees, and 0 when standing upright.",
    ),
    "A spreadsheet: joint positions": Destination("csv", "A row for each frame and person, in metres."),
    "OpenSim": Destination("trc", "Run Scale, then Inverse Kinematics, with the setup files beside it."),
    "Biomechanics software": Destination("c3d", "Joint centres as markers, for Mokka, Visual3D and their like."),
    "A video to share": Destination("mp4", "The footage with its skeletons, beside the 3D view."),
}


def destinations(exporters: Mapping[str, Exporter]) -> dict[str, Destination]:
    """The built-in destinations, and one for each plugin's format."""
    suggested = {destination.format for destination in DESTINATIONS.values()}
    return DESTINATIONS | {each.title: Destination(name) for name, each in exporters.items() if name not in suggested}
