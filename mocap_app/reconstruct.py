"""From what was detected to a Take: lift, refine, solve. It runs again after every edit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mocap_app.detect.spool import Spool
from mocap_app.edits import Edit, Hide, after_merges, contacts, names
from mocap_app.ground import on_shown_floor
from mocap_app.lifting import lift_clip
from mocap_app.observations import Observations
from mocap_app.progress import Progress, silent
from mocap_app.refine import refine
from mocap_app.settings import PHONE_FOCAL, Settings, focal_pixels
from mocap_app.skeleton import STATURE
from mocap_app.solve.bones import fit_offsets
from mocap_app.solve.person import at_frames
from mocap_app.solve.rays import follow_rays
from mocap_app.solve.shot import Shot, Solved, solve_shot
from mocap_app.solve.sizes import find_scales
from mocap_app.survey import Survey
from mocap_app.take import Camera, Person, Refinement, Take


def reconstruct(
    observations: Observations,
    settings: Settings,
    edits: tuple[Edit, ...] = (),
    progress: Progress = silent,
    kept: Refinement | None = None,
    look: bool = True,
    spool: Spool | None = None,
) -> Take:
    """`kept` holds APP's corrections from before. Without `look` they must do, and the video is not read."""
    lifting = lift_clip(observations, settings, edits, progress)
    lifting, refinement, notes = refine(lifting, settings, kept, look, progress, spool)
    parts = [replace(part, lifted=follow_rays(part.lifted, part.stretch.points)) for part in lifting.parts]
    seen, lens, times, clip = lifting.seen, lifting.camera.lens, lifting.times, observations.clip
    shots = [
        Shot.of(span, times[span], seen.background[span], moved, lens, [p for p in parts if p.stretch.shot == i])
        for i, (span, moved) in enumerate(zip(lifting.camera.spans, lifting.camera.moved, strict=True))
    ]

    numbers = sorted({part.number for part in parts})
    measured, height = after_merges(settings.tied(numbers).height_of or 0, edits), settings.height or STATURE
    if measured not in numbers:
        measured, height = min(numbers, default=0), STATURE
    scales = find_scales(shots, measured, height / STATURE) if numbers else {}
    skeletons = {n: (fit_offsets([part.lifted for part in parts if part.number == n]), scales[n]) for n in numbers}
    overrides = contacts(edits)
    solved: list[Solved] = []
    rotations, positions = [], []
    for shot in shots:
        progress("Solving", shot.frames.start, len(times))
        motion, camera_rotations, camera_path = solve_shot(shot, skeletons, settings, overrides)
        solved += motion
        rotations.append(camera_rotations)
        positions.append(camera_path)

    named = names(edits)
    hidden = {edit.person: edit.hidden for edit in edits if isinstance(edit, Hide)}
    people = tuple(
        Person(
            number=number,
            name=named.get(number, f"Person {number}"),
            hidden=hidden.get(number, False),
            track=seen.tracks[number],
            height=scale * STATURE,
            offsets=scale * offsets,
            **at_frames([s for s in solved if s.part.number == number], seen.tracks[number], times, settings.mirrored),
        )
        for number, (offsets, scale) in skeletons.items()
    )
    camera = Camera(lens.focal, np.concatenate(rotations), np.concatenate(positions), any(lifting.camera.moved))
    take = on_shown_floor(Take(observations, settings, edits, times, camera, people, (), refinement))
    return replace(take, notes=(*clip.notes, *notes, *_notes(take, lifting.camera)))


def _notes(take: Take, camera: Survey) -> Iterator[str]:
    seen, settings = take.observations, take.settings
    if take.unfinished:
        yield take.unfinished_note
    if not settings.height:
        yield f"No height was given, so the main person is taken to be {STATURE} m tall."
    elif take.people and not take.measured:
        yield f"The person whose height was given has gone, so the main person is taken to be {STATURE} m tall."
    if camera.estimated:
        focal = camera.lens.focal / focal_pixels(1, seen.clip.width, seen.clip.height)
        yield f"The file names no lens; the scene's straight lines suggest {focal:.0f} mm."
    elif not (settings.focal or seen.clip.focal):
        yield f"The file names no lens, so it is taken to be a phone's usual {PHONE_FOCAL:g} mm."
    if any(camera.moved):
        yield "The camera moved, so the path comes from the feet and may drift."
    if seen.cuts:
        yield f"The clip has {len(seen.cuts) + 1} shots, and each has a floor and an origin of its own."
