"""Human3.6M in VideoPose3D's form: a file of 3D joints in the world, and one of 2D points for each camera."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mocap_app.errors import MocapError
from mocap_app.train.datasets import archive
from mocap_app.train.datasets.calibration import Calibration
from mocap_app.train.datasets.recording import Recording, Split

KEY = "positions_3d"
TRAINING, TEST = ("S1", "S5", "S6", "S7", "S8"), ("S9", "S11")
CAMERAS = {"54138969": (1000, 1002), "55011271": (1000, 1000), "58860488": (1000, 1000), "60457274": (1000, 1002)}
KEPT = [0, 1, 2, 3, 6, 7, 8, 12, 13, 14, 15, 17, 18, 19, 25, 26, 27]
_FPS = 50
_SIDES = [[4, 5, 6, 11, 12, 13], [1, 2, 3, 14, 15, 16]]
_FURTHEST = 0.1
"""A camera is wrong if it puts the joints further than this from their 2D points, as a share of the picture."""


def read(path: Path, keypoints: Path | None, calibration: Calibration | None, subjects: tuple[str, ...]) -> Split:
    if not calibration:
        raise MocapError(f"{path}: Human3.6M's joints are in the world's axes, so it needs --cameras FILE.json")
    keypoints = keypoints or _only_keypoints(path)
    world, points_2d = archive.read(path, KEY), archive.read(keypoints, "positions_2d")
    sides = archive.entry(archive.read(keypoints, "metadata"), "keypoints_symmetry", f"{keypoints}: metadata")
    if not np.array_equal(sides, _SIDES):
        raise MocapError(f"{keypoints}: its points are not Human3.6M's 17, going by its keypoints_symmetry")

    recordings = []
    present = [subject for subject in subjects if subject in world]
    for subject in present:
        where = f"{path}: {KEY}[{subject!r}]"
        for take in archive.named(world[subject], where):
            joints = archive.frames(world[subject], take, where, 32, 3)[:, KEPT]
            takes = archive.entry(points_2d, subject, f"{keypoints}: positions_2d")
            views = archive.entry(takes, take, f"{keypoints}: {subject}")
            for index, camera in enumerate(CAMERAS):
                pixels = archive.frames(views, index, f"{keypoints}: positions_2d[{subject!r}][{take!r}]", 17, 2)
                if len(pixels) < len(joints):
                    raise MocapError(f"{keypoints}: {subject} {take} has {len(pixels)} frames, not {len(joints)}")
                recordings.append(_recording(subject, take, camera, pixels[: len(joints)], joints, calibration))
    if not recordings:
        raise MocapError(f"{path}: has no take of the subjects {', '.join(subjects)}")
    return Split(f"Human3.6M {' '.join(present)}, {keypoints.name}", recordings, pooled=False)


def _only_keypoints(path: Path) -> Path:
    found = sorted(path.parent.glob("data_2d_h36m_*.npz"))
    if len(found) != 1:
        beside = " and ".join(file.name for file in found) or "no data_2d_h36m_*.npz"
        raise MocapError(f"{path}: found {beside} beside it; name the 2D points with --keypoints FILE")
    return found[0]


def _recording(
    subject: str, take: str, camera: str, pixels: np.ndarray, world: np.ndarray, calibration: Calibration
) -> Recording:
    quaternion = calibration.numbers(subject, camera, "orientation", 4)
    if abs(np.linalg.norm(quaternion) - 1) > 0.01:
        raise MocapError(f"{calibration.path}: camera {camera} of {subject}: its orientation is not a unit quaternion")
    axes = Rotation.from_quat(quaternion, scalar_first=True).as_matrix()
    joints = ((world - calibration.numbers(subject, camera, "translation", 3) / 1000) @ axes).astype(np.float32)
    lens = calibration.intrinsics(subject, camera, CAMERAS[camera])

    errors = (joints[..., :2] / joints[..., 2:].clip(1e-3) - lens.rays(pixels)) * lens.focal
    if np.median(np.linalg.norm(errors, axis=-1)) > _FURTHEST * lens.width:
        raise MocapError(
            f"{calibration.path}: camera {camera} of {subject} does not put the joints of {take} on their 2D points; "
            "its orientation must be w, x, y, z and its translation in millimetres"
        )
    # VideoPose3D renamed two of the first subject's actions.
    names = dict.fromkeys([take, take.replace("Photo", "TakingPhoto").replace("WalkDog", "WalkingDog")])
    videos = tuple(Path(subject, "Videos", f"{name}.{camera}.mp4") for name in names)
    action, valid = take.partition(" ")[0], np.ones(len(joints), bool)
    return Recording(f"{subject} {take} {camera}", action, _FPS, lens, axes[2], pixels, joints, valid, videos)
