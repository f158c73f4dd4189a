"""The stages in order. The window, the command line and the Python API all come through here.

Stages are imported when they are first needed, so that a bad input or output is refused at once.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mocap_app import outputs, registry, runtime
from mocap_app.edits import Edit, Hide, Trim
from mocap_app.errors import MocapError, NobodyFound
from mocap_app.formats import keypoint_files, project
from mocap_app.formats.options import ExportOptions
from mocap_app.observations import Observations
from mocap_app.progress import Progress, silent
from mocap_app.settings import Settings
from mocap_app.take import Refinement, Take
from mocap_app.validation import check_settings
from mocap_app.video import Video


def settings_for(source: Path, **choices: Any) -> Settings:
    """The user's choices, over a project's own settings or else the defaults."""
    _check_names(choices, Settings, "setting")
    choices |= {name: str(choices[name]) for name in choices.keys() & {"person", "model"}}
    if "model" in choices and choices["model"] not in registry.lifters() and Path(choices["model"]).is_file():
        choices["model"] = str(Path(choices["model"]).absolute())  # A project is opened from other folders too.
    if not project.is_project(source):
        return Settings(**choices)
    # The device that made a project may not be on this machine.
    choices.setdefault("device", Settings.device)
    take = project.load(source)
    settings = replace(take.settings, **choices)
    if settings.height and "height" not in choices and take.people:
        # Choosing another person must not give them the height that was stated for the first.
        heights = {person.number: person.height for person in take.people}
        if (measured := settings.measured([*heights])) != take.settings.measured([*heights]):
            return replace(settings, height=heights[measured])
    return settings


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
        return _reconstruct(_read_keypoints(source, settings, progress, video, size), settings, (), progress)
    if video or size:
        raise MocapError(f"{source}: is footage itself; a video or a size goes only with keypoints or a project")
    return _from_footage(source, settings, (), progress, partial)


def revise(
    take: Take, settings: Settings, edits: Iterable[Edit], progress: Progress = silent, look: bool = True
) -> Take:
    """The same detections with other settings and edits. APP looks again only at the poses that changed.

    Without `look` it does not, which is quick and leaves `take.refinement.behind` set until the next call with it.
    """
    check_settings(settings)
    observations = (project.recheck(take) if look else take).observations
    return _reconstruct(observations, settings, tuple(edits), progress, take.refinement, look)


def add_person(take: Take, frame: int, box: Sequence[float], progress: Progress = silent) -> Take:
    """Follow someone who was missed, from a box (left, top, right, bottom) round them in one frame."""
    from mocap_app.detect.tracking import follow_box

    with Video(_footage(take), progress) as video:
        detector = registry.detector(take.settings.detector, take.settings.device, progress)
        found = follow_box(video, detector, take.observations, frame, box, progress)
    # The newcomer must not inherit a number that an edit has given out.
    tracks, newcomer = dict(found.tracks), max(found.tracks)
    given = [getattr(edit, name, 0) for edit in take.edits for name in ("person", "other")]
    tracks[max([newcomer - 1, *given]) + 1] = tracks.pop(newcomer)
    return _reconstruct(replace(found, tracks=tracks), take.settings, take.edits, progress, take.refinement)


def export(take: Take, path: Path, options: ExportOptions, progress: Progress = silent) -> list[Path]:
    """Write the format that the name's suffix stands for. Gives every file written."""
    return outputs.write(take, [path], options, progress)


def _check_names(choices: dict[str, Any], holder: type[Settings | ExportOptions], kind: str) -> None:
    names = [field.name for field in fields(holder)]
    if unknown := choices.keys() - names:
        raise MocapError(f"there is no {kind} called {min(unknown)}; there are {', '.join(names)}")


def _footage(take: Take) -> Path:
    """The video to detect in again."""
    clip = project.recheck(take).clip
    if isinstance(clip, project.SavedClip) and not clip.path.exists():
        raise MocapError(f"{clip.last_seen}: the video is missing or was replaced, and detecting again needs it")
    return clip.path


def _reconstruct(
    observations: Observations,
    settings: Settings,
    edits: tuple[Edit, ...],
    progress: Progress,
    kept: Refinement | None = None,
    look: bool = True,
) -> Take:
    from mocap_app.reconstruct import reconstruct

    return reconstruct(observations, settings, edits, progress, kept, look)


def _from_footage(
    source: Path,
    settings: Settings,
    edits: tuple[Edit, ...],
    progress: Progress,
    partial: Callable[[Take], None] | None = None,
) -> Take:
    def tied(found: Observations) -> Observations:
        # Decoding may have come upon damage.
        return replace(found, clip=replace(clip, notes=video.clip.notes))

    def report(so_far: Observations) -> None:
        if partial and so_far.tracks:
            partial(_reconstruct(tied(so_far), settings, edits, silent, look=False))

    with Video(source, progress) as video:
        from mocap_app.detect.blazepose import FaceFinder
        from mocap_app.detect.checkpoints import Checkpoint
        from mocap_app.detect.tracking import observe

        clip = project.fingerprinted(video.clip)
        # The detectors come first, so that they are made ready on another core while the rest is imported.
        detector = registry.detector(settings.detector, settings.device, progress)
        FaceFinder(settings.device, progress)
        # Weights that cannot be used should stop the job before the long part.
        lifter = registry.lifter(settings.model, settings.device)
        from mocap_app.reconstruct import reconstruct
        from mocap_app.refine import spool_for

        checkpoint = Checkpoint(video, detector, settings)
        with closing(spool_for(clip, settings, lifter, detector)) as spool:
            found = tied(observe(video, detector, settings, progress, report if partial else None, checkpoint, spool))
            runtime.release_memory()
            take = reconstruct(found, settings, edits, progress, spool=spool) if found.tracks else None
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
        number: track[(span.start <= track.frames) & (track.frames < span.stop)]
        for number, track in observations.tracks.items()
        if settings.person in ("all", "main" if number == 1 else None, str(number))
    }
    if tracks := {number: track for number, track in tracks.items() if len(track.frames)}:
        return replace(observations, tracks=tracks)
    raise _nobody(source, settings)


def _from_project(take: Take, settings: Settings, progress: Progress) -> Take:
    """Detects again only for another detector. Another person or stretch becomes an edit, so nothing is lost."""
    saved, edits = take.settings, take.edits
    if replace(settings, device=saved.device) == saved and not take.behind:
        return take
    check_settings(settings)
    if settings.detector != saved.detector:
        return _from_footage(_footage(take), settings, edits, progress)
    if (settings.start, settings.end) != (saved.start, saved.end):
        span = take.clip.between(settings.start, settings.end)
        edits += (Trim(span.start, span.stop),)
    if settings.person != saved.person:
        numbers = [person.number for person in take.people]
        wanted = {"all": numbers, "main": numbers[:1]}.get(settings.person) or [
            number for number in numbers if str(number) == settings.person
        ]
        edits += tuple(Hide(number, number not in wanted) for number in numbers)
    take = _reconstruct(take.observations, settings, edits, progress, take.refinement)
    if all(person.hidden for person in take.people):
        raise _nobody(take.clip.path, settings)
    return take


def _nobody(source: Path, settings: Settings) -> NobodyFound:
    whom = f"no person {settings.person}" if settings.person.isdecimal() else "nobody"
    where = "between that start and end" if settings.start or settings.end else "in it"
    return NobodyFound(f"{source}: {whom} was found {where}")
