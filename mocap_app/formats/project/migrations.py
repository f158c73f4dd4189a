"""Brings the JSON of an older project up to the present version."""

from pathlib import PureWindowsPath
from typing import Any
from zipfile import ZipFile

import numpy as np

from mocap_app.formats.project.codec import read_array
from mocap_app.keypoints import VERSION_1_NAMES


def from_version_1(index: dict[str, Any], archive: ZipFile) -> dict[str, Any]:
    """It named no joints, had a plainer camera, and held the video's path, which is handed on as `old_path`."""
    take, video = index["take"], index["video"]
    seen, settings, camera = take["observations"], take["settings"], take["camera"]
    count = len(read_array(archive, take["times"]))
    intrinsics = {"width": seen["clip"]["width"], "height": seen["clip"]["height"], "focal": camera.pop("focal")}
    camera["intrinsics"] = intrinsics | {"mirrored": settings["mirrored"], "aspect": 1.0, "shift": [0.0, 0.0]}
    camera["intrinsics"]["distortion"] = []
    camera |= {"moving": np.full(count, camera.pop("moved") is True), "scene_up": np.zeros((count, 3))}
    take["observations"] = {"lines": np.zeros((0, 5), np.float32), "stopped_at": None} | seen
    take["settings"] = {"stride": 9, "height_of": None} | settings
    take.setdefault("refinement", None)
    name = PureWindowsPath(video["video"]).name  # That class knows both kinds of slash.
    link = {"name": name, "fingerprint": video["fingerprint"], "token": "", "up": 0, "down": 0}
    contacts = ["left_ankle", "left_toe", "right_ankle", "right_toe"]
    return {**VERSION_1_NAMES, "contacts": contacts, "video": link, "old_path": video["video"], "take": take}
