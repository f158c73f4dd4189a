"""`mocap run`: makes a batch of the user's words, and reports on it."""

import os
import sys
from contextlib import closing
from dataclasses import fields
from pathlib import Path
from typing import Any

from mocap_app import batch, registry
from mocap_app.errors import MocapError
from mocap_app.formats.options import ExportOptions
from mocap_app.pipeline import outputs
from mocap_app.system.terminal import ProgressBar, say


def run(
    clips: list[Path],
    out: list[Path],
    out_dir: Path | None,
    format: list[str],
    again: bool,
    scheduler: str | None,
    **choices: Any,
) -> int:
    """Gives the exit status. `choices` are the settings and export options that the user gave."""
    for line in registry.broken():
        say(line)
    given = {field.name: choices.pop(field.name) for field in fields(ExportOptions) if field.name in choices}
    options = ExportOptions(**given)
    if out and (out_dir or format):
        raise MocapError("give either -o, or --out-dir with --format, not both")
    if out and len(clips) > 1:
        raise MocapError("-o takes one clip; for several, give --out-dir and --format")
    if out:
        jobs = [batch.plan_one(clips[0], out, options, **choices)]
    elif out_dir and format:
        jobs = batch.plan(clips, out_dir, format, options, again, **choices)
    else:
        raise MocapError("say where the result goes: -o OUT.bvh, or --out-dir DIR --format bvh")
    obeyed = {name for exporter in outputs.exporters_for(jobs[0].outputs).values() for name in exporter.options}
    for name in sorted(given.keys() - obeyed):
        say(f"--{name.replace('_', '-')} has no effect on the formats that were asked for")

    failures = 0
    with ProgressBar() as bar, closing(batch.run_all(jobs, bar, scheduler)) as results:
        for result in results:
            bar.close()
            _report(result)
            failures += result.error is not None
    if failures and len(jobs) > 1:
        say(f"{failures} of {len(jobs)} clips failed")
    return 1 if failures else 0


def _report(result: batch.Result) -> None:
    if result.error:
        say(result.error)
    for note in ["already done; give --again to repeat it"] if result.skipped else result.notes:
        say(f"{result.source}: {note}")
    sys.stdout.buffer.writelines(os.fsencode(path) + b"\n" for path in result.written)
    sys.stdout.flush()
