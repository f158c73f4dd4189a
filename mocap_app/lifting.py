"""Lifts everyone in a clip, with the user's corrections and lens."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from mocap_app import registry
from mocap_app.corrections import correct
from mocap_app.edits import Edit
from mocap_app.lift.lifter import WithApp
from mocap_app.lift.protocol import Lifter
from mocap_app.lift.sides import repair_sides
from mocap_app.lift.stretches import Lens, stretches
from mocap_app.lift.windows import lift
from mocap_app.observations import Observations
from mocap_app.progress import Progress
from mocap_app.settings import PHONE_FOCAL, Settings
from mocap_app.solve.attitude import has_moved
from mocap_app.solve.shot import Part


@dataclass(frozen=True, eq=False)
class Lifting:
    seen: Observations
    """With the edits applied."""
    lens: Lens
    times: np.ndarray
    """(N,) in real seconds."""
    lifter: Lifter
    spans: list[slice]
    """Each shot's frames."""
    moved: list[bool]
    """Whether the camera moved in each shot."""
    parts: list[Part]
    """By person, then by time."""


def lift_clip(observations: Observations, settings: Settings, edits: tuple[Edit, ...], progress: Progress) -> Lifting:
    clip = observations.clip
    lens = Lens.of(clip, settings.focal or clip.focal or PHONE_FOCAL, settings.mirrored)
    times = clip.times * (clip.fps / settings.capture_fps if settings.capture_fps else 1)
    # Before the edits, which were made on the repaired tracks and must have the last word.
    tracks = {number: repair_sides(track, times, observations.cuts) for number, track in observations.tracks.items()}
    seen = correct(replace(observations, tracks=tracks), edits)
    lifter = registry.lifter(settings.model, settings.device)
    host = lifter.host if isinstance(lifter, WithApp) else lifter  # So that both models share remembered windows.
    spans = [slice(*ends) for ends in pairwise([0, *seen.cuts, len(times)])]
    moved = [has_moved(seen.background[span], lens) for span in spans]
    pending = [
        (n, stretch) for n in sorted(seen.tracks) for stretch in stretches(seen.tracks[n], lens, times, seen.cuts)
    ]
    parts, done, total = [], 0, sum(len(stretch.times) for _, stretch in pending)

    def step(frames: int) -> None:
        progress("Lifting", done + frames, total)

    for number, stretch in pending:
        parts.append(Part(number, stretch, lift(host, stretch.points, stretch.age, not moved[stretch.shot], step)))
        done += len(stretch.times)
    return Lifting(seen, lens, times, lifter, spans, moved, parts)
