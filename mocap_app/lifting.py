"""Lifts everyone in a clip, with the user's corrections and lens."""

from dataclasses import dataclass, replace

import numpy as np

from mocap_app import registry
from mocap_app.corrections import correct
from mocap_app.edits import Edit
from mocap_app.lift.lifter import WithApp
from mocap_app.lift.protocol import Lifter
from mocap_app.lift.sides import repair_sides
from mocap_app.lift.stretches import stretches
from mocap_app.lift.windows import lift
from mocap_app.observations import Observations
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.solve.shot import Part
from mocap_app.survey import Survey, survey


@dataclass(frozen=True, eq=False)
class Lifting:
    seen: Observations
    """With the edits applied."""
    times: np.ndarray
    """(N,) in real seconds."""
    camera: Survey
    lifter: Lifter
    parts: list[Part]
    """By person, then by time."""


def lift_clip(observations: Observations, settings: Settings, edits: tuple[Edit, ...], progress: Progress) -> Lifting:
    times = observations.clip.real_times(settings.capture_fps)
    # Before the edits, which were made on the repaired tracks and must have the last word.
    tracks = {number: repair_sides(track, times, observations.cuts) for number, track in observations.tracks.items()}
    detected = replace(observations, tracks=tracks)
    lifter = registry.lifter(settings.model, settings.device)
    host = lifter.host if isinstance(lifter, WithApp) else lifter  # So that both models share remembered windows.
    camera = survey(detected, times, settings, host)  # Without the edits, or each would change every window.
    seen = correct(detected, edits)
    pending = [
        (n, stretch)
        for n in sorted(seen.tracks)
        for stretch in stretches(seen.tracks[n], camera.lens, times, seen.cuts, camera.up)
    ]
    parts, done, total = [], 0, sum(len(stretch.times) for _, stretch in pending)

    def step(frames: int) -> None:
        progress("Lifting", done + frames, total)

    for number, stretch in pending:
        lifted = lift(host, stretch.points, stretch.age, stretch.up, not camera.moved[stretch.shot], step)
        parts.append(Part(number, stretch, lifted))
        done += len(stretch.times)
    return Lifting(seen, times, camera, lifter, parts)
