"""How the background moves through one shot, and what moves against it."""

from collections import deque

import cv2
import numpy as np

from mocap_app.detect.pictures import Picture
from mocap_app.detect.tracking.detection import paint

_CORNERS = 120
_ENOUGH = 10
"""The fewest corners that say anything about the camera."""
_STILL = 0.5
"""Small pixels by which noise, compression and changing light move a corner."""
_REST = 1.0
"""Seconds without moving after which a camera counts as still again."""
_OUTLIER = 0.7
_MEMORY = 0.3
"""Seconds over which movement against the background is measured."""


class Background:
    """Measures each picture against a key frame, so that errors add up only when the key frame is renewed."""

    def __init__(self, first: Picture, people: list[np.ndarray]) -> None:
        height, width = first.grey.shape
        self._scale = np.array([width / first.width, height / first.height])
        # OpenCV counts from the middle of the first pixel.
        self._shrink = np.array([[self._scale[0], 0, -0.5], [0, self._scale[1], -0.5], [0, 0, 1]])
        self._recent = deque([(first.time, first.grey, people, np.eye(3))])
        self._from_key = np.eye(3)
        self._frame = first.index
        self.moved = False
        """Whether the camera is moving, or was a moment ago."""
        self._resting = (first.time, np.eye(3))
        """Since when the camera has stayed within `_STILL`, and how it has moved since."""
        self._renew(first.grey, people)

    def steps(self, picture: Picture, people: list[np.ndarray]) -> np.ndarray:
        """Homographies (n, 3, 3) in the clip's pixels for each frame since the last picture, which share its move."""
        count, self._frame = picture.index - self._frame, picture.index
        grey, before = picture.grey, self._from_key
        step = np.eye(3)
        if self.moved or not self._unchanged(grey):
            self._from_key, support = self._measure(grey, people)
            if self._from_key is not before:
                step = self._from_key @ np.linalg.inv(before)
            if support < 0.6 or (self.moved and self._has_stopped(step, picture.time)):
                self._renew(grey, people)
        self._recent.append((picture.time, grey, people, step))
        while len(self._recent) > 2 and picture.time - self._recent[1][0] >= _MEMORY:
            self._recent.popleft()
        if (step == np.eye(3)).all():
            return np.tile(step, (count, 1, 1))
        step = np.linalg.inv(self._shrink) @ step @ self._shrink
        path = np.linspace(np.eye(3), step / step[2, 2], count + 1)
        steps = path[1:] @ np.linalg.inv(path[:-1])
        return steps / steps[:, 2:, 2:]

    def moving(self) -> np.ndarray:
        """A small mask of what has lately moved against the background, other than the people given."""
        (_, then, people_then, _), *later = self._recent
        _, now, people_now, _ = self._recent[-1]
        warp = np.eye(3)
        for *_, step in later:
            warp = step @ warp
        free = self._free(people_then)
        if (warp != np.eye(3)).any():
            then = cv2.warpPerspective(then, warp, now.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            free = cv2.warpPerspective(free, warp, now.shape[::-1])
        changed = cv2.blur(cv2.absdiff(now, then), (3, 3)) > 14
        return (changed & (free & self._free(people_now) == 255)).view(np.uint8)

    def _free(self, people: list[np.ndarray]) -> np.ndarray:
        mask = np.full_like(self._key, 255)
        for keypoints in people:
            paint(mask, keypoints * self._scale, 0, widen=2.5)
        return mask

    def _renew(self, grey: np.ndarray, people: list[np.ndarray]) -> None:
        self._key, self._from_key = grey, np.eye(3)
        corners = cv2.goodFeaturesToTrack(grey, _CORNERS, 0.005, max(grey.shape) / 25, mask=self._free(people))
        self._corners = np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
        self._speed = np.eye(3)

    def _has_stopped(self, step: np.ndarray, time: float) -> bool:
        since, warp = self._resting[0], step @ self._resting[1]
        shifts = np.linalg.norm(cv2.perspectiveTransform(self._corners[None], warp)[0] - self._corners, axis=1)
        self._resting = (since, warp) if np.median(shifts) < _STILL else (time, np.eye(3))
        self.moved = time - self._resting[0] < _REST
        return not self.moved

    def _unchanged(self, grey: np.ndarray) -> bool:
        """A cheap test for a tripod: most corners still have the very pixels that they had in the key frame."""
        x, y = self._corners.astype(int).T
        same = cv2.blur(cv2.absdiff(grey, self._key), (3, 3))[y, x] <= 2
        return len(same) >= _ENOUGH and bool(same.mean() > 0.5)

    def _measure(self, grey: np.ndarray, people: list[np.ndarray]) -> tuple[np.ndarray, float]:
        """The homography from the key frame, and the share of its corners that agree."""
        if len(self._corners) < _ENOUGH:
            return self._from_key, 0
        guess = cv2.perspectiveTransform(self._corners[None], self._speed @ self._from_key)[0]
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            self._key, grey, self._corners, guess, winSize=(11, 11), maxLevel=3, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        x, y = found.clip(0, np.array(grey.shape[::-1]) - 1).astype(int).T
        usable = (status.ravel() == 1) & (self._free(people)[y, x] > 0)
        start, stop = self._corners[usable], found[usable]
        if len(start) < _ENOUGH:
            return self._from_key, 0
        warp, agree = cv2.findHomography(start, stop, cv2.RANSAC, _OUTLIER, maxIters=200)
        agreeing = 0 if warp is None else int(agree.sum())
        unmoved = int((np.linalg.norm(stop - start, axis=1) < _STILL).sum())
        if not self.moved and unmoved >= 0.5 * agreeing:
            return self._from_key, unmoved / len(self._corners)
        if agreeing < max(_ENOUGH, 0.3 * len(start)):
            return self._from_key, 0
        self.moved = True
        self._speed = warp @ np.linalg.inv(self._from_key)
        return warp, agreeing / len(self._corners)
