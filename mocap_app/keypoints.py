"""The 2D points that detectors report and lifters read: COCO's 17, then feet and hands.

A detector that lacks a point gives it confidence 0.
"""

import numpy as np

from mocap_app.skeleton import JOINT, JOINTS, other_side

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


def _blends() -> np.ndarray:
    blends = np.zeros((len(JOINTS), len(KEYPOINTS)), np.float32)
    for name in JOINT.keys() & KEYPOINT.keys():
        blends[JOINT[name], KEYPOINT[name]] = 1
    for name, height in (("hips", 0.05), ("spine", 0.2), ("chest", 0.55), ("upper_chest", 0.8)):
        blends[JOINT[name], pairs("hip", "shoulder")] = np.repeat([1 - height, height], 2) / 2
    blends[JOINT["neck"], pairs("shoulder", "ear")] = 0.25
    blends[JOINT["head"], pairs("ear")] = 0.5
    for side, shares in (("left", (0.65, 0.35)), ("right", (0.35, 0.65))):
        blends[JOINT[f"{side}_collar"], pairs("shoulder")] = shares
        blends[JOINT[f"{side}_toe"], KEYPOINT[f"{side}_big_toe"]] = 1
    return blends


TO_JOINTS = _blends()
"""(J, K) about where each joint of the skeleton is in the picture, as a blend of keypoints."""

VERSION_1_NAMES = {
    "joints": [
        *("hips", "spine", "chest", "upper_chest", "neck", "head"),
        *(
            f"{side}_{part}"
            for side in ("left", "right")
            for part in ("collar", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")
        ),
    ],
    "keypoints": ["nose", *(f"{side}_{part}" for part in _PAIRS[:12] for side in ("left", "right"))],
}
"""Those of the projects and weights files that do not state their own."""
