"""AlphaPose's `alphapose-results.json`: one entry for each person in each picture."""

from typing import Any

from mocap_app.formats.keypoint_files.contents import Contents, ImportedDetection
from mocap_app.formats.keypoint_files.layouts import to_points
from mocap_app.formats.keypoint_files.numbering import stem


def read(entries: list[dict[str, Any]]) -> Contents:
    pictures: dict[str, int] = {}
    detections = []
    for entry, points in zip(entries, to_points([entry["keypoints"] for entry in entries]), strict=True):
        index = pictures.setdefault(stem(str(entry["image_id"])), len(pictures))
        idx = entry.get("idx")  # Without `--pose_track`, everyone's is 0 or a list of zeros.
        detections.append(ImportedDetection(index, str(idx) if idx and not isinstance(idx, list) else None, points))
    return Contents(detections, list(pictures))
