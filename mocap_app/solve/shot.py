"""Solves everyone in one shot, in one world."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocap_app.edits import SetContact
from mocap_app.ground import SAME_FLOOR, footprints, ground_level
from mocap_app.lift.stretches import Lens, Stretch
from mocap_app.lift.windows import Lifted
from mocap_app.rotations import Y
from mocap_app.settings import Settings
from mocap_app.solve import attitude, feet
from mocap_app.solve.bones import share_forearm_twist
from mocap_app.solve.floor import levelling
from mocap_app.solve.path import find_path
from mocap_app.solve.pose import Pose, steady_pose
from mocap_app.solve.signals import blur


@dataclass(frozen=True, eq=False)
class Part:
    """One stretch of one person."""

    number: int
    stretch: Stretch
    lifted: Lifted


@dataclass(frozen=True, eq=False)
class Solved:
    part: Part
    root: np.ndarray
    orientations: np.ndarray
    contacts: np.ndarray


@dataclass(frozen=True, eq=False)
class Shot:
    frames: slice
    times: np.ndarray
    moved: bool
    rotations: np.ndarray
    """(N, 3, 3) from the camera's axes to the world's."""
    parts: Sequence[Part]
    """The main person's first."""

    @classmethod
    def of(
        cls, frames: slice, times: np.ndarray, background: np.ndarray, moved: bool, lens: Lens, parts: Sequence[Part]
    ) -> "Shot":
        people = [(part.stretch, part.lifted) for part in parts]
        return cls(frames, times, moved, attitude.camera_rotations(background, times, lens, people, moved), parts)

    def attitude(self, part: Part) -> np.ndarray:
        return attitude.sample(self.rotations, self.times, part.stretch.times)


def solve_shot(
    shot: Shot, skeletons: dict[int, tuple[np.ndarray, float]], settings: Settings, overrides: Sequence[SetContact]
) -> tuple[list[Solved], np.ndarray, np.ndarray]:
    """The motion and the camera's rotations and positions, given each person's offsets at `STATURE` and their scale."""
    camera = np.zeros((len(shot.times), 3))
    if not shot.parts:
        return [], shot.rotations, camera
    poses = [steady_pose(p.lifted, shot.attitude(p), *skeletons[p.number], settings.smoothing) for p in shot.parts]
    contacts = [_override(feet.find_contacts(part.lifted.contacts), part, shot, overrides) for part in shot.parts]
    main = sum(part.number == shot.parts[0].number for part in shot.parts)
    turn, level = _find_floor(poses[:main], contacts[:main], shot)
    poses = [pose.turned(turn) for pose in poses]
    camera -= level * Y
    known = np.full(len(camera), not shot.moved)

    solved, floors = [], [0.0]
    for part, pose, planted in zip(shot.parts, poses, contacts, strict=True):
        eye = _interpolate(part.stretch.times, shot.times, camera)
        placed = np.interp(part.stretch.times, shot.times, known) > 0.99
        own_level = ground_level(find_path(pose, planted, eye, placed, floor=False)[:, None] + pose.soles, planted)
        # A stage or a roof is another floor, shared by everyone who seems to stand near its height.
        if placed.any() and all(abs(own_level - floor) > SAME_FLOOR for floor in floors):
            floors.append(own_level)
        floor = floors[np.abs(np.subtract(floors, own_level)).argmin()] if placed.any() else 0.0
        path = find_path(pose, planted, eye - own_level * Y, placed, floor=True)
        planted = _override(feet.release_slides(planted, path[:, None] + pose.soles), part, shot, overrides)
        path = feet.plant_feet(pose, path, planted) + floor * Y
        share_forearm_twist(pose.orientations)
        solved.append(Solved(part, path, pose.orientations, planted))
        if not placed.all():
            _locate_camera(camera, known, shot, part, pose, path)
    origin = solved[0].root[0] * [1, 0, 1] + settings.floor * Y
    return [replace(each, root=each.root - origin) for each in solved], turn @ shot.rotations, camera - origin


def _find_floor(poses: list[Pose], contacts: list[np.ndarray], shot: Shot) -> tuple[np.ndarray, float]:
    """The turn that levels one person's footprints, and then the floor's height from the camera."""
    paths = [
        find_path(pose, planted, np.zeros(3), np.ones(len(planted), bool), floor=False)
        for pose, planted in zip(poses, contacts, strict=True)
    ]
    soles = np.concatenate([path[:, None] + pose.soles for path, pose in zip(paths, poses, strict=True)])
    planted = np.concatenate(contacts)
    lined = bool(shot.parts[0].stretch.up.any())
    turn = np.eye(3) if shot.moved else levelling(footprints(soles, planted), lined)
    return turn, ground_level(soles @ turn.T, planted)


def _interpolate(wanted: np.ndarray, times: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(wanted, times, column) for column in vectors.T], -1)


def _locate_camera(camera: np.ndarray, known: np.ndarray, shot: Shot, part: Part, pose: Pose, path: np.ndarray) -> None:
    """A moving camera is wherever it would see this person on their path. Later people are then placed from it."""
    rows = part.stretch.frames - shot.frames.start
    rows = rows[~known[rows]]
    camera[rows] = _interpolate(shot.times[rows], part.stretch.times, blur(path - pose.sight, 0.1))
    known[rows] = True
    if known.any():
        camera[:] = _interpolate(shot.times, shot.times[known], camera[known])


def _override(contacts: np.ndarray, part: Part, shot: Shot, overrides: Sequence[SetContact]) -> np.ndarray:
    frames = shot.frames.start + np.interp(part.stretch.times, shot.times, np.arange(len(shot.times)))
    for edit in overrides:
        if edit.person == part.number:
            columns = slice(0, 2) if edit.side == "left" else slice(2, 4)
            contacts[(frames >= edit.start - 0.5) & (frames < edit.stop - 0.49), columns] = edit.planted
    return contacts
