"""Estimates a clip's camera: `calibrate` before anyone is lifted, and `orient` after."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mocap_app.camera.gravity import UpEstimate, scene_up, upright_rotations
from mocap_app.camera.model import Camera, Intrinsics
from mocap_app.camera.motion import focal_from_rotation, has_moved
from mocap_app.camera.vanishing_points import LineFit, fit_lines
from mocap_app.kinematics.rotations import unit
from mocap_app.observations import Observations, Track
from mocap_app.settings import PHONE_FOCAL, Settings, focal_pixels

_SAMPLE_SECONDS, _PERIOD_SECONDS = 2.6, 10
"""For a first guess at up, people are lifted for that long in every period."""
_MAX_UP_ERROR = np.radians(4)
_MAX_ZOOM_ERROR = 0.05


def calibrate(
    seen: Observations,
    times: np.ndarray,
    settings: Settings,
    estimate_up: Callable[[dict[int, Track], Camera], Sequence[UpEstimate]],
) -> Camera:
    """The intrinsics, whether the camera moved, and the scene's up. `estimate_up` lifts a sample of the people."""
    clip, stated = seen.clip, settings.focal or seen.clip.focal
    focal = focal_pixels(stated or PHONE_FOCAL, clip.width, clip.height)
    intrinsics = Intrinsics(clip.width, clip.height, focal, settings.mirrored)
    moving = [np.full(shot.stop - shot.start, has_moved(seen.background[shot], intrinsics)) for shot in seen.shots]
    if not stated and (found_focal := focal_from_rotation(seen.background, times, intrinsics)):
        intrinsics = replace(intrinsics, focal=found_focal)
    camera = replace(Camera.still(intrinsics, len(times)), moving=np.concatenate(moving))
    up = np.zeros((len(times), 3))
    fits: list[LineFit] = []
    for shot in seen.shots:
        lines = seen.lines[slice(*np.searchsorted(seen.lines[:, 0], [shot.start, shot.stop]))]
        samples = {number: _sample(track.within(shot), times) for number, track in seen.tracks.items()}
        if len(lines) and (estimates := estimate_up(samples, camera)):
            guess = upright_rotations(camera[shot], seen.background[shot], times[shot], estimates)
            found = fit_frames(lines, intrinsics, bool(stated), shot.start, guess)
            up[shot] = scene_up(found, times[shot], guess, camera[shot].moved)
            fits += found.values()
    zoom = 1 if stated else scene_zoom(fits)
    return replace(camera, intrinsics=replace(intrinsics, focal=zoom * intrinsics.focal), scene_up=up)


def orient(camera: Camera, seen: Observations, times: np.ndarray, estimates: Sequence[Sequence[UpEstimate]]) -> Camera:
    """The camera with its rotations, given the estimates of everyone in each shot."""
    rotations = [
        upright_rotations(camera[shot], seen.background[shot], times[shot], own)
        for shot, own in zip(seen.shots, estimates, strict=True)
    ]
    return replace(camera, rotations=np.concatenate(rotations))


def fit_frames(
    lines: np.ndarray, intrinsics: Intrinsics, focal_known: bool, start: int, rotations: np.ndarray
) -> dict[int, LineFit]:
    """By frame of a shot, given its first frame and its rotations (N, 3, 3) to a world that is roughly level."""
    frames, firsts = np.unique(lines[:, 0].astype(int) - start, return_index=True)
    fits = {}
    for frame, own in zip(frames.tolist(), np.split(lines[:, 1:].astype(float), firsts[1:]), strict=True):
        # Rounded, so that the cache answers although the guess at up has changed a little.
        fit = _cached_fit(own.tobytes(), intrinsics, tuple((2 * rotations[frame, 1]).round(1)), focal_known)
        if fit and fit.up_error < _MAX_UP_ERROR:
            fits[frame] = fit
    return fits


def scene_zoom(fits: Iterable[LineFit]) -> float:
    """The focal length over the one that the lines were fitted with, or 1 if they do not show it."""
    zooms = [fit.zoom for fit in fits if fit.zoom_error < _MAX_ZOOM_ERROR]
    return float(np.exp(np.median(zooms))) if zooms else 1.0


@lru_cache(maxsize=4096)
def _cached_fit(lines: bytes, intrinsics: Intrinsics, up: tuple[float, ...], focal_known: bool) -> LineFit | None:
    return fit_lines(np.frombuffer(lines).reshape(-1, 4), intrinsics, unit(np.array(up)), 0.1 if focal_known else 0.25)


def _sample(track: Track, times: np.ndarray) -> Track:
    return track[(times[track.frames] - times[track.frames[:1]]) % _PERIOD_SECONDS < _SAMPLE_SECONDS]
