"""Detections, and what is known of their video, as Observations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from mocap_app.formats.keypoint_files.contents import MAX_FRAMES, MAX_PEOPLE, Contents, ImportedDetection
from mocap_app.formats.keypoint_files.linking import box_diagonal, link
from mocap_app.formats.keypoint_files.numbering import number_frames
from mocap_app.observations import Clip, Observations, Track

USUAL_FPS = 30.0
USUAL_SIZES = (
    (640, 480),
    (1280, 720),
    (720, 1280),
    (1920, 1080),
    (1080, 1920),
    (3840, 2160),
    (2160, 3840),
    (7680, 4320),
)
MAX_EMPTY_FRAMES = 54_000
"""Without a video, so many frames may have nobody in them, or ten for each that has somebody."""
MIN_CONFIDENCE, MIN_POINTS = 0.2, 4
"""A detection counts if it has enough confident points. Some programs report a body in every frame, empty or not."""


def assemble(
    contents: Contents, path: Path, clip: Clip | None, fps: float | None, size: tuple[int, int] | None
) -> Observations:
    detections = [
        detection for detection in contents.detections if (detection.points[:, 2] >= MIN_CONFIDENCE).sum() >= MIN_POINTS
    ]
    if not detections:
        raise ValueError("there is nobody in it")
    frames, seconds = _number(contents.pictures, clip) if contents.pictures else ([], None)
    if frames:
        detections = [replace(detection, frame=frames[detection.frame]) for detection in detections]
    skipped = 0 if clip else _unused_start({detection.frame for detection in detections})
    detections = [replace(detection, frame=detection.frame - skipped) for detection in detections]
    per_frame = Counter(detection.frame for detection in detections)
    if min(per_frame) < 0 or max(per_frame) >= MAX_FRAMES:
        raise ValueError(
            f"its frames run from {min(per_frame)} to {max(per_frame)}; they must lie from 0 to {MAX_FRAMES - 1}"
        )
    if max(per_frame.values()) > MAX_PEOPLE:
        raise ValueError(f"a frame has {max(per_frame.values())} people; up to {MAX_PEOPLE} can be read")

    detections = _in_pixels(detections, (clip.width, clip.height) if clip else size)
    points = _confident_points(detections)
    if not clip:
        times = (
            None if seconds is None else np.interp(skipped + np.arange(max(per_frame) + 1), *np.sort([frames, seconds]))
        )
        clip = _assumed_clip(path, max(per_frame) + 1, times, points, fps, size)
        if skipped:
            clip = replace(clip, notes=(*clip.notes, f"The keypoints start at frame {skipped}, which is frame 0 here."))
    if _inside(points, (clip.width, clip.height)).mean() < 0.7:
        raise ValueError(f"many of its points lie outside a picture of {clip.width} x {clip.height}; check the size")
    if min(per_frame) > 0 and max(per_frame) == len(clip.times):  # Pictures that were numbered from 1.
        detections = [replace(detection, frame=detection.frame - 1) for detection in detections]
    elif max(per_frame) >= len(clip.times):
        raise ValueError(f"it goes on to frame {max(per_frame)}, but {clip.path.name} has {len(clip.times)} frames")

    people = link(detections, clip.times)
    people.sort(key=lambda person: -sum(box_diagonal(detection.points) for detection in person))
    tracks = {number: _track(person, clip) for number, person in enumerate(people, 1)}
    return Observations(clip, tracks, (), np.tile(np.eye(3), (len(clip.times), 1, 1)))


def _number(pictures: Sequence[str], clip: Clip | None) -> tuple[list[int], np.ndarray | None]:
    """As `number_frames`, unless the footage is a folder that has those very pictures."""
    if clip and clip.path.is_dir():
        from mocap_app.video.stills import images_in

        indices = {image.stem: index for index, image in enumerate(images_in(clip.path))}
        if indices.keys() >= {*pictures}:
            return [indices[picture] for picture in pictures], None
    return number_frames(pictures)


def _unused_start(frames: set[int]) -> int:
    """How many frames to leave out before the first. Every frame costs memory, so one stray number must not count."""
    first, last, most = min(frames), max(frames), max(MAX_EMPTY_FRAMES, 10 * len(frames))
    if last - first - len(frames) > most:
        before, after = max(pairwise(sorted(frames)), key=lambda pair: pair[1] - pair[0])
        raise ValueError(
            f"its frames run from {first} to {last}, but only {len(frames)} have anybody in them, and none between "
            f"{before} and {after}; mend the numbers, split the file or give the video"
        )
    return first if first > most else 0


def _confident_points(detections: list[ImportedDetection]) -> np.ndarray:
    points = np.vstack([detection.points for detection in detections])
    return points[points[:, 2] >= MIN_CONFIDENCE, :2]


def _inside(points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    x, y = points[..., 0], points[..., 1]
    return (x >= 0) & (x <= size[0]) & (y >= 0) & (y <= size[1])


def _in_pixels(detections: list[ImportedDetection], size: tuple[int, int] | None) -> list[ImportedDetection]:
    """OpenPose's `--keypoint_scale` 3 runs from 0 to 1 across the picture, and 4 from -1 to 1."""
    points = _confident_points(detections)
    if abs(points).max() > 2:
        return detections
    if not size:
        raise ValueError("its points are shares of the picture, not pixels; give the video or the picture's size")
    low = -1 if points.min() < -0.1 else 0
    shift, scale = np.array([low, low, 0]), np.array([*np.divide(size, 1 - low), 1])
    return [replace(detection, points=(detection.points - shift) * scale) for detection in detections]


def _assumed_clip(
    path: Path,
    count: int,
    times: np.ndarray | None,
    points: np.ndarray,
    fps: float | None,
    size: tuple[int, int] | None,
) -> Clip:
    notes = []
    if fps is not None and not 1 <= fps <= 1000:
        raise ValueError(f"the frame rate must be from 1 to 1000, not {fps:g}")
    if times is None or fps:
        times = np.arange(count) / (fps or USUAL_FPS)
        if not fps:
            notes.append(f"The keypoints come with no frame rate, so {USUAL_FPS:g} frames a second is assumed.")
    if size is None:
        size = next((usual for usual in USUAL_SIZES if _inside(abs(points), usual).mean() > 0.99), USUAL_SIZES[-1])
        notes.append(f"The keypoints come with no picture size, so {size[0]} x {size[1]} is assumed.")
    return Clip(path.absolute(), *size, times - times[0], notes=tuple(notes))


def _track(person: list[ImportedDetection], clip: Clip) -> Track:
    frames, points = np.array([s.frame for s in person]), np.array([s.points for s in person])
    keypoints, given = points[..., :2], points[..., 2] > 0
    middles = (keypoints * given[..., None]).sum(1) / given.sum(1, keepdims=True)
    keypoints = np.where(given[..., None], keypoints, middles[:, None])
    confidence = points[..., 2] * _inside(keypoints, (clip.width, clip.height))
    detector_3d, crops = np.full((*given.shape, 4), np.nan), np.full((len(frames), 4), np.nan)
    return Track(frames, keypoints, confidence, detector_3d, crops, np.zeros_like(given))
