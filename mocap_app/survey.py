"""Learns about the camera before anyone is lifted: its lens, whether it moved, and which way is up."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from mocap_app.lift.protocol import Lifter
from mocap_app.lift.stretches import Lens, stretches
from mocap_app.lift.windows import lift
from mocap_app.observations import Observations
from mocap_app.settings import PHONE_FOCAL, Settings
from mocap_app.solve import attitude, plumb
from mocap_app.solve.vanishing import Fit

_GLIMPSE = 2.6
_PERIOD = 10
"""For a first guess at up, people are lifted for that many seconds in every so many."""


@dataclass(frozen=True, eq=False)
class Survey:
    lens: Lens
    estimated: bool
    """Whether the lens comes from the scene's lines."""
    spans: list[slice]
    """Each shot's frames."""
    moved: list[bool]
    """Whether the camera moved in each shot."""
    up: np.ndarray
    """(N, 3) in the camera's axes, and zero where the scene's lines do not show it."""


def survey(seen: Observations, times: np.ndarray, settings: Settings, lifter: Lifter) -> Survey:
    stated = settings.focal or seen.clip.focal
    lens = Lens.of(seen.clip, stated or PHONE_FOCAL, settings.mirrored)
    spans = [slice(*ends) for ends in pairwise([0, *seen.cuts, len(times)])]
    moved = [attitude.has_moved(seen.background[span], lens) for span in spans]
    up = np.zeros((len(times), 3))
    fits: list[Fit] = []
    for span, moves in zip(spans, moved, strict=True):
        lines = seen.lines[slice(*np.searchsorted(seen.lines[:, 0], [span.start, span.stop]))]
        if not len(lines):
            continue
        own = (track[slice(*np.searchsorted(track.frames, [span.start, span.stop]))] for track in seen.tracks.values())
        glimpses = (track[(times[track.frames] - times[track.frames[:1]]) % _PERIOD < _GLIMPSE] for track in own)
        people = [
            (stretch, lift(lifter, stretch.points, stretch.age, still=not moves))
            for track in glimpses
            for stretch in stretches(track, lens, times, ())
        ]
        if people:
            rough = attitude.camera_rotations(seen.background[span], times[span], lens, people, moves)
            found = plumb.fit_frames(lines, lens, bool(stated), span.start, rough)
            up[span] = plumb.scene_up(found, times[span], rough, moves)
            fits += found.values()
    zoom = 1 if stated else plumb.scene_zoom(fits)
    return Survey(replace(lens, focal=zoom * lens.focal), zoom != 1, spans, moved, up)
