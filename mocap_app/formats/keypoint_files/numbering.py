"""Frame numbers and times, from the names of pictures."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import PureWindowsPath

import numpy as np

from mocap_app.system.files import natural_order

_FRACTION = r"(?P<mark>\D?)(?P<fraction>\d{1,9})(?!\d)"
_CLOCKS = [
    re.compile(rf"(?<!\d){seconds}{_FRACTION}")
    for seconds in (
        r"((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)\D{0,4}(\d\d)\D?(\d\d)\D?(\d\d)",  # A date and a time.
        r"([12]\d{9})",  # Unix time.
        r"([0-2]\d)\D([0-5]\d)\D([0-5]\d)",  # A time of day.
    )
]
_WIDEST_STEP = 100
"""Numbers that usually lie further apart than this count the ticks of some clock, and not frames."""


def stem(picture: str) -> str:
    """Without its folder or its suffix. The end of `cam.0012` is no suffix."""
    return re.sub(r"\.[A-Za-z]\w{1,4}$", "", PureWindowsPath(picture).name)


def number_frames(names: Sequence[str]) -> tuple[list[int], np.ndarray | None]:
    """The frame for each of some distinct names and, if they are timestamps, its seconds from the first."""
    if (seconds := _timestamps(names)) is not None:
        return _by_spacing(seconds), seconds
    columns = _numbers(names)
    varying = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    if len(varying) == 1 and len(set(numbers := varying[0])) == len(names):
        ticks = len(names) > 3 and np.median(np.diff(np.sort(np.array(numbers, float)))) > _WIDEST_STEP
        return _by_spacing(np.array([number - min(numbers) for number in numbers], float)) if ticks else numbers, None
    order = sorted(names, key=natural_order)
    last = [_last_number(name) for name in order]
    # A counter may follow something else that changes, such as the time.
    counted = last[0] >= 0 and _counts(last) and (np.diff(last) > 0).all()
    frames = dict(zip(order, last if counted else range(len(order)), strict=True))
    return [frames[name] for name in names], None


def series(names: Sequence[str]) -> list[str]:
    """Each name with `#` for its frame's number or time, which leaves the same for all the frames of one video."""
    alike = defaultdict(list)
    for name in names:
        alike[re.sub(r"\d+", "#", name)].append(name)
    found: dict[str, str] = {}
    for pattern, group in alike.items():
        columns = _numbers(group)
        if not columns or _timestamps(group) is not None:
            found |= dict.fromkeys(group, pattern)
            continue
        counter = max(reversed(range(len(columns))), key=lambda index: len(set(columns[index])))
        unique = len(group) > 2 and len(set(columns[counter])) == len(group)
        for name in group:
            parts = re.split(r"(\d+)", name)
            parts[2 * counter + 1] = "#"
            found[name] = pattern if unique else "".join(parts)
    return [found[name] for name in names]


def _numbers(names: Sequence[str]) -> list[list[int]]:
    """The first number of every name, then the second, and so on; nothing unless they have equally many."""
    rows = [[int(digits) for digits in re.findall(r"\d+", name)] for name in names]
    return [list(column) for column in zip(*rows, strict=True)] if len({*map(len, rows)}) == 1 else []


def _last_number(name: str) -> int:
    return int(found[-1][-15:]) if (found := re.findall(r"\d+", name)) else -1


def _counts(numbers: list[int]) -> bool:
    """Whether they mostly go up by one."""
    return len(numbers) > 1 and np.median(np.diff(numbers)) == 1


def _timestamps(names: Sequence[str]) -> np.ndarray | None:
    """Seconds from the first. A video that is named after its date, with a frame's number after it, has none."""
    clock = next((clock for clock in _CLOCKS if all(map(clock.search, names))), None)
    if not clock or len(names) < 2 or _counts([_last_number(name) for name in sorted(names, key=natural_order)]):
        return None
    stamps = [stamp for name in names if (stamp := clock.search(name))]
    try:
        whole = np.array([_whole_seconds([*map(int, stamp.groups()[:-2])]) for stamp in stamps])
    except ValueError:  # No such date.
        return None
    digits = max(len(stamp["fraction"]) for stamp in stamps)
    fractions = [float("." + (s["fraction"] if s["mark"] == "." else s["fraction"].zfill(digits))) for s in stamps]
    seconds = whole - whole.min() + fractions
    steps = np.diff(np.sort(seconds))
    if steps.min() > 0 and np.median(steps) >= 1e-3 and (np.ptp(whole) or digits >= 6):
        return seconds - seconds.min()
    return None


def _whole_seconds(fields: list[int]) -> int:
    if len(fields) == 1:
        return fields[0]
    year, month, day, hour, minute, second = [2000, 1, 1, *fields][-6:]
    return int((datetime(year, month, day, hour, minute, second) - datetime(2000, 1, 1)).total_seconds())


def _by_spacing(times: np.ndarray) -> list[int]:
    """Frames from 0, with a gap wherever pictures are missing."""
    order = np.argsort(times)
    steps = np.diff(times[order])
    frames = np.r_[0, np.cumsum((steps / np.median(steps)).round().clip(1))]
    return [int(frame) for frame in frames[np.argsort(order)]]
