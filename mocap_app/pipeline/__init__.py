"""The stages in order. The window, the command line and the Python API all come through here.

Stages are imported when they are first needed, so that a bad input or output is refused at once.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import fields, replace
from importlib import import_module
from math import inf
from pathlib import Path
from typing import Any

from mocap_app import registry
from mocap_app.correct.splice import splice
from mocap_app.edits import Edit, Hide, Trim, unused_number
from mocap_app.errors import MocapError, NobodyFound
from mocap_app.formats import keypoint_files, project
from mocap_app.formats.export import export as run_exporters
from mocap_app.formats.options import ExportOptions
from mocap_app.observations import Observations
from mocap_app.pipeline import outputs
from mocap_app.pipeline.validation import check_settings
from mocap_app.progress import Progress, silent
from mocap_app.settings import Settings
from mocap_app.system.machine import release_memory
from mocap_app.take import Take
from mocap_app.video import Video

_OVERLAP_SECONDS = 0.5
"""How far a second capture reads past each end of its range, to tell who is who."""


def settings_for(source: Path, **choices: Any) -> Settings:
    """The user's choices, over a project's own settings or else the defaults."""
    _check_names(choices, Settings, "setting")
    choices |= {name: str(choices[name]) for name in choices.keys() & {"person", "model"}}
    if "model" in choices and choices["model"] not in registry.models() and Path(choices["model"]).is_file():
        choices["model"] = str(Path(choices["model"]).absolute())  # A project is opened from other folders too.
    if not project.is_project(source):
        return Settings(**choices)
    # The device that made a project may not be on this machine.
    choices.setdefault("device", Settings.device)
    take = project.load(source)
    settings = take.settings.tied(take.numbers)
    if "height" in choices:
        choices.setdefault("height_of", None)
    return replace(settings, **choices).tied(take.numbers)


def options_for(**choices: Any) -> ExportOptions:
    _check_names(choices, ExportOptions, "export option")
    return ExportOptions(**choices)


def capture(
    source: Path,
    settings: Settings,
    progress: Progress = silent,
    partial: Callable[[Take], None] | None = None,
    *,
    video: Path | None = None,
    size: tuple[int, int] | None = None,
) -> Take:
    """The motion in a video, a folder of images, a photo, a project or a file of keypoints.

    `partial` is given the motion so far while a video is read. `video` is the footage of a keypoint file, or of a
    project that has lost it; `size` is the picture's width and height, for keypoints without footage.
    """
    if project.is_project(source):
        take = project.load(source)
        return _from_project(project.relink(take, video) if video else take, settings, progress)
    check_settings(settings)
    if keypoint_files.is_keypoint_file(source):
        return _stages().reconstruct(_read_keypoints(source, settings, progress, video, size), settings, (), progress)
    if video or size:
        raise MocapError(f"{source}: is footage itself; a video or a size goes only with keypoints or a project")
    return _from_footage(source, settings, progress, partial)


def recapture(
    take: Take, settings: Settings, progress: Progress = silent, partial: Callable[[Take], None] | None = None
) -> Take:
    """Detect again from `settings.start` to `settings.end`. The rest stays, as do the edits and everyone's number.

    With the take's own settings, it finishes a capture that was stopped.
    """
    check_settings(settings)
    settings, before = _tied(settings, take), take.settings
    both = replace(
        settings,
        person="all" if before.person == "all" else settings.person,
        start=before.start and settings.start and min(before.start, settings.start),
        end=before.end and settings.end and max(before.end, settings.end),
    )
    search = replace(
        settings,
        person="all",
        start=settings.start and max(settings.start - _OVERLAP_SECONDS, both.start or 0),
        end=settings.end and min(settings.end + _OVERLAP_SECONDS, both.end or inf),
    )
    earlier = replace(take, settings=both)
    return _from_footage(
        _footage(take), search, progress, partial, earlier, lambda found: splice(take, found, settings)
    )


def revise(
    take: Take, settings: Settings, edits: Iterable[Edit], progress: Progress = silent, refine: bool = True
) -> Take:
    """The same detections with other settings and edits. APP refines again only the poses that changed.

    Without `refine` it does not, which is quick and leaves `take.refinement.behind` set until the next call with it.
    """
    check_settings(settings)
    observations = (project.recheck(take) if refine else take).observations
    return _stages().reconstruct(observations, _tied(settings, take), tuple(edits), progress, take.refinement, refine)


def add_person(take: Take, frame: int, box: Sequence[float], progress: Progress = silent) -> Take:
    """Follow someone who was missed, from a box (left, top, right, bottom) round them in one frame."""
    from mocap_app.detect.tracking import follow_box

    with Video(_footage(take), progress) as video:
        detector = registry.detector(take.settings.detector, take.settings.device, progress)
        found = follow_box(video, detector, take.observations, frame, box, progress)
    # The newcomer must not inherit a number that an edit has given out.
    known = take.observations.tracks
    tracks = known | {unused_number(known, take.edits): found.tracks[max(found.tracks)]}
    return _stages().reconstruct(replace(found, tracks=tracks), take.settings, take.edits, progress, take.refinement)


def export(take: Take, path: Path, options: ExportOptions, progress: Progress = silent) -> list[Path]:
    """Write the format that the name's suffix stands for. Gives every file written."""
    return run_exporters(take, outputs.exporters_for([path]), options, progress)


