"""Groups a shot's pictures as they are followed: in runs up to each regular one, and strides up to each key one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, repeat, takewhile
from typing import NamedTuple

from mocap_app.detect.pictures import Picture
from mocap_app.detect.schedule import STRIDES_AHEAD
from mocap_app.detect.tracking.lookahead import Stride


class Run(NamedTuple):
    pictures: list[Picture]
    opens_shot: bool = False
    """A shot's first picture is a run by itself."""
    closes_shot: bool = False
    strides: Sequence[Stride] = ()
    """The one that this run begins and the next two of the shot, if it begins one."""


def runs(marked: Iterable[tuple[Picture, bool]]) -> Iterator[Run]:
    """From pictures, each with whether it starts a shot. It reads some strides ahead."""
    strides = _groups(marked, lambda picture: picture.key)
    waiting = deque(islice(strides, 1))
    while waiting:
        pictures, opens = waiting.popleft()
        waiting.extend(islice(strides, STRIDES_AHEAD - 1 - len(waiting)))
        later = [each for each, _ in takewhile(lambda stride: not stride[1], waiting)]
        ahead = [[*filter(lambda picture: picture.regular, each[:-1]), each[-1]] for each in (pictures, *later)]
        for run in bare_runs(pictures):
            first, last = run.pictures[0] is pictures[0], run.pictures[-1] is pictures[-1]
            yield Run(run.pictures, opens, last and not later, ahead if first else ())


def bare_runs(pictures: Iterable[Picture]) -> Iterator[Run]:
    """Within one shot, and without reading ahead."""
    return (Run(run) for run, _ in _groups(zip(pictures, repeat(False)), lambda picture: picture.regular))


def _groups(
    marked: Iterable[tuple[Picture, bool]], ends: Callable[[Picture], bool]
) -> Iterator[tuple[list[Picture], bool]]:
    group: list[Picture] = []
    for picture, new_shot in marked:
        if new_shot and group:
            yield group, False
            group = []
        group.append(picture)
        if new_shot or ends(picture):
            yield group, new_shot
            group = []
    if group:
        yield group, False
