"""Draws the two halves of the MP4 export with OpenCV alone, so that it works without a display or OpenGL."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from mocap_app.keypoints import EDGES, KEYPOINTS
from mocap_app.kinematics import mannequin
from mocap_app.kinematics.interpolation import linear
from mocap_app.kinematics.rotations import X, Y, about, rotate
from mocap_app.skeleton import STATURE
from mocap_app.take import Person, Take

BACKGROUND, FLOOR, GRID, SHADOW, OUTLINE = (23, 25, 29), (44, 48, 55), (72, 78, 88), (30, 33, 38), (12, 13, 15)
MIN_CONFIDENCE = 0.3
"""Keypoints with less confidence are not drawn."""
YAW, PITCH = np.radians([35, 14])
"""The 3D view looks from beside and above the real camera, where depth shows."""
FOCAL = 1.6
"""The 3D view's focal length, in sides of its picture."""
FOLLOW_SECONDS = 0.5
SUBPIXEL_BITS = 4

# In metres, of the stick from a joint to its child or its tip.
_THICKNESS = {
    "hips": 0.11,
    "spine": 0.13,
    "chest": 0.15,
    "upper_chest": 0.11,
    "head": 0.17,
    "hip": 0.095,
    "knee": 0.07,
    "toe": 0.045,
}
Colour = Sequence[float]


def draw_overlay(picture: np.ndarray, people: Sequence[Person], frame: int, scale: float) -> None:
    """Draw the keypoints of that frame on a picture that is `scale` times the clip's size."""
    for person in people:
        track = person.track
        for row in np.flatnonzero(track.frames == frame):
            points, visible = track.keypoints[row] * scale, track.confidence[row] >= MIN_CONFIDENCE
            edges = [(a, b) for a, b in EDGES if visible[a] and visible[b]]
            for a, b in edges:
                _line(picture, points[a], points[b], OUTLINE, 5)
            for a, b in edges:
                _line(picture, points[a], points[b], _colour(KEYPOINTS[a], KEYPOINTS[b]), 3)


