"""One person in one frame, and how other programs' points map onto `keypoints.KEYPOINTS`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PureWindowsPath
from typing import Any
from unicodedata import normalize

import numpy as np

from mocap_app.keypoints import KEYPOINT, KEYPOINTS


@dataclass(frozen=True, eq=False)
class Sighting:
    frame: int
    identity: str | None
    """The file's own label for the person, if it tracks people."""
    points: np.ndarray
    """(K, 3) x, y and confidence; zeros for a point that is missing."""


def _layout(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _hand(side: str) -> tuple[str, ...]:
    """21 points, of which the knuckles of the first and last finger are used."""
    return tuple({5: f"{side}_index", 17: f"{side}_pinky"}.get(index, "-") for index in range(21))


_COCO = KEYPOINTS[:17]
_HALPE = _COCO + _layout("head neck hip l_big_toe r_big_toe l_small_toe r_small_toe l_heel r_heel")
_FACE_AND_HANDS = ("-",) * 68 + _hand("left") + _hand("right")
_ARMS = "neck r_shoulder r_elbow r_wrist l_shoulder l_elbow l_wrist"
_LEGS = "r_hip r_knee r_ankle l_hip l_knee l_ankle"
_FACE = "r_eye l_eye r_ear l_ear"
_FEET = "l_big_toe l_small_toe l_heel r_big_toe r_small_toe r_heel"
_MPII = "r_ankle r_knee r_hip l_hip l_knee l_ankle - - - - r_wrist r_elbow r_shoulder l_shoulder l_elbow l_wrist"
LAYOUTS = {
    len(names): names
    for names in (
        _layout(f"head {_ARMS} {_LEGS} chest"),  # OpenPose MPI
        _layout(_MPII),
        _COCO,
        _layout(f"nose {_ARMS} {_LEGS} {_FACE}"),  # OpenPose COCO
        _layout(f"nose {_ARMS} hip {_LEGS} {_FACE} {_FEET}"),  # BODY_25
        _HALPE,
        _COCO + _layout(_FEET) + _FACE_AND_HANDS,  # COCO-WholeBody
        _HALPE + _FACE_AND_HANDS,
    )
}
"""The points' names in a file that gives only their number."""

_SYNONYMS = {"big_toe": ("toe", "footindex"), "index": ("forefinger1",), "pinky": ("pinkyfinger1",)}
_SPELLINGS = {"nose": KEYPOINT["nose"]} | {
    spelling: KEYPOINT[name]
    for name in KEYPOINTS[1:]
    for side, part in [name.split("_", 1)]
    for mark in (side, side[0])
    for word in (part.replace("_", ""), *_SYNONYMS.get(part, ()))
    for spelling in (mark + word, word + mark)
}


@cache
def recognise(names: tuple[str, ...]) -> tuple[list[int], list[int]]:
    """The places in `names` of the points that the app knows, and their places in `KEYPOINTS`."""
    bare = [re.sub(r"[\W_]", "", normalize("NFKC", name).lower()) for name in names]
    known = {_SPELLINGS[name]: place for place, name in reversed(list(enumerate(bare))) if name in _SPELLINGS}
    if not any(KEYPOINTS[index].endswith(("shoulder", "hip")) for index in known):
        raise ValueError(f"no shoulder or hip among the points {list(names[:6])}; name them like left_shoulder")
    return list(known.values()), list(known)


def to_points(values: Any, names: Sequence[str] | None = None) -> np.ndarray:
    """`Sighting.points` from a file's x, y and confidence, flat or in rows."""
    numbers = np.asarray(values, float)
    if numbers.size % 3:
        raise ValueError(f"{numbers.size} numbers cannot be the x, y and confidence of a person's points")
    rows = numbers.reshape(-1, 3)
    if not names and len(rows) not in LAYOUTS:
        raise ValueError(f"a person has {len(rows)} points; the layouts known have {', '.join(map(str, LAYOUTS))}")
    theirs, ours = recognise(tuple(names or LAYOUTS[len(rows)]))
    points = np.zeros((len(KEYPOINTS), 3))
    points[ours] = rows[theirs]
    points[~(abs(points) < 1e6).all(1) | (points[:, 2] <= 0) | ~points[:, :2].any(1)] = 0
    points[:, 2] = points[:, 2].clip(max=1)
    return points


def frame_numbers(pictures: Iterable[str]) -> dict[str, int]:
    """The last number in each picture's name. If those do not tell the pictures apart, their alphabetical places."""
    names = sorted(set(pictures))
    digits = {name: re.findall(r"\d+", PureWindowsPath(name).stem) for name in names}
    numbers = {name: int(found[-1]) for name, found in digits.items() if found}
    return numbers if len(set(numbers.values())) == len(names) else {name: n for n, name in enumerate(names)}
