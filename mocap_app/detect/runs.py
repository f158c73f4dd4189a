"""Groups a shot's pictures as they are followed: in runs up to each regular one, and strides up to each key one."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from mocap_app.detect.pictures import Picture
from mocap_app.detect.scout import Stride

_AHEAD = 3


class Run(NamedTuple):
    pictures: list[Picture]
    opens_shot: bool
    """A shot's first picture is a run by itself."""
    closes_shot: bool
    strides: list[Stride]
    """The one that this run begins and the next two of the shot. None, if it begins none."""


def runs(marked: Iterable[tuple[Picture, bool]]) -> Iterator[Run]:
    """From pictures, each with whether it starts a shot."""
    strides = _strides(marked)
    waiting = deque(islice(strides, 1))
    while waiting:
        own, opens = waiting.popleft()
        waiting.extend(islice(strides, _AHEAD - 1 - len(waiting)))
        later = [each for each, _ in takewhile(lambda stride: not stride[1], waiting)]
        ahead: list[Stride] = [[run[-1] for run in stride] for stride in (own, *later)]
        for run in own:
            yield Run(run, opens, run is own[-1] and not later, ahead if run is own[0] else [])


def _strides(marked: Iterable[tuple[Picture, bool]]) -> Iterator[tuple[list[list[Picture]], bool]]:
    stride: list[list[Picture]] = []
    for picture, new_shot in marked:
        if new_shot and stride:
            yield stride, False
            stride = []
        if not stride or stride[-1][-1].regular:
            stride.append([])
        stride[-1].append(picture)
        if new_shot or picture.key:
            yield stride, new_shot
            stride = []
    if stride:
        yield stride, False
