"""How the background moves through one shot, and what moves against it."""

from collections import deque

import cv2
import numpy as np

from mocap_app.detect.pictures import Picture
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.faint_texture import CELL, grid_motion, shift
from mocap_app.detect.tracking.masking import background_mask

_MAX_CORNERS, _MIN_CORNERS = 120, 10
_MIN_CELLS = 16
"""Corners in fewer cells of the picture than this may all be those of a caption."""


class Background:
    """Tracks corners from a reference frame by Lucas-Kanade optical flow, and fits a homography to them by RANSAC.

    Errors add up only when the reference frame is replaced.
    """

    def __init__(self, first: Picture, people: list[np.ndarray]) -> None:
        height, width = first.grey.shape
        self._scale = np.array([width / first.width, height / first.height])
        # OpenCV counts from the middle of the first pixel.
        self._shrink = np.array([[self._scale[0], 0, -0.5], [0, self._scale[1], -0.5], [0, 0, 1]])
        self._recent = deque([(first.time, first.grey, people, np.eye(3))])
        self._from_reference = np.eye(3)
        self._frame = first.index
        self.camera_moving = False
        """Whether the camera is moving, or was a moment ago."""
        self._resting = (first.time, np.eye(3))
        """Since when the camera has stayed within `still_px`, and how it has moved since."""
        self._set_reference(first.grey, people)

    def update(self, picture: Picture, people: list[np.ndarray]) -> np.ndarray:
        """Homographies (n, 3, 3) in the clip's pixels for each frame since the last picture, which share its move."""
        count, self._frame = picture.index - self._frame, picture.index
        grey, before = picture.grey, self._from_reference
        step = np.eye(3)
        inliers = 1.0
        if self.camera_moving or not self._unchanged(grey):
            self._from_reference, inliers = self._measure(grey, people)
            if self._from_reference is not before:
                step = self._from_reference @ np.linalg.inv(before)
        if (faint := self._by_faint_texture(grey, step, inliers)) is not None:
            step, inliers, self.camera_moving, self._resting = faint, 0, True, (picture.time, np.eye(3))
        if inliers < TRACKER.min_inlier_share or (self.camera_moving and self._has_stopped(step, picture.time)):
            self._set_reference(grey, people)
        self._recent.append((picture.time, grey, people, step))
        while len(self._recent) > 2 and picture.time - self._recent[1][0] >= TRACKER.foreground_window_s:
            self._recent.popleft()
        if (step == np.eye(3)).all():
            return np.tile(step, (count, 1, 1))
        step = np.linalg.inv(self._shrink) @ step @ self._shrink
        path = np.linspace(np.eye(3), step / step[2, 2], count + 1)
        steps = path[1:] @ np.linalg.inv(path[:-1])
        return steps / steps[:, 2:, 2:]

    def foreground(self) -> np.ndarray:
        """A small mask of what has lately moved against the background, other than the people given."""
        (_, then, people_then, _), *later = self._recent
        _, now, people_now, _ = self._recent[-1]
        warp = np.eye(3)
        for *_, step in later:
            warp = step @ warp
        mask = self._mask(people_then)
        if (warp != np.eye(3)).any():
            then = cv2.warpPerspective(then, warp, now.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            mask = cv2.warpPerspective(mask, warp, now.shape[::-1])
        changed = cv2.blur(cv2.absdiff(now, then), (3, 3)) > TRACKER.foreground_grey_levels
        return (changed & (mask & self._mask(people_now) == 255)).view(np.uint8)

    def _by_faint_texture(self, grey: np.ndarray, step: np.ndarray, inliers: float) -> np.ndarray | None:
        """The step from the last picture, if the camera moved and the corners may have missed that."""
        _, last, people, last_step = self._recent[-1]
        if self.camera_moving:  # A sudden halt may be the corners of a caption.
            doubtful = inliers < TRACKER.min_inlier_share or shift(step, grey) < shift(last_step, grey) / 4 - 0.5
        else:
            doubtful = self._cells < _MIN_CELLS
        least = TRACKER.faint_shares[self.camera_moving]
        found = grid_motion(last, grey, self._mask(people), last_step, least) if doubtful else None
        return found if found is not None and shift(found, grey) > 2 * TRACKER.still_px else None

    def _mask(self, people: list[np.ndarray]) -> np.ndarray:
        return background_mask(self._reference, people, self._scale)

    def _set_reference(self, grey: np.ndarray, people: list[np.ndarray]) -> None:
        self._reference, self._from_reference = grey, np.eye(3)
        corners = cv2.goodFeaturesToTrack(grey, _MAX_CORNERS, 0.005, max(grey.shape) / 25, mask=self._mask(people))
        self._corners = np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
        self._cells = len(np.unique(self._corners // CELL, axis=0))
        self._velocity = np.eye(3)

    def _has_stopped(self, step: np.ndarray, time: float) -> bool:
        since, warp = self._resting[0], step @ self._resting[1]
        shifts = np.linalg.norm(cv2.perspectiveTransform(self._corners[None], warp)[0] - self._corners, axis=1)
        self._resting = (since, warp) if np.median(shifts) < TRACKER.still_px else (time, np.eye(3))
        self.camera_moving = time - self._resting[0] < TRACKER.camera_rest_s
        return not self.camera_moving

    def _unchanged(self, grey: np.ndarray) -> bool:
        """A cheap test for a tripod: most corners still have the very pixels that they had in the reference frame."""
        x, y = self._corners.astype(int).T
        same = cv2.blur(cv2.absdiff(grey, self._reference), (3, 3))[y, x] <= 2
        return len(same) >= _MIN_CORNERS and bool(same.mean() > 0.5)

    def _measure(self, grey: np.ndarray, people: list[np.ndarray]) -> tuple[np.ndarray, float]:
        """The homography from the reference frame, and the share of its corners that are inliers."""
        if len(self._corners) < _MIN_CORNERS:
            return self._from_reference, 0
        guess = cv2.perspectiveTransform(self._corners[None], self._velocity @ self._from_reference)[0]
        flags = cv2.OPTFLOW_USE_INITIAL_FLOW
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            self._reference, grey, self._corners, guess, winSize=(11, 11), maxLevel=3, flags=flags
        )
        x, y = found.clip(0, np.array(grey.shape[::-1]) - 1).astype(int).T
        usable = (status.ravel() == 1) & (self._mask(people)[y, x] > 0)
        start, stop = self._corners[usable], found[usable]
        if len(start) < _MIN_CORNERS:
            return self._from_reference, 0
        warp, agree = cv2.findHomography(start, stop, cv2.RANSAC, TRACKER.ransac_px, maxIters=200)
        agreeing = 0 if warp is None else int(agree.sum())
        unmoved = int((np.linalg.norm(stop - start, axis=1) < TRACKER.still_px).sum())
        if not self.camera_moving and unmoved >= 0.5 * agreeing:
            return self._from_reference, unmoved / len(self._corners)
        if agreeing < max(_MIN_CORNERS, 0.3 * len(start)):
            return self._from_reference, 0
        self.camera_moving = True
        self._velocity = warp @ np.linalg.inv(self._from_reference)
        return warp, agreeing / len(self._corners)
