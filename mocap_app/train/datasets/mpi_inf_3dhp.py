"""MPI-INF-3DHP in P-STMO's form: a training file and a test file, each with 2D and 3D for every camera."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from mocap_app.camera.model import Intrinsics
from mocap_app.errors import MocapError
from mocap_app.kinematics.rotations import unit
from mocap_app.train.datasets import archive
from mocap_app.train.datasets.calibration import Calibration, pinhole
from mocap_app.train.datasets.recording import Recording, Split

KEY = "data"
TEST_FILE = "data_test_3dhp.npz"
ORDER = [14, 8, 9, 10, 11, 12, 13, 15, 1, 16, 0, 5, 6, 7, 2, 3, 4]
"""Its joint for each of Human3.6M's."""
_TEST_FPS = 25
"""The test file states no rate. This is that of most of the training takes."""
_ANKLES, _THORAX = [3, 6], 8


def read_training(path: Path, calibration: Calibration | None) -> Split:
    takes = _takes(path, r"S[1-8] Seq[12]", "training takes such as 'S1 Seq1'")
    recordings = []
    for name, take in takes.items():
        where, (subject, sequence) = f"{path}: {KEY}[{name!r}]", name.split()
        cameras, fps = (archive.entry(take, index, where) for index in range(2))
        if not isinstance(fps, int | float) or fps not in (25, 50):
            raise MocapError(f"{where}[1] must be the frame rate, 25 or 50")
        for number, view in archive.named(cameras, f"{where}[0]").items():
            pixels, joints = _points(view, f"{where}[0][{number!r}]")
            valid = np.ones(len(joints), bool)
            camera = _camera(subject, number, pixels, joints, calibration, where)
            video = Path(subject, sequence, "imageSequence", f"video_{number}.avi")
            recordings.append(Recording(f"{name} {number}", name, fps, *camera, pixels, joints, valid, (video,)))
    if not recordings:
        raise MocapError(f"{path}: none of its takes has a camera")
    return Split(f"MPI-INF-3DHP {', '.join(takes)}", recordings, pooled=True)


def read_test(path: Path, calibration: Calibration | None) -> Split:
    takes = _takes(path, r"TS[1-6]", f"test takes such as 'TS1', which are in {TEST_FILE}")
    recordings = []
    for name, take in takes.items():
        where = f"{path}: {KEY}[{name!r}]"
        pixels, joints = _points(take, where)
        valid = archive.frames(take, "valid", where) > 0
        if len(valid) != len(joints) or not valid.any():
            raise MocapError(f"{where}['valid'] must have an entry for each frame, and mark at least one")
        camera = _camera(name, "0", pixels[valid], joints[valid], calibration, where)
        images = Path(name, "imageSequence")
        recordings.append(Recording(name, name, _TEST_FPS, *camera, pixels, joints, valid, (images,)))
    return Split(f"MPI-INF-3DHP {' '.join(takes)}", recordings, pooled=True)


def _takes(path: Path, pattern: str, wanted: str) -> dict[str, Any]:
    everything = archive.named(archive.read(path, KEY), f"{path}: {KEY}")
    if not (takes := {name: everything[name] for name in sorted(everything) if re.fullmatch(pattern, name)}):
        raise MocapError(f"{path}: has no {wanted}")
    return takes


def _points(view: Any, where: str) -> tuple[np.ndarray, np.ndarray]:
    pixels, joints = archive.frames(view, "data_2d", where, 17, 2), archive.frames(view, "data_3d", where, 17, 3)
    if len(pixels) != len(joints):
        raise MocapError(f"{where} has {len(pixels)} frames in 2D but {len(joints)} in 3D")
    return pixels[:, ORDER], joints[:, ORDER] / 1000


def _camera(
    subject: str, number: str, pixels: np.ndarray, joints: np.ndarray, calibration: Calibration | None, where: str
) -> tuple[Intrinsics, np.ndarray]:
    if np.median(joints[:, 0, 2]) < 0.5:
        raise MocapError(f"{where}: its data_3d must be in millimetres from the camera, with the root not subtracted")
    size = (1920, 1080) if subject in ("TS5", "TS6") else (2048, 2048)
    if calibration:
        return calibration.intrinsics(subject, number, size), _up(joints)
    rays = joints[..., :2].astype(float) / joints[..., 2:].clip(0.1)
    focal, centre = np.transpose([np.polyfit(rays[..., i].ravel(), pixels[..., i].ravel(), 1) for i in range(2)])
    fault = f"{where}: no lens puts its data_3d on its data_2d, which must be in pixels"
    return pinhole(size, focal, centre, fault), _up(joints)


def _up(joints: np.ndarray) -> np.ndarray:
    """People who are stretched out to their full length are mostly standing."""
    spans = joints[:, _THORAX] - joints[:, _ANKLES].mean(1)
    lengths = np.linalg.norm(spans, axis=-1)
    return unit(np.median(spans[lengths >= np.quantile(lengths, 0.7)], axis=0))
