"""AlphaPose's `alphapose-results.json`: one entry for each person in each picture."""

from typing import Any

from mocap_app.formats.keypoint_files.sighting import Sighting, frame_numbers, to_points


def read(entries: list[dict[str, Any]]) -> list[Sighting]:
    frames = frame_numbers(str(entry["image_id"]) for entry in entries)
    return [
        Sighting(frames[str(entry["image_id"])], _identity(entry.get("idx")), to_points(entry["keypoints"]))
        for entry in entries
    ]


def _identity(idx: object) -> str | None:
    """Without `--pose_track`, everyone's is 0 or a list of zeros."""
    return str(idx) if idx and not isinstance(idx, list) else None