class SceneRenderer:
    """A square view of the people on the floor, from a camera that follows them smoothly."""

    def __init__(self, take: Take, people: Sequence[Person], side: int) -> None:
        self._people, self._side = people, side
        frames = np.arange(len(take.times))
        low, high = np.full((2, len(frames), 3), np.nan)
        for person in people:
            low[person.frames] = np.fmin(low[person.frames], person.positions.min(1))
            high[person.frames] = np.fmax(high[person.frames], person.positions.max(1))
        low[:, 1], high[:, 1] = np.minimum(low[:, 1], 0), np.maximum(high[:, 1], people[0].height)
        boxes = np.column_stack([(low + high) / 2, np.linalg.norm(high - low, axis=1)])
        known = np.isfinite(boxes).all(1)
        boxes = linear(frames, frames[known], boxes[known])
        smooth = gaussian_filter1d(boxes, FOLLOW_SECONDS * take.clip.fps, axis=0, mode="nearest")
        lag = (smooth - boxes)[:, :3].clip(-smooth[:, 3:] / 4, smooth[:, 3:] / 4)  # Or a sprinter leaves the view.
        self._centres, self._distances = boxes[:, :3] + lag, 1.25 * FOCAL * smooth[:, 3]

        x, _, z = take.camera.positions[people[0].frames[0]] - people[0].root[0]
        self._axes = about(Y, np.arctan2(x, z) + YAW) @ about(X, np.pi - PITCH)  # Right, down, forward.

    def draw(self, frame: int) -> np.ndarray:
        picture = cv2.merge([np.full((self._side, self._side), level, np.uint8) for level in BACKGROUND])
        self._draw_floor(picture, frame)
        sticks = []
        for person in (person for person in self._people if frame in person.frames):
            skeleton, points = person.skeleton, _stick_ends(person, frame)
            (pixels, depths), (shadows, shadow_depths) = (self._project(p, frame) for p in (points, points * (1 - Y)))
            if min(depths.min(), shadow_depths.min()) < 0.2:
                continue
            for b, a in enumerate([*skeleton.parents, *skeleton.indices(skeleton.tips)][1:], 1):
                part = skeleton.names[a].removeprefix("left_").removeprefix("right_")
                width = _THICKNESS.get(part, 0.06) * person.height / STATURE * FOCAL * self._side / depths[a]
                _line(picture, shadows[a], shadows[b], SHADOW, width)
                sticks.append((depths[a] + depths[b], pixels[a], pixels[b], _colour(skeleton.names[a]), width))
        for _, start, end, colour, width in sorted(sticks, key=lambda stick: -stick[0]):
            _line(picture, start, end, [0.55 * level for level in colour], width)
            _line(picture, start - width / 12, end - width / 12, colour, 0.65 * width)
        return picture

    def _draw_floor(self, picture: np.ndarray, frame: int) -> None:
        """A disc under the people, with lines half a metre apart that stay fixed to the world."""
        centre, radius = self._centres[frame] * (1 - Y), 0.6 * self._distances[frame]
        rim, _ = self._project(centre + radius * about(Y, np.linspace(0, 2 * np.pi, 64)) @ X, frame)
        cv2.fillConvexPoly(picture, _fixed_point(rim), FLOOR, cv2.LINE_AA, SUBPIXEL_BITS)
        step = 0.5 * np.ceil(radius / 10)
        for across, along in (np.eye(3)[[0, 2]], np.eye(3)[[2, 0]]):
            shifts = np.arange((radius - centre @ across) % step - radius, radius, step)[:, None, None]
            ends = centre + shifts * across + np.sqrt(np.maximum(radius**2 - shifts**2, 0)) * [-along, along]
            cv2.polylines(
                picture, list(_fixed_point(self._project(ends, frame)[0])), False, GRID, 1, cv2.LINE_AA, SUBPIXEL_BITS
            )

    def _project(self, points: np.ndarray, frame: int) -> tuple[np.ndarray, np.ndarray]:
        local = (points - self._centres[frame]) @ self._axes
        depths = local[..., 2] + self._distances[frame]
        return self._side * (0.5 + FOCAL * local[..., :2] / np.maximum(depths, 0.01)[..., None]), depths


def _stick_ends(person: Person, frame: int) -> np.ndarray:
    """The person's joints, and then their tips."""
    skeleton, rows, ends = person.skeleton, person.frames == frame, person.skeleton.indices(person.skeleton.tips)
    (joints,), (orientations,) = skeleton.forward_kinematics(person.root[rows], person.rotations[rows])
    tips = rotate(orientations[ends], np.array([*skeleton.tips.values()]))
    points = np.vstack([joints, joints[ends] + 0.6 * tips])  # A stick's round end reaches past its point.
    points[skeleton.names.index("head")] += 0.25 * tips[[*skeleton.tips].index("head")]
    return points


def _colour(*names: str) -> Colour:
    """That of the side which all these points are on."""
    sides = {name.partition("_")[0] for name in names}
    zone = mannequin.LEFT if sides == {"left"} else mannequin.RIGHT if sides == {"right"} else mannequin.BODY
    return (255 * mannequin.COLOURS[zone]).tolist()


def _fixed_point(pixels: np.ndarray) -> np.ndarray:
    """As OpenCV wants them: fixed point, and counted from the middle of the first pixel."""
    return ((pixels - 0.5).clip(-1e4, 1e4) * 2**SUBPIXEL_BITS).round().astype(np.int32)


def _line(picture: np.ndarray, start: np.ndarray, end: np.ndarray, colour: Colour, width: float) -> None:
    ends = _fixed_point(np.array([start, end])).tolist()
    cv2.line(picture, ends[0], ends[1], colour, max(1, round(width)), cv2.LINE_AA, SUBPIXEL_BITS)
