"""Random colours and patterns, as RGB floats from 0 to 1."""

import colorsys

import cv2
import numpy as np


def colour(rng: np.random.Generator) -> np.ndarray:
    """Dull and dark ones are the commonest, as they are in clothes and rooms."""
    return np.array(colorsys.hsv_to_rgb(rng.random(), rng.beta(0.6, 1.1), 0.04 + 0.92 * rng.beta(0.9, 1.0)), np.float32)


def clouds(rng: np.random.Generator, side: int, cells: tuple[int, int]) -> np.ndarray:
    """(side, side, 1) of smooth noise about 0, with that many blobs down and across."""
    coarse = rng.standard_normal(cells, np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)[..., None]


def pattern(rng: np.random.Generator, side: int, plain: float) -> np.ndarray:
    """(side, side, 3): of one colour with the chance `plain`, else stripes, checks, blotches or clutter."""
    base, other = colour(rng), colour(rng)
    picture = np.tile(base, (side, side, 1))
    period = int(rng.integers(6, side // 6))
    rows, columns = np.indices((side, side)) % period < period * rng.uniform(0.08, 0.5)
    match None if rng.random() < plain else rng.integers(6):
        case 0:
            picture[rows if rng.random() < 0.6 else columns] = other
        case 1:
            picture += (other - base) * (rows[..., None] / 2 + columns[..., None] / 2)
        case 2:
            picture += (other - base) * (clouds(rng, side, (side // period * 2,) * 2) > 0.4)
        case 3 | 4 | 5:
            _scatter(picture, rng)
    grain = sum(clouds(rng, side, (n, n)) * rng.uniform(0, 0.07) for n in (5, 24, side // 3))
    return np.clip(picture * (1 + grain), 0, 1)


def _scatter(picture: np.ndarray, rng: np.random.Generator) -> None:
    """Overlapping shapes of every size, whose statistics are close to those of photographs."""
    palette = [colour(rng) for _ in range(rng.integers(2, 9))]
    side = len(picture)
    for size in np.sort(side * 0.012 / rng.uniform(0.03, 1, rng.integers(20, 400)))[::-1]:
        paint = (palette[rng.integers(len(palette))] * rng.uniform(0.6, 1.3)).tolist()
        corner = rng.integers(side, size=2)
        far = (corner + size * rng.normal(0, 1.5, 2)).astype(int)
        match rng.integers(4):
            case 0:
                cv2.circle(picture, corner.tolist(), int(size), paint, -1)
            case 1:
                cv2.line(picture, corner.tolist(), (3 * far - 2 * corner).tolist(), paint, int(rng.integers(1, 4)))
            case _:
                cv2.rectangle(picture, corner.tolist(), far.tolist(), paint, -1)
