"""Solves a whole clip, and puts each person's segments back on the clip's own frames."""

from collections.abc import Sequence

import numpy as np

from mocap_app import edits as edited
from mocap_app import keypoints
from mocap_app.camera.model import Camera
from mocap_app.kinematics.interpolation import cubic, rotations_at
from mocap_app.lift.segments import LiftedClip
from mocap_app.observations import Track
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.skeleton import JOINTS, STATURE, local_rotations
from mocap_app.solve.bones import fit_offsets
from mocap_app.solve.config import SOLVER
from mocap_app.solve.heights import find_scales
from mocap_app.solve.shot import Shot, Solved, solve_shot
from mocap_app.take import Person


def solve(
    clip: LiftedClip, settings: Settings, edits: tuple[edited.Edit, ...], progress: Progress
) -> tuple[tuple[Person, ...], Camera]:
    """Everyone's motion, and the clip's camera in the same world."""
    shots = [Shot(each.start, clip.times[each], clip.camera[each], clip.in_shot(each)) for each in clip.seen.shots]
    numbers = sorted({segment.person for segment in clip.segments})
    measured, height = edited.after_merges(settings.tied(numbers).height_of or 0, edits), settings.height or STATURE
    if measured not in numbers:
        measured, height = min(numbers, default=0), STATURE
    scales = find_scales(shots, measured, height / STATURE)
    skeletons = {n: (fit_offsets([s.lifted for s in clip.segments if s.person == n]), scales[n]) for n in numbers}
    solved: list[Solved] = []
    cameras = []
    for shot in shots:
        progress("Solving", shot.start, len(clip.times))
        motion, camera = solve_shot(shot, skeletons, settings, edited.contacts(edits))
        solved += motion
        cameras.append(camera)

    names = edited.names(edits)
    hidden = {edit.person: edit.hidden for edit in edits if isinstance(edit, edited.Hide)}
    people = tuple(
        Person(
            number=n,
            name=names.get(n, f"Person {n}"),
            hidden=hidden.get(n, False),
            track=clip.seen.tracks[n],
            height=scale * STATURE,
            offsets=scale * offsets,
            **_at_frames(
                [s for s in solved if s.segment.person == n], clip.seen.tracks[n], clip.times, settings.mirrored
            ),
        )
        for n, (offsets, scale) in skeletons.items()
    )
    return people, Camera.joined(cameras)


def _at_frames(solved: Sequence[Solved], track: Track, times: np.ndarray, mirrored: bool) -> dict[str, np.ndarray]:
    """The arrays of a `Person`."""
    resampled = [_resampled(each, times) for each in solved]
    arrays = {name: np.concatenate([each[name] for each in resampled]) for name in resampled[0]}
    seen = np.where(track.confidence < SOLVER.hidden_confidence, 0, track.confidence)
    seen = seen[:, keypoints.MIRROR] if mirrored else seen
    # A joint is as sure as the least sure of the points that it lies between.
    of_joints = np.stack([seen[:, blend > 0].min(1) for blend in keypoints.TO_JOINTS], 1)
    confidence = np.zeros((len(arrays["frames"]), len(JOINTS)), np.float32)
    _, ours, theirs = np.intersect1d(arrays["frames"], track.frames, return_indices=True)
    confidence[ours] = of_joints[theirs]
    return arrays | {"confidence": confidence}


def _resampled(solved: Solved, times: np.ndarray) -> dict[str, np.ndarray]:
    segment = solved.segment
    grid, wanted = segment.times, times[segment.frames]
    nearest = np.interp(wanted, grid, np.arange(len(grid))).round().astype(int)
    return {
        "frames": segment.frames,
        "root": cubic(wanted, grid, solved.root),
        "rotations": rotations_at(wanted, grid, local_rotations(solved.orientations), spline=True),
        "contacts": solved.contacts[nearest],
        "doubt": solved.doubt[nearest],
    }
