"""How other programs' points map onto `keypoints.KEYPOINTS`."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any
from unicodedata import normalize

import numpy as np

from mocap_app.keypoints import KEYPOINT, KEYPOINTS


def _hand(side: str) -> list[str]:
    """21 points from the wrist, of which the knuckles of the first and last finger are used."""
    return [{5: f"{side}_index", 17: f"{side}_pinky"}.get(index, "-") for index in range(21)]


_COCO = list(KEYPOINTS[:17])
_HALPE = [*_COCO, "head", "neck", "hip", "l_big_toe", "r_big_toe", "l_small_toe", "r_small_toe", "l_heel", "r_heel"]
_FACE_AND_HANDS = ["-"] * 68 + _hand("left") + _hand("right")
_LEFT_ARM = "l_shoulder l_elbow l_wrist"
_ARMS = f"neck r_shoulder r_elbow r_wrist {_LEFT_ARM}"
_LEGS = "r_hip r_knee r_ankle l_hip l_knee l_ankle"
_FACE = "r_eye l_eye r_ear l_ear"
_FEET = "l_big_toe l_small_toe l_heel r_big_toe r_small_toe r_heel"
_BODY_25B = _COCO + f"neck head {_FEET}".split()
LAYOUTS = {
    "OpenPose MPI": f"head {_ARMS} {_LEGS} chest".split(),
    "MPII": f"r_ankle r_knee r_hip l_hip l_knee l_ankle - - - - r_wrist r_elbow r_shoulder {_LEFT_ARM}".split(),
    "COCO": _COCO,
    "OpenPose COCO": f"nose {_ARMS} {_LEGS} {_FACE}".split(),
    "BODY_25": f"nose {_ARMS} hip {_LEGS} {_FACE} {_FEET}".split(),
    "BODY_25B": _BODY_25B,
    "Halpe": _HALPE,
    "COCO-WholeBody": _COCO + _FEET.split() + _FACE_AND_HANDS,
    "BODY_135": _BODY_25B + _hand("left")[1:] + _hand("right")[1:] + ["-"] * 70,
    "Halpe full body": _HALPE + _FACE_AND_HANDS,
}
"""The points' names in a file that gives only their number. Of two that are equally long, the usual one is first."""

_SYNONYMS = {"big_toe": ("toe", "footindex"), "index": ("forefinger1",), "pinky": ("pinkyfinger1",)}
_SPELLINGS = {"nose": KEYPOINT["nose"]} | {
    spelling: KEYPOINT[name]
    for name in KEYPOINTS[1:]
    for side, part in [name.split("_", 1)]
    for mark in (side, side[0])
    for word in (part.replace("_", ""), *_SYNONYMS.get(part, ()))
    for spelling in (mark + word, word + mark)
}

_METRES = {
    ("eye", "nose"): 0.05,
    ("ear", "nose"): 0.11,
    ("ear", "shoulder"): 0.22,
    ("shoulder", "elbow"): 0.29,
    ("elbow", "wrist"): 0.24,
    ("shoulder", "hip"): 0.5,
    ("hip", "knee"): 0.41,
    ("knee", "ankle"): 0.41,
    ("ankle", "heel"): 0.08,
    ("ankle", "big_toe"): 0.16,
}
"""About how far apart an adult's points are."""
_SEGMENTS = np.array(
    [[_SPELLINGS[p if p == "nose" else side + p.replace("_", "")] for p in ends] for ends in _METRES for side in "lr"]
)
_ERROR_SHARE, _MAX_ERROR = 0.85, 0.5
"""The rarer of two layouts is taken if its error is under that share of the usual one's, and under that bound."""
_SAMPLE = 2000


@cache
def recognise(names: tuple[str, ...]) -> tuple[list[int], list[int]]:
    """The indices in `names` of the points that the app knows, and their indices in `KEYPOINTS`."""
    bare = [re.sub(r"[\W_]", "", normalize("NFKC", name).lower()) for name in names]
    known = {_SPELLINGS[name]: index for index, name in reversed(list(enumerate(bare))) if name in _SPELLINGS}
    if not any(KEYPOINTS[index].endswith(("shoulder", "hip")) for index in known):
        raise ValueError(f"no shoulder or hip among the points {list(names[:6])}; name them like left_shoulder")
    return list(known.values()), list(known)


def to_points(bodies: Sequence[Any], names: Sequence[str] | None = None) -> np.ndarray:
    """(N, K, 3) `ImportedDetection.points` for a file's bodies, from their x, y and confidence, flat or in rows."""
    if not len(bodies):
        return np.zeros((0, len(KEYPOINTS), 3))
    flat = [np.asarray(body, float).ravel() for body in bodies]
    size, *others = sorted({len(numbers) for numbers in flat})
    if others:
        raise ValueError(f"one person has {size / 3:g} points and another {others[0] / 3:g}")
    if size % 3:
        raise ValueError(f"{size} numbers cannot be the x, y and confidence of a person's points")
    rows = np.reshape(flat, (len(flat), size // 3, 3))
    rows[~(abs(rows) < 1e6).all(-1) | (rows[..., 2] <= 0) | ~rows[..., :2].any(-1)] = 0
    rows[..., 2] = rows[..., 2].clip(max=1)
    if names and len(names) != size // 3:
        raise ValueError(f"a person has {size // 3} points, but {len(names)} are named")
    return _arranged(rows, tuple(names or _likeliest_layout(rows)))


def _arranged(rows: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    theirs, ours = recognise(names)
    points = np.zeros((len(rows), len(KEYPOINTS), 3))
    points[:, ours] = rows[:, theirs]
    return points


def _likeliest_layout(rows: np.ndarray) -> tuple[str, ...]:
    fitting = [tuple(names) for names in LAYOUTS.values() if len(names) == rows.shape[1]]
    if not fitting:
        counts = ", ".join(map(str, sorted({*map(len, LAYOUTS.values())})))
        raise ValueError(f"a person has {rows.shape[1]} points; the layouts known have {counts}")
    usual, rare, some = fitting[0], fitting[-1], rows[:: len(rows) // _SAMPLE + 1]
    error = _proportion_error(_arranged(some, rare))
    return rare if error < _MAX_ERROR and error < _ERROR_SHARE * _proportion_error(_arranged(some, usual)) else usual


def _proportion_error(points: np.ndarray) -> float:
    """How far the segments' proportions are from a person's, as the spread of their logarithms. NaN if few are seen."""
    ends = points[:, _SEGMENTS]
    seen = ends[..., 2].min(-1) > 0
    if not (enough := seen.sum(1) >= 4).any():
        return np.nan
    ends, seen = ends[enough], seen[enough]
    scales = np.linalg.norm(ends[:, :, 0, :2] - ends[:, :, 1, :2], axis=-1) / np.repeat([*_METRES.values()], 2)
    scales /= scales.mean(1, where=seen, keepdims=True) + 1e-9
    # The constant allows for a segment that points at the camera.
    return float(np.log(scales + 0.3).std(1, where=seen).mean())
