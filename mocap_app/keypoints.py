"""The 2D points that detectors report and lifters read: COCO's 17, then feet and hands.

A detector that lacks a point gives it confidence 0.
"""

import numpy as np

from mocap_app.skeleton import other_side

_PAIRS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "heel", "big_toe", "index", "pinky")
KEYPOINTS = ("nose", *(f"{side}_{part}" for part in _PAIRS for side in ("left", "right")))
KEYPOINT = {name: index for index, name in enumerate(KEYPOINTS)}
MIRROR = np.array([KEYPOINT[other_side(name)] for name in KEYPOINTS])

_CHAINS = (
    ("eye", "ear"),
    ("shoulder", "elbow", "wrist", "index", "pinky", "wrist"),
    ("shoulder", "hip", "knee", "ankle", "heel", "big_toe", "ankle"),
)
EDGES = (
    *((KEYPOINT[f"left_{part}"], KEYPOINT[f"right_{part}"]) for part in ("shoulder", "hip")),
    *((KEYPOINT["nose"], KEYPOINT[f"{side}_eye"]) for side in ("left", "right")),
    *(
        (KEYPOINT[f"{side}_{chain[i]}"], KEYPOINT[f"{side}_{chain[i + 1]}"])
        for side in ("left", "right")
        for chain in _CHAINS
        for i in range(len(chain) - 1)
    ),
)
"""The lines of a 2D skeleton."""


def pairs(*parts: str) -> list[int]:
    """The indices of the left and the right point of each part."""
    return [KEYPOINT[f"{side}_{part}"] for part in parts for side in ("left", "right")]
