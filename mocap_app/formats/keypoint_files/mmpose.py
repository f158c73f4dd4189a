"""MMPose's predictions, from its inferencer or from the demo scripts' `--save-predictions`."""

from typing import Any

import numpy as np

from mocap_app.formats.keypoint_files.contents import Contents, ImportedDetection
from mocap_app.formats.keypoint_files.layouts import to_points


def read(document: Any) -> Contents:
    entries, names, first = document, None, 0
    if isinstance(document, dict):
        entries = document["instance_info"]
        by_index = document.get("meta_info", {}).get("keypoint_id2name", {})
        names = [by_index.get(str(index)) for index in range(len(by_index))]
        if not all(name and isinstance(name, str) for name in names):
            raise ValueError("its `keypoint_id2name` does not name every point from 0 up")
        # Some of the scripts count from 1. All list every frame, the empty ones too.
        first = int(bool(entries) and entries[0].get("frame_id") == 1)
    if entries and "instances" not in entries[0]:  # One picture.
        entries = [{"frame_id": 0, "instances": entries}]
    owners, bodies = [], []
    for entry in entries:
        for instance in entry["instances"]:
            frame, identity = int(entry["frame_id"]) - first, instance.get("track_id", -1)
            xy, scores = np.array(instance["keypoints"], float), np.array(instance["keypoint_scores"], float)
            if xy.shape != (*scores.shape, 2) or scores.ndim != 1:
                raise ValueError(f"frame {frame} has keypoints of shape {xy.shape}, not an x and a y for each score")
            owners.append((frame, None if identity == -1 else str(identity)))
            bodies.append(np.column_stack([xy, scores]))
    rows = zip(owners, to_points(bodies, names), strict=True)
    return Contents([ImportedDetection(*owner, points) for owner, points in rows])
