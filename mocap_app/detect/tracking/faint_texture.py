"""The motion of a background that has few corners, such as grass or a running track, between two pictures."""

import cv2
import numpy as np

CELL = 20
"""Pixels of the small grey picture. Each cell has one vote, so a sharp caption cannot outvote a faint field."""
_LEAST_TEXTURE = 2e-6
_INLIER_PX, _STILL_PX, _FAST_PX = 1.0, 0.5, 2.0


def grid_motion(
    before: np.ndarray, after: np.ndarray, mask: np.ndarray, guess: np.ndarray, least_share: float
) -> np.ndarray | None:
    """A homography by Lucas-Kanade flow at each cell's best point, or None if less than that share of cells agree."""
    texture = cv2.cornerMinEigenVal(before, 7) * (mask > 0)
    rows, columns = np.array(texture.shape) // CELL
    blocks = texture[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL).swapaxes(1, 2)
    cells = blocks.reshape(rows * columns, CELL * CELL)
    used = np.flatnonzero(cells.max(1) > _LEAST_TEXTURE)
    if len(used) < (least := max(10, least_share * len(cells))):
        return None
    cell, within = np.divmod(used, columns), np.divmod(cells[used].argmax(1), CELL)
    start = (np.array(cell) * CELL + within)[::-1].T.astype(np.float32, order="C")
    expected = cv2.perspectiveTransform(start[None], guess)[0]
    flags = cv2.OPTFLOW_USE_INITIAL_FLOW
    stop, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, start, expected.copy(), winSize=(21, 21), maxLevel=2, flags=flags, minEigThreshold=1e-6
    )
    moved, expected_move = (np.linalg.norm(each - start, axis=1) for each in (stop, expected))
    # What stays put while the camera turns is drawn on the picture.
    usable = (found.ravel() == 1) & ~((moved < _STILL_PX) & (expected_move > _FAST_PX))
    if usable.sum() < least:
        return None
    start, stop = start[usable], stop[usable]
    homography, inliers = cv2.findHomography(start, stop, cv2.RANSAC, _INLIER_PX, maxIters=100)
    if homography is not None and inliers.sum() > 0.7 * len(cells):
        return homography
    # Fewer points do not settle the perspective.
    similarity, inliers = cv2.estimateAffinePartial2D(start, stop, ransacReprojThreshold=1.5 * _INLIER_PX, maxIters=200)
    return None if similarity is None or inliers.sum() < least else np.vstack([similarity, [0, 0, 1]])


def shift(homography: np.ndarray, grey: np.ndarray) -> float:
    """How far it moves the middle of the picture, in pixels."""
    middle = np.array([[grey.shape[::-1]]]) / 2
    return float(np.linalg.norm(cv2.perspectiveTransform(middle, homography) - middle))
