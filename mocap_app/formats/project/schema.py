"""What a project file holds, key by key. It is stated apart from the dataclasses, so that they can change freely.

| A value's type here | In the file |
| --- | --- |
| `int`, `float`, `str`, `bool`, `Path` | that |
| a class in `RECORDS` | an object with exactly those keys |
| a string, such as "F J 3" | the name of a .npy entry of that shape. "?" at the end allows NaN |
| `[kind]` | a list |
| `{int: kind}` | a list of pairs |
| `(kind, None)` | that, or null |
| `EDITS` | an object whose `type` names its record |

N counts the clip's frames, and J, K and C the names that the file states. Any other letter is alike within a record.
"""

from pathlib import Path
from typing import Any

from mocap_app import edits
from mocap_app.camera.model import Camera, Intrinsics
from mocap_app.formats.project.links import Link
from mocap_app.keypoints import KEYPOINTS
from mocap_app.observations import Clip, Observations, Track
from mocap_app.settings import Settings
from mocap_app.skeleton import CONTACTS, JOINTS
from mocap_app.take import Person, Refinement, Take

VERSION = 2
NAMES = {"J": ("joints", JOINTS), "K": ("keypoints", KEYPOINTS), "C": ("contacts", CONTACTS)}
"""For each axis, the key under which the file lists its names, and the app's own."""

EDITS = {
    **{"Drag": edits.Drag, "SwapSides": edits.SwapSides, "Discard": edits.Discard, "SetContact": edits.SetContact},
    **{"Trim": edits.Trim, "Rename": edits.Rename, "Hide": edits.Hide, "Merge": edits.Merge, "Split": edits.Split},
}
_NUMBER, _RANGE = (float, None), {"start": int, "stop": int}
RECORDS: dict[type, dict[str, Any]] = {
    Take: {"observations": Observations, "settings": Settings, "edits": [EDITS], "times": "N", "camera": Camera}
    | {"people": [Person], "notes": [str], "refinement": (Refinement, None)},
    Observations: {"clip": Clip, "tracks": {int: Track}, "cuts": [int], "background": "N 3 3", "lines": "L 5"}
    | {"stopped_at": (int, None)},
    Clip: {"path": Path, "width": int, "height": int, "times": "N", "focal": _NUMBER, "notes": [str]},
    Track: {"frames": "F", "keypoints": "F K 2", "confidence": "F K", "hints": "F K 4 ?", "crops": "F 4 ?"}
    | {"pinned": "F K"},
    Settings: {"detector": str, "person": str, "start": _NUMBER, "end": _NUMBER, "device": str, "model": str}
    | {"stride": int, "focal": _NUMBER, "height": _NUMBER, "height_of": (int, None), "mirrored": bool}
    | {"capture_fps": _NUMBER, "smoothing": float, "floor": float},
    Camera: {"intrinsics": Intrinsics, "rotations": "N 3 3", "positions": "N 3", "moving": "N", "scene_up": "N 3"},
    Intrinsics: {"width": int, "height": int, "focal": float, "mirrored": bool, "aspect": float, "shift": [float]}
    | {"distortion": [float]},
    Person: {"number": int, "name": str, "hidden": bool, "track": Track, "height": float, "offsets": "J 3"}
    | {"frames": "F", "root": "F 3", "rotations": "F J 3 3", "confidence": "F J", "contacts": "F C", "doubt": "F"},
    Refinement: {"weights": str, "frames": "R", "hosts": "R J 3", "shifts": "R S J 3", "behind": bool},
    Link: {"name": str, "fingerprint": str, "token": str, "up": int, "down": int},
    edits.Drag: {"person": int, "frame": int, "keypoint": str, "x": float, "y": float},
    edits.SwapSides: {"person": int, **_RANGE},
    edits.Discard: {"person": int, **_RANGE},
    edits.SetContact: {"person": int, "side": str, **_RANGE, "planted": bool},
    edits.Trim: _RANGE,
    edits.Rename: {"person": int, "name": str},
    edits.Hide: {"person": int, "hidden": bool},
    edits.Merge: {"person": int, "other": int},
    edits.Split: {"person": int, "frame": int, "other": int},
}
ATTRIBUTES = {(Track, "hints"): "detector_3d"}
"""Where a field's name is not its key."""
