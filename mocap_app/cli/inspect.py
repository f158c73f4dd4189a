"""`mocap inspect`: the panels' figures and numbers, without a window. Qt is loaded only if a picture is wanted."""

import os
import sys
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mocap_app import pipeline, registry
from mocap_app.errors import MocapError
from mocap_app.formats import keypoint_files, project
from mocap_app.inspection import saving
from mocap_app.inspection.options import FORMATS, PANELS, FigureOptions
from mocap_app.inspection.values import Inspection, Numbers
from mocap_app.lift.inputs import RATE
from mocap_app.pipeline import outputs
from mocap_app.pipeline.validation import check_settings
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.skeleton import JOINTS
from mocap_app.system import overwriting
from mocap_app.system.libraries import QT, require
from mocap_app.system.terminal import ProgressBar, say
from mocap_app.take import Person, Take
from mocap_app.video import Video

_MARGIN = 0.5
"""Seconds detected on each side beyond the lifter's window, in which the tracker settles."""

_Results = dict[str, tuple[Any, Numbers]]
"""By panel: what its figure shows, and its numbers."""


def run(
    source: Path,
    frame: int,
    out: list[Path],
    out_dir: Path | None,
    format: list[str],
    panel: list[str],
    person: int | None,
    video: Path | None,
    size: tuple[int, int] | None,
    **given: Any,
) -> None:
    """`given` are the fields of `FigureOptions` and the settings that the user gave."""
    options = FigureOptions(
        **{field.name: given.pop(field.name) for field in fields(FigureOptions) if field.name in given}
    )
    if options.joint and options.joint not in JOINTS:
        raise MocapError(f"there is no joint called {options.joint}; there are {', '.join(JOINTS)}")
    if out and not panel:
        panel = ["attention" if options.part or options.head is not None or options.scale_each else "sampling"]
    files = _plan(source, frame, out, out_dir, format, panel or list(PANELS))
    outputs.check_clashes([(source, list(files))], [video] if video else [])
    job = None if out else f"inspect {source.name}"
    for path in files:
        overwriting.check(path, job)
    if any(path.suffix.lower() != ".npz" for path in files):
        require(QT, "drawing a figure")

    with ProgressBar() as progress:
        settings = _limit_range(pipeline.settings_for(source, **given), source, frame, progress)
        take = pipeline.capture(source, settings, progress, video=video, size=size)
        _check_frame(source, frame, len(take.times))
        number = _choose_person(source, take, frame, person).number
        found, notes = _inspect(take, number, frame, options, set(files.values()), progress)
    if not found or set(panel) - found.keys():
        raise MocapError(f"{source}: {' '.join(notes)}")
    contents = {
        path: _content(name, *found[name], number, frame, options, path.suffix.lower())
        for path, name in files.items()
        if name in found
    }
    saving.write_all(contents, job)
    for note in notes:
        say(f"{source}: {note}")
    sys.stdout.buffer.writelines(os.fsencode(path) + b"\n" for path in contents)


def _plan(
    source: Path, frame: int, out: list[Path], out_dir: Path | None, formats: list[str], panels: list[str]
) -> dict[Path, str]:
    """The panel that each file is of."""
    if out and (out_dir or formats):
        raise MocapError("give either -o, or --out-dir and --format, not both")
    if out and len(set(panels)) > 1:
        raise MocapError("-o takes one panel; for several, give --out-dir")
    stem = source.resolve().name if source.is_dir() else source.stem
    files = dict.fromkeys(out, panels[0]) or {
        (out_dir or Path()) / f"{stem}.{frame}.{panel}.{suffix}": panel
        for panel in panels
        for suffix in formats or ("png", "npz")
    }
    if out_dir:
        outputs.make_folder(out_dir)
    for path in files:
        if path.suffix.lower()[1:] not in FORMATS:
            raise MocapError(f"{path}: the name must end in .png, .svg or .npz")
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise MocapError(f"{path}: cannot be written")
    return files


def _limit_range(settings: Settings, source: Path, frame: int, progress: Progress) -> Settings:
    """Footage is detected only as far round the frame as the lifter sees, unless the user has said how far."""
    if project.is_project(source) or keypoint_files.is_keypoint_file(source):
        return settings
    check_settings(settings)
    with Video(source, progress) as video:
        clip = video.clip
    _check_frame(source, frame, len(clip.times))
    reach = registry.model(settings.model, settings.device).lifter.window / 2 / RATE + _MARGIN
    reach *= (settings.capture_fps or clip.fps) / clip.fps
    now = float(clip.times[frame])
    start = max(now - reach, 0) if settings.start is None else settings.start
    return replace(settings, start=start, end=now + reach if settings.end is None else settings.end)


def _check_frame(source: Path, frame: int, count: int) -> None:
    if not 0 <= frame < count:
        raise MocapError(f"{source}: has no frame {frame}; its frames are 0 to {count - 1}")


def _choose_person(source: Path, take: Take, frame: int, number: int | None) -> Person:
    present = [person for person in take.people if frame in person.frames]
    if not present:
        raise MocapError(f"{source}: nobody was found in frame {frame}")
    for person in sorted(present, key=lambda person: person.hidden):
        if number in (None, person.number):
            return person
    numbers = ", ".join(str(person.number) for person in present)
    raise MocapError(f"{source}: person {number} is not in frame {frame}, which has {numbers}")


def _inspect(
    take: Take, person: int, frame: int, options: FigureOptions, panels: set[str], progress: Progress
) -> tuple[_Results, list[str]]:
    from mocap_app.inspection.compare import Comparator
    from mocap_app.inspection.inspector import Inspector

    found: _Results = {}
    notes: list[str] = []
    if panels - {"compare"}:
        with Inspector() as inspector:
            inspection = inspector.inspect(take, person, frame, progress)
        notes += inspection.notes
        if "sampling" in panels and (sampling := inspection.sampling):
            _check_count("APP", "layer", options.layers, len(sampling.learned))
            found["sampling"] = sampling, sampling.numbers()
        if "attention" in panels and inspection.attention:
            found["attention"] = _attention(inspection, options), inspection.attention_numbers()
    if "compare" in panels:
        comparisons, more = Comparator().compare(take, progress)
        notes += more
        if comparisons:
            found["compare"] = comparisons[person], comparisons[person].numbers()
    return found, list(dict.fromkeys(notes))


def _attention(inspection: Inspection, options: FigureOptions) -> Any:
    name = options.part or next(iter(inspection.attention))
    if not (part := inspection.attention.get(name)):
        raise MocapError(f"there are no attention maps of {name} here, only of {', '.join(inspection.attention)}")
    _check_count(part.title, "layer", options.layers, len(part.layers))
    _check_count(part.title, "head", () if options.head is None else (options.head,), len(part.layers[0]))
    return part


def _check_count(owner: str, thing: str, wanted: tuple[int, ...], count: int) -> None:
    for number in wanted:
        if not 1 <= number <= count:
            raise MocapError(f"this model's {owner} has no {thing} {number}; it has {count}, counted from 1")


def _content(
    panel: str, values: Any, numbers: Numbers, person: int, frame: int, options: FigureOptions, suffix: str
) -> bytes:
    if suffix == ".npz":
        return saving.npz(numbers, person, frame)
    from mocap_app.gui.panes.inspector.export import render

    return render(panel, values, frame, options, suffix)
