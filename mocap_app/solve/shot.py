"""Solves everyone in one shot, in one world."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocap_app.camera.model import Camera
from mocap_app.camera.motion import locate
from mocap_app.edits import SetContact
from mocap_app.kinematics.interpolation import linear, rotations_at
from mocap_app.kinematics.rotations import Y
from mocap_app.lift.segments import LiftedSegment
from mocap_app.settings import Settings
from mocap_app.solve import contacts as feet
from mocap_app.solve.bones import share_forearm_twist
from mocap_app.solve.config import SOLVER
from mocap_app.solve.filters import blur
from mocap_app.solve.floor import footprints, ground_level, levelling
from mocap_app.solve.path import find_path
from mocap_app.solve.pose import Pose, denoised_pose


@dataclass(frozen=True, eq=False)
class Shot:
    """The frames between two cuts, with their own times and camera."""

    start: int
    times: np.ndarray
    camera: Camera
    segments: Sequence[LiftedSegment]
    """The main person's first."""

    def camera_rotations(self, segment: LiftedSegment) -> np.ndarray:
        return rotations_at(segment.times, self.times, self.camera.rotations)


@dataclass(frozen=True, eq=False)
class Solved:
    segment: LiftedSegment
    root: np.ndarray
    orientations: np.ndarray
    contacts: np.ndarray


def solve_shot(
    shot: Shot, skeletons: dict[int, tuple[np.ndarray, float]], settings: Settings, overrides: Sequence[SetContact]
) -> tuple[list[Solved], Camera]:
    """The motion, and the camera in the same world, given each person's offsets at `STATURE` and their scale."""
    segments, times = shot.segments, shot.times
    if not segments:
        return [], shot.camera
    poses = [
        denoised_pose(s.lifted, shot.camera_rotations(s), *skeletons[s.person], settings.smoothing) for s in segments
    ]
    contacts = [_override(feet.find_contacts(s.lifted.contacts), s, shot, overrides) for s in segments]
    main = sum(segment.person == segments[0].person for segment in segments)
    turn, level = _find_floor(poses[:main], contacts[:main], shot)
    poses = [pose.turned(turn) for pose in poses]
    positions, known = shot.camera.positions - level * Y, ~shot.camera.moving

    solved, floors = [], [0.0]
    for segment, pose, planted in zip(segments, poses, contacts, strict=True):
        camera, located = linear(segment.times, times, positions), np.interp(segment.times, times, known) > 0.99
        own_level = ground_level(find_path(pose, planted, camera, located, floor=False)[:, None] + pose.soles, planted)
        # A stage or a roof is another floor, shared by everyone who seems to stand near its height.
        if located.any() and all(abs(own_level - floor) > SOLVER.same_floor_m for floor in floors):
            floors.append(own_level)
        floor = floors[np.abs(np.subtract(floors, own_level)).argmin()] if located.any() else 0.0
        path = find_path(pose, planted, camera - own_level * Y, located, floor=True)
        planted = _override(feet.release_slides(planted, path[:, None] + pose.soles), segment, shot, overrides)
        path = feet.plant_feet(pose, path, planted) + floor * Y
        share_forearm_twist(pose.orientations)
        solved.append(Solved(segment, path, pose.orientations, planted))
        if not located.all():  # A moving camera is placed from this person, and later people from the camera.
            rows, implied = segment.frames - shot.start, blur(path - pose.from_camera, SOLVER.camera_blur_s)
            positions, known = locate(times, positions, known, rows, linear(times[rows], segment.times, implied))
    origin = solved[0].root[0] * [1, 0, 1] + settings.floor * Y
    in_world = replace(shot.camera, rotations=turn @ shot.camera.rotations, positions=positions - origin)
    return [replace(each, root=each.root - origin) for each in solved], in_world


def _find_floor(poses: list[Pose], contacts: list[np.ndarray], shot: Shot) -> tuple[np.ndarray, float]:
    """The rotation that levels one person's footprints, and then the floor's height from the camera."""
    paths = [
        find_path(pose, planted, np.zeros(3), np.ones(len(planted), bool), floor=False)
        for pose, planted in zip(poses, contacts, strict=True)
    ]
    soles = np.concatenate([path[:, None] + pose.soles for path, pose in zip(paths, poses, strict=True)])
    planted = np.concatenate(contacts)
    up_sigma = SOLVER.scene_up_sigma_rad if shot.segments[0].up.any() else SOLVER.lifter_up_sigma_rad
    turn = np.eye(3) if shot.camera.moved else levelling(footprints(soles, planted), up_sigma)
    return turn, ground_level(soles @ turn.T, planted)


def _override(contacts: np.ndarray, segment: LiftedSegment, shot: Shot, overrides: Sequence[SetContact]) -> np.ndarray:
    frames = shot.start + np.interp(segment.times, shot.times, np.arange(len(shot.times)))
    for edit in overrides:
        if edit.person == segment.person:
            columns = slice(0, 2) if edit.side == "left" else slice(2, 4)
            contacts[(frames >= edit.start - 0.5) & (frames < edit.stop - 0.49), columns] = edit.planted
    return contacts
