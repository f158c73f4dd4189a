"""Groups pictures into the tracker's steps, each up to a scheduled frame, and into the lookahead's batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, repeat, takewhile
from typing import NamedTuple

from mocap_app.detect.pictures import Picture
from mocap_app.detect.schedule import BATCHES_AHEAD

Batch = Sequence[Picture]
"""The last pictures of some consecutive steps."""


class Step(NamedTuple):
    pictures: list[Picture]
    starts_shot: bool = False
    """A shot's first picture is a step by itself."""
    ends_shot: bool = False
    batches: Sequence[Batch] = ()
    """If this step begins a batch: that one, and the next two of the shot."""


def steps_with_lookahead(marked: Iterable[tuple[Picture, bool]]) -> Iterator[Step]:
    """From pictures, each with whether it starts a shot. It reads some batches ahead."""
    groups = _groups(marked, lambda picture: picture.ends_batch)
    waiting = deque(islice(groups, 1))
    while waiting:
        pictures, starts_shot = waiting.popleft()
        waiting.extend(islice(groups, BATCHES_AHEAD - 1 - len(waiting)))
        later = [each for each, _ in takewhile(lambda group: not group[1], waiting)]
        batches = [[*filter(lambda picture: picture.scheduled, each[:-1]), each[-1]] for each in (pictures, *later)]
        for step in steps(pictures):
            first, last = step.pictures[0] is pictures[0], step.pictures[-1] is pictures[-1]
            yield Step(step.pictures, starts_shot, last and not later, batches if first else ())


def steps(pictures: Iterable[Picture]) -> Iterator[Step]:
    """Within one shot, and without reading ahead."""
    return (Step(group) for group, _ in _groups(zip(pictures, repeat(False)), lambda picture: picture.scheduled))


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
