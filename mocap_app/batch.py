"""`mocap run`: checks everything that can be checked, then captures and exports one clip after another."""

import os
import sys
import traceback
from dataclasses import fields
from pathlib import Path
from typing import Any

from mocap_app import outputs, pipeline, registry
from mocap_app.errors import MocapError
from mocap_app.formats.options import ExportOptions
from mocap_app.settings import Settings
from mocap_app.terminal import Interruption, ProgressBar, say
from mocap_app.validation import check_settings

_Job = tuple[Path, list[Path]]
"""A source and its outputs."""


def run(
    clips: list[Path],
    out: list[Path],
    out_dir: Path | None,
    format: list[str],
    video: Path | None,
    size: tuple[int, int] | None,
    **choices: Any,
) -> int:
    """Gives the exit status. `choices` are the settings and export options that the user gave."""
    for line in registry.broken():
        say(line)
    given = {field.name: choices.pop(field.name) for field in fields(ExportOptions) if field.name in choices}
    options = ExportOptions(**given)
    check_settings(Settings(**choices))
    if video and len(clips) > 1:
        raise MocapError("--video belongs to one input; run them one at a time")
    jobs = _plan(clips, out, out_dir, format)
    outputs.check_clashes(jobs, filter(None, (video, options.character)))
    if out_dir:
        outputs.make_folder(out_dir)
    for source, paths in jobs:
        outputs.check(source, paths, options)
    obeyed = {name for exporter in outputs.exporters_for(jobs[0][1]).values() for name in exporter.options}
    for name in sorted(given.keys() - obeyed):
        say(f"--{name.replace('_', '-')} has no effect on the formats that were asked for")

    failures = 0
    for count, (source, paths) in enumerate(jobs, 1):
        try:
            with ProgressBar(f"[{count}/{len(jobs)}] " if len(jobs) > 1 else "") as progress:
                settings = pipeline.settings_for(source, **choices)
                take = pipeline.capture(source, settings, progress, video=video, size=size)
                written = outputs.write(take, paths, options, progress)
        except Exception as error:
            Interruption.check()
            _report(source, error)
            failures += 1
            continue
        for note in take.notes:
            say(f"{source}: {note}")
        sys.stdout.buffer.writelines(os.fsencode(path) + b"\n" for path in written)
        sys.stdout.flush()
    if failures and len(jobs) > 1:
        say(f"{failures} of {len(jobs)} clips failed")
    return 1 if failures else 0


def _plan(clips: list[Path], out: list[Path], out_dir: Path | None, formats: list[str]) -> list[_Job]:
    if out and (out_dir or formats):
        raise MocapError("give either -o, or --out-dir with --format, not both")
    if out and len(clips) > 1:
        raise MocapError("-o takes one clip; for several, give --out-dir and --format")
    if out:
        return [(clips[0], out)]
    if not (out_dir and formats):
        raise MocapError("say where the result goes: -o OUT.bvh, or --out-dir DIR --format bvh")
    return [(clip, outputs.in_folder(clip, out_dir, formats)) for clip in dict.fromkeys(clips)]


def _report(source: Path, error: Exception) -> None:
    if isinstance(error, MocapError):
        say(str(error))
    elif isinstance(error, OSError):
        say(f"{error.filename or source}: {error.strerror or error}")
    else:
        traceback.print_exception(error)
        say(f"{source}: failed through a bug in the app or a plugin; please report the lines above")