def _check_names(choices: dict[str, Any], holder: type[Settings | ExportOptions], kind: str) -> None:
    names = [field.name for field in fields(holder)]
    if unknown := choices.keys() - names:
        raise MocapError(f"there is no {kind} called {min(unknown)}; there are {', '.join(names)}")


def _tied(settings: Settings, take: Take) -> Settings:
    """A height stays with the person who has it in the take. A new one is about the people who are there now."""
    if settings.height == take.settings.height and not settings.height_of:
        settings = replace(settings, height_of=take.settings.tied(take.numbers).height_of)
    return settings.tied(take.numbers)


def _footage(take: Take) -> Path:
    """The video to detect in again."""
    clip = project.recheck(take).clip
    if isinstance(clip, project.SavedClip) and not clip.path.exists():
        raise MocapError(f"{clip.last_seen}: the video is missing or was replaced, and detecting again needs it")
    return clip.path


def _stages() -> Any:
    return import_module("mocap_app.pipeline.stages")


def _from_footage(
    source: Path,
    settings: Settings,
    progress: Progress,
    partial: Callable[[Take], None] | None = None,
    earlier: Take | None = None,
    join: Callable[[Observations], Observations] = lambda found: found,
) -> Take:
    """Detects by `settings`. An `earlier` take gives the result its settings and edits, and `join` its detections."""
    final, edits, stored = (earlier.settings, earlier.edits, earlier.refinement) if earlier else (settings, (), None)

    def complete(found: Observations) -> Observations:
        # Decoding may have come upon damage.
        return join(replace(found, clip=replace(clip, notes=video.clip.notes)))

    def report(so_far: Observations) -> None:
        if partial and so_far.tracks:
            partial(_stages().reconstruct(complete(so_far), final, edits, silent, stored, refine=False))

    with Video(source, progress) as video:
        from mocap_app.detect.finder import load_finder

        clip = project.fingerprinted(video.clip)
        if earlier and len(clip.times) != len(earlier.times):
            raise MocapError(f"{source}: has {len(clip.times)} frames now, but the take has {len(earlier.times)}")
        # The detectors come first, so that they are made ready on another core while the rest is imported.
        detector = registry.detector(settings.detector, settings.device, progress)
        finder = load_finder(settings.device, progress)
        from mocap_app.detect.tracking import observe
        from mocap_app.detect.tracking.checkpoints import Checkpoint

        stages, checkpoint = _stages(), Checkpoint(video, detector, settings)
        # This also loads the model, so that weights which cannot be used stop the job before the long part.
        with closing(stages.feature_cache(clip, settings, detector)) as cache:
            found = observe(video, detector, settings, progress, report if partial else None, checkpoint, cache, finder)
            release_memory()
            take = found.tracks and stages.reconstruct(complete(found), final, edits, progress, stored, cache=cache)
    checkpoint.remove()
    if not take:
        raise _nobody(source, settings)
    return take


def _read_keypoints(
    source: Path, settings: Settings, progress: Progress, video: Path | None, size: tuple[int, int] | None
) -> Observations:
    clip = None
    if video:
        with Video(video, progress) as footage:
            clip = project.fingerprinted(footage.clip)
    observations = keypoint_files.read(source, clip, settings.capture_fps, size)
    span = observations.clip.between(settings.start, settings.end)
    tracks = {
        number: track.within(span)
        for number, track in observations.tracks.items()
        if settings.person in ("all", "main" if number == 1 else None, str(number))
    }
    if tracks := {number: track for number, track in tracks.items() if len(track.frames)}:
        return replace(observations, tracks=tracks)
    raise _nobody(source, settings)


def _from_project(take: Take, settings: Settings, progress: Progress) -> Take:
    """Detects again only for another detector. Another person or range becomes an edit, so nothing is lost."""
    saved, settings, edits = _tied(take.settings, take), _tied(settings, take), take.edits
    if replace(settings, device=saved.device) == saved and not take.behind:
        return take
    check_settings(settings)
    if settings.detector != saved.detector:
        take = recapture(take, settings, progress)
    if (settings.start, settings.end) != (saved.start, saved.end):
        span = take.clip.between(settings.start, settings.end)
        trim = next((edit for edit in reversed(edits) if isinstance(edit, Trim)), Trim(span.start, span.stop))
        start = trim.start if settings.start == saved.start else span.start
        edits += (Trim(start, trim.stop if settings.end == saved.end else span.stop),)
    if settings.person != saved.person:
        numbers = take.numbers
        wanted = {"all": numbers, "main": numbers[:1]}.get(settings.person) or [
            number for number in numbers if str(number) == settings.person
        ]
        edits += tuple(Hide(number, number not in wanted) for number in numbers)
    if settings.detector == saved.detector or (settings, edits) != (take.settings, take.edits):
        take = _stages().reconstruct(take.observations, settings, edits, progress, take.refinement)
    if all(person.hidden for person in take.people):
        raise _nobody(take.clip.path, settings)
    return take


def _nobody(source: Path, settings: Settings) -> NobodyFound:
    whom = f"no person {settings.person}" if settings.person.isdecimal() else "nobody"
    where = "between that start and end" if settings.start or settings.end else "in it"
    return NobodyFound(f"{source}: {whom} was found {where}")
