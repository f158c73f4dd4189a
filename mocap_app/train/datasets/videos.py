"""The data sets' videos, and what APP reads of them: the detector's feature maps of crops round the 2D points."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.pictures import Picture, cut
from mocap_app.detect.protocol import Detector
from mocap_app.errors import MocapError
from mocap_app.kinematics.limbs import ARMS, LEGS
from mocap_app.lift.inputs import RATE
from mocap_app.lift.protocol import Lifter
from mocap_app.lift.windows import Lifted
from mocap_app.progress import Progress
from mocap_app.refine.inputs import RefinerInputs, crop_axes, inputs_from_joints
from mocap_app.skeleton import JOINTS
from mocap_app.system.cache import cache_dir
from mocap_app.train import provenance
from mocap_app.train.datasets.recording import SEVENTEEN, Recording
from mocap_app.train.datasets.skeletons import joint_pixels
from mocap_app.train.render.clips import upright_crops
from mocap_app.train.samples.feature_store import FeatureStore
from mocap_app.train.samples.keyframes import GAP, Keyframes
from mocap_app.video import Video


def find_videos(recordings: Sequence[Recording], folder: Path | None) -> dict[Recording, Path]:
    """Every one, before the long work starts."""
    if not folder:
        raise MocapError("APP reads images, so it needs the data set's videos: name their folder with --videos")
    found = {}
    for recording in recordings:
        paths = [folder / name for name in recording.videos]
        if not (present := [path for path in paths if path.exists()]):
            raise MocapError(f"{paths[0]}: no such file; APP needs it as the video of {recording.name}")
        found[recording] = present[0]
    return found


def open_video(recording: Recording, path: Path) -> Video:
    """A copy that was scaled down will do."""
    video = Video(path)
    clip, width, height = video.clip, recording.intrinsics.width, recording.intrinsics.height
    if len(clip.times) < len(recording.times):
        raise MocapError(f"{path}: has {len(clip.times)} frames, but {recording.name} has {len(recording.times)}")
    if abs(clip.width * height / (clip.height * width) - 1) > 0.02:
        raise MocapError(f"{path}: is {clip.width} x {clip.height}, but its camera took {width} x {height}")
    return video


def crops_at(recording: Recording, frames: np.ndarray) -> np.ndarray:
    """(N, 4) upright, with room for the hands and feet that lie beyond the outermost points."""
    hips, shoulders = ([SEVENTEEN.index(limb.base) for limb in limbs] for limbs in (LEGS, ARMS))
    return upright_crops(recording.pixels[frames], hips, shoulders, 1.15)


def images(recording: Recording, video: Video, frames: np.ndarray, size: int) -> np.ndarray:
    scale = video.clip.width / recording.intrinsics.width
    squares = zip(frames.tolist(), crops_at(recording, frames) * [scale, scale, scale, 1], strict=True)
    return np.concatenate([cut([(Picture(video.frame(frame), video.clip), crop)], size) for frame, crop in squares])


def nearest_frames(recording: Recording, rows: np.ndarray) -> np.ndarray:
    """The frame for each of some rows at the lifter's rate."""
    return (rows * recording.fps / RATE).round().astype(int).clip(0, len(recording.times) - 1)


def shared_rows(recording: Recording, middles: np.ndarray, run: int) -> np.ndarray:
    """(N, S) the rows that share the image of each of these."""
    return (middles[:, None] + np.arange(run) - run // 2).clip(0, len(recording.grid) - 1)


def inputs_at(recording: Recording, lifted: Lifted, rows: np.ndarray) -> RefinerInputs:
    frames = nearest_frames(recording, rows)
    squares = crops_at(recording, frames[:, rows.shape[1] // 2])
    joints = crops.from_picture(joint_pixels(recording.pixels[frames]), squares[:, None])
    confidence = np.ones(joints.shape[:-1])
    confidence[..., [leg.toe for leg in LEGS]] = 0
    axes = crop_axes(recording.intrinsics.rays(squares[:, :2]), squares[:, 3]).astype(np.float32)
    return inputs_from_joints(lifted, rows, joints, confidence, axes)


def _paired_rows(recording: Recording, count: int) -> np.ndarray:
    """The rows of about `count` images, in pairs whose first is valid, spread evenly."""
    valid = np.flatnonzero(recording.valid)
    count = (count + 1) // 2
    firsts = valid[((np.arange(count) + 0.5) * len(valid) / count).astype(int)]
    rows = (firsts * RATE / recording.fps).round().astype(int)
    return (rows[:, None] + [0, GAP]).ravel().clip(0, len(recording.grid) - 1)


def dataset_maps(
    videos: dict[Recording, Path], count: int, name: str, detector: Detector, progress: Progress
) -> FeatureStore:
    """Of `count` images from each video, by the detector of that name."""
    recordings, digest = list(videos), hashlib.sha256(f"{name} {count}".encode())
    for recording, path in videos.items():
        digest.update(f"{path.resolve().as_uri()} {path.stat().st_mtime_ns}".encode())
        digest.update(recording.pixels.tobytes() + recording.valid.tobytes())

    def cut(index: int) -> np.ndarray:
        recording = recordings[index]
        with open_video(recording, videos[recording]) as video:
            return images(recording, video, nearest_frames(recording, _paired_rows(recording, count)), detector.size)

    folder = provenance.folder(cache_dir() / "training" / digest.hexdigest()[:16] / "maps", __name__, detector=detector)
    return FeatureStore(folder, len(recordings), cut, detector, progress)


def dataset_keyframes(
    recordings: Sequence[Recording], count: int, host: Lifter, run: int, progress: Progress
) -> Keyframes:
    """For the images of `dataset_maps`."""
    parts = []
    for done, recording in enumerate(recordings):
        progress("Lifting the recordings", done, len(recordings))
        lifted, rows = recording.lifted(host), shared_rows(recording, _paired_rows(recording, count), run)
        joints, valid = recording.joints_at(rows.ravel() / RATE)
        truth = np.full((rows.size, len(JOINTS), 3), np.nan, np.float32)
        truth[np.flatnonzero(valid)[:, None], SEVENTEEN] = (joints - joints[:, :1])[valid]
        poses = lifted.positions[rows].astype(np.float32)
        # The paper's head gives every joint anew, so the five without truth must be held where the host has them.
        truth = np.where(valid[:, None, None] & np.isnan(truth), poses.reshape(truth.shape), truth)
        inputs = inputs_at(recording, lifted, rows)
        parts.append(Keyframes(inputs, poses, truth.reshape(poses.shape), np.full(len(rows), "")))
    return Keyframes.join(parts)
