"""From what was detected to a Take: camera, correct, lift, refine, solve. They run again after every edit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from mocap_app import registry
from mocap_app.camera.calibration import calibrate, orient
from mocap_app.camera.gravity import UpEstimate
from mocap_app.camera.model import Camera
from mocap_app.correct.apply import correct
from mocap_app.correct.sides import repair_sides
from mocap_app.detect.protocol import Detector
from mocap_app.edits import Edit
from mocap_app.lift.segments import LiftedClip, lift_clip
from mocap_app.observations import Clip, Observations, Track
from mocap_app.progress import Progress, silent
from mocap_app.refine import corrections
from mocap_app.refine.feature_cache import FeatureCache
from mocap_app.refine.keyframes import image_frames
from mocap_app.settings import PHONE_FOCAL, Settings, focal_pixels
from mocap_app.skeleton import STATURE
from mocap_app.solve.people import solve
from mocap_app.solve.shown_floor import on_shown_floor
from mocap_app.take import Refinement, Take


def reconstruct(
    observations: Observations,
    settings: Settings,
    edits: tuple[Edit, ...] = (),
    progress: Progress = silent,
    stored: Refinement | None = None,
    refine: bool = True,
    cache: FeatureCache | None = None,
) -> Take:
    """`stored` holds the refiner's corrections from before. Without `refine` they must do, and no video is read."""
    lifted, notes = lift(observations, settings, edits, progress), tuple[str, ...]()
    if (refiner := registry.model(settings.model, settings.device).refiner) and lifted.segments:
        load = partial(registry.detector, settings.detector, settings.device, progress)
        detector = (lambda: cache.detector if cache else load()) if refine else None
        lifted, stored, notes = corrections.refine(lifted, refiner, settings, stored, detector, progress, cache)
    estimates = [[segment.up_estimate for segment in lifted.in_shot(shot)] for shot in observations.shots]
    lifted = replace(lifted, camera=orient(lifted.camera, observations, lifted.times, estimates))
    people, camera = solve(lifted, settings, edits, progress)
    take = on_shown_floor(Take(observations, settings, edits, lifted.times, camera, people, (), stored))
    return replace(take, notes=(*observations.clip.notes, *notes, *_notes(take)))


def lift(observations: Observations, settings: Settings, edits: tuple[Edit, ...], progress: Progress) -> LiftedClip:
    """The stages up to and including the lifter."""
    times = observations.clip.real_times(settings.capture_fps)
    lifter = registry.model(settings.model, settings.device).lifter
    # Before the edits, which were made on the repaired tracks and must have the last word.
    tracks = {number: repair_sides(track, times, observations.cuts) for number, track in observations.tracks.items()}
    detected = replace(observations, tracks=tracks)

    def estimate_up(sample: dict[int, Track], camera: Camera) -> list[UpEstimate]:
        return [
            each.up_estimate for each in lift_clip(replace(detected, tracks=sample), times, camera, lifter).segments
        ]

    camera = calibrate(detected, times, settings, estimate_up)  # Without the edits, or each would change every window.
    return lift_clip(correct(detected, edits), times, camera, lifter, progress)


def feature_cache(clip: Clip, settings: Settings, detector: Detector) -> FeatureCache:
    """One that keeps, during detection, the maps that the refiner will read: none if the model has no refiner."""
    refiner, wanted = registry.model(settings.model, settings.device).refiner, []
    if refiner and refiner.detector == settings.detector:
        times = clip.real_times(settings.capture_fps)
        wanted = image_frames(clip, times, slice(None), settings.stride, refiner.run).tolist()
    return FeatureCache(set(wanted), detector, settings.mirrored)


def _notes(take: Take) -> Iterator[str]:
    seen, settings = take.observations, take.settings
    if take.unfinished:
        yield take.unfinished_note
    if not settings.height:
        yield f"No height was given, so the main person is taken to be {STATURE} m tall."
    elif take.people and not take.measured:
        yield f"The person whose height was given has gone, so the main person is taken to be {STATURE} m tall."
    size, named = (seen.clip.width, seen.clip.height), settings.focal or seen.clip.focal
    if not named and take.camera.focal != focal_pixels(PHONE_FOCAL, *size):
        focal = take.camera.focal / focal_pixels(1, *size)
        source = "the scene and the camera's motion" if take.camera.moved else "the scene's straight lines"
        yield f"The file names no lens; {source} suggest {focal:.0f} mm."
    elif not named:
        yield f"The file names no lens, so it is taken to be a phone's usual {PHONE_FOCAL:g} mm."
    if take.camera.moved:
        yield "The camera moved, so the path may drift."
    doubtful = [doubt > 0.5 for person in take.people if not person.hidden for doubt in person.doubt.tolist()]
    if any(doubtful):
        yield f"{max(sum(doubtful) / len(doubtful), 0.01):.0%} of the frames are doubtful."
    if seen.cuts:
        yield f"The clip has {len(seen.cuts) + 1} shots, and each has a floor and an origin of its own."
