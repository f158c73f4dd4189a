"""Solves everyone in one shot, in one world."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocap_app.camera.model import Camera
from mocap_app.camera.motion import locate, only_turned
from mocap_app.edits import SetContact
from mocap_app.kinematics.interpolation import linear, rotations_at
from mocap_app.kinematics.rotations import Y, angle_between
from mocap_app.lift.inputs import RATE
from mocap_app.lift.segments import LiftedSegment
from mocap_app.settings import PHONE_FOCAL, Settings, focal_pixels
from mocap_app.solve import contacts as feet
from mocap_app.solve.bones import share_forearm_twist
from mocap_app.solve.config import SOLVER
from mocap_app.solve.doubt import find_doubt
from mocap_app.solve.filters import blur
from mocap_app.solve.floor import footprints, ground_level, ground_under, levelling
from mocap_app.solve.path import find_path
from mocap_app.solve.penetration import above_floor, hands_above_floor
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
    doubt: np.ndarray


def solve_shot(
    shot: Shot, skeletons: dict[int, tuple[np.ndarray, float]], settings: Settings, overrides: Sequence[SetContact]
) -> tuple[list[Solved], Camera]:
    """The motion, and the camera in the same world, given each person's offsets at `STATURE` and their scale."""
    segments, times = shot.segments, shot.times
    if not segments:
        return [], shot.camera
    lens = shot.camera.intrinsics
    zoom = max(1, lens.focal / focal_pixels(PHONE_FOCAL, lens.width, lens.height))
    poses = [
        denoised_pose(each, shot.camera_rotations(each), *skeletons[each.person], settings.smoothing, zoom)
        for each in segments
    ]
    contacts = [feet.find_contacts(segment.lifted.contacts) for segment in segments]
    main = sum(segment.person == segments[0].person for segment in segments)
    fixed = not shot.camera.moved or all(map(_camera_only_turned, poses[:main], contacts[:main]))
    if fixed:
        contacts = [each | feet.resting_feet(pose) for pose, each in zip(poses, contacts, strict=True)]
    contacts = [_override(each, segment, shot, overrides) for segment, each in zip(segments, contacts, strict=True)]
    turn, level = _find_floor(poses[:main], contacts[:main], shot)
    poses = [pose.turned(turn) for pose in poses]
    positions, known = shot.camera.positions - level * Y, np.full(len(times), fixed)
    if panning := fixed and shot.camera.moved:
        drifts = [_ground_drift(pose, pose.from_camera - level * Y, shot.camera) for pose in poses[:main]]
        seen = np.concatenate([segment.times for segment in segments[:main]])
        positions = positions - linear(times, seen, np.concatenate(drifts))

    solved, floors = [], [0.0]
    for segment, pose, planted in zip(segments, poses, contacts, strict=True):
        camera, located = linear(segment.times, times, positions), np.interp(segment.times, times, known) > 0.99
        free = find_path(pose, planted, camera, located, floor=False)
        own_level = ground_level(free[:, None] + pose.soles, feet.standing(pose, planted))
        # A stage or a roof is another floor, shared by everyone who seems to stand near its height.
        if located.any() and all(abs(own_level - floor) > SOLVER.same_floor_m for floor in floors):
            floors.append(own_level)
        floor = floors[np.abs(np.subtract(floors, own_level)).argmin()] if located.any() else 0.0
        path = find_path(pose, planted, camera - own_level * Y, located, floor=True)
        if panning:
            path -= _ground_drift(pose, path, shot.camera)
        planted = _override(feet.release_slides(planted, path[:, None] + pose.soles), segment, shot, overrides)
        path = feet.plant_feet(pose, above_floor(pose, path), planted)
        hands_above_floor(pose, path)
        share_forearm_twist(pose.orientations)
        doubt = find_doubt(segment, pose.positions / pose.scale @ turn @ shot.camera_rotations(segment))
        solved.append(Solved(segment, path + floor * Y, pose.orientations, planted, doubt))
        if not located.all():  # A carried camera is placed from this person, and later people from the camera.
            rows, implied = segment.frames - shot.start, blur(solved[-1].root - pose.from_camera, SOLVER.camera_blur_s)
            positions, known = locate(times, positions, known, rows, linear(times[rows], segment.times, implied))
    origin = solved[0].root[0] * [1, 0, 1] + settings.floor * Y
    in_world = replace(shot.camera, rotations=turn @ shot.camera.rotations, positions=positions - origin)
    return [replace(each, root=each.root - origin) for each in solved], in_world


def _camera_only_turned(pose: Pose, contacts: np.ndarray) -> bool:
    by_body = find_path(pose, contacts, np.zeros(3), np.zeros(len(contacts), bool), floor=False)
    distance = float(np.median(np.linalg.norm(pose.from_camera, axis=1)))
    return only_turned(blur(pose.from_camera, 0.2), blur(by_body, 0.2), distance, RATE)


def _ground_drift(pose: Pose, path: np.ndarray, camera: Camera) -> np.ndarray:
    """(G, 3) how far the ground under someone has left Y = 0, as far as an error in a pan's tilt can explain that."""
    forward = camera.rotations[..., 2]
    tilt = np.interp(angle_between(forward, forward[0]).max(), (0, 1), SOLVER.tilt_errors_rad)
    ground = ground_under(path[:, None] + pose.soles)
    most = tilt * np.linalg.norm(pose.from_camera, axis=1)
    return np.outer(blur(ground, 0.3).clip(-most, most), Y)


def _find_floor(poses: list[Pose], contacts: list[np.ndarray], shot: Shot) -> tuple[np.ndarray, float]:
    """The rotation that levels one person's footprints, and then the floor's height from the camera."""
    paths = [
        find_path(pose, planted, np.zeros(3), np.ones(len(planted), bool), floor=False)
        for pose, planted in zip(poses, contacts, strict=True)
    ]
    soles = np.concatenate([path[:, None] + pose.soles for path, pose in zip(paths, poses, strict=True)])
    planted = np.concatenate([*map(feet.standing, poses, contacts)])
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
