"""OpenPose's `--write_json`: a folder with one file for each frame."""

import json
import re
from pathlib import Path

from mocap_app.formats.keypoint_files.sighting import Sighting, frame_numbers, to_points

_NAME = re.compile(r"(.*?)\d+(_keypoints)?\.json")


def read(path: Path) -> list[Sighting]:
    """`path` is the folder, or any one file of the sequence."""
    files = sequence(path)
    frames = frame_numbers(file.name for file in files)
    sightings = []
    for file in files:
        try:
            for person in json.loads(file.read_bytes())["people"]:
                identity = person.get("person_id", [-1])
                points = to_points(person.get("pose_keypoints") or person["pose_keypoints_2d"])
                sightings.append(Sighting(frames[file.name], None if identity in ([-1], -1) else str(identity), points))
        except (ValueError, KeyError) as error:
            raise ValueError(f"{file.name} is not a frame of OpenPose keypoints ({error})") from error
    return sightings


def sequence(path: Path) -> list[Path]:
    if not path.is_dir():
        name = _video_name(path)
        return [path] if name is None else [file for file in path.parent.glob("*.json") if _video_name(file) == name]
    files = [file for file in path.glob("*_keypoints.json") if not file.name.startswith(".")]
    names = sorted({_video_name(file) or "" for file in files})
    if 1 < len(names) < len(files):
        raise ValueError(f"it holds the keypoints of {names[0]!r} and {names[1]!r}; open one file of the video wanted")
    return files


def _video_name(file: Path) -> str | None:
    match = _NAME.fullmatch(file.name)
    return match[1] if match else None
