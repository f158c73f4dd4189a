"""What `mocap ablate` does: runs of equal length, each with one part left out, measured on held-out renders."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mocap_app import registry, runtime
from mocap_app.lift import architectures
from mocap_app.lift.lifter import NetworkLifter
from mocap_app.progress import Progress
from mocap_app.system import overwriting
from mocap_app.system.files import atomic, writing
from mocap_app.train import options
from mocap_app.train.commands import measure
from mocap_app.train.loop import Schedule
from mocap_app.train.progress_bar import say_above_bar
from mocap_app.train.runs import Run, check_writable
from mocap_app.train.tables import table

# A row's title, and the end of its folder's name with its settings.
MOTT_PARTS: dict[str, tuple[str, dict[str, Any]]] = {
    "MOTT": ("", {}),
    "without STE": ("-no-ste", {"ste_layers": 0}),
    "without HTT": ("-no-htt", {"htt_layers": 0}),
    "without JTTT": ("-no-jttt", {"jttt_layers": 0}),
}
APP_PARTS: dict[str, tuple[str, dict[str, Any]]] = {
    "APP": ("", {}),
    "without MHCA": ("-no-mhca", {"cross_attention": False}),
    "without weights": ("-no-weights", {"weights": False}),
    "without pose-aware offsets": ("-no-pose-aware", {"pose_aware": False}),
    "without convolution": ("-no-convolution", {"convolution": False}),
    "on blank maps (control)": ("-blank", {"blank": True}),
}
HOSTS = {"MOTT": "mott", "Transformer": "transformer", "MixSTE": "mixste"}

_Rows = Iterator[tuple[str, Path]]
"""Each row's title and weights. A model is trained when its row is asked for."""


def ablate(arguments: Namespace, progress: Progress) -> str:
    """Gives a table for each group, and keeps each in the folder as soon as it is whole."""
    study = _Study(arguments, progress)
    groups = {
        "mott": ("Parts of MOTT", study.mott),
        "app": ("Parts of APP", study.app),
        "hosts": ("Plug and play", study.hosts),
    }
    tables = []
    for group in dict.fromkeys(arguments.group or groups):
        title, rows = groups[group]
        overwriting.check(path := arguments.out / f"{group}.md", "ablate")
        tables.append(table(title, {name: study.figures(weights) for name, weights in rows()}))
        with writing(path), atomic(path) as draft:
            draft.write_text(tables[-1] + "\n", encoding="utf-8")
        overwriting.note(path, "ablate")
    return "\n\n".join(tables)


class _Study:
    def __init__(self, arguments: Namespace, progress: Progress) -> None:
        self._arguments, self._progress = arguments, progress
        self._device = runtime.choose_device(arguments.device)
        check_writable(arguments.out)
        options.check_detector(arguments.detector)
        self._source = options.bvh_source(arguments, self._device, progress)
        self._given_host = options.host(arguments.host, self._device) if arguments.host else None

    def mott(self) -> _Rows:
        for title, (ending, changes) in MOTT_PARTS.items():
            yield title, self._trained(f"mott{ending}", "mott", changes)

    def app(self) -> _Rows:
        host = self._given_host or self._host("mott")
        yield "Host alone", host.path
        for title, (ending, changes) in APP_PARTS.items():
            yield title, self._trained(f"{'host' if self._given_host else 'mott'}-app{ending}", "app", changes, host)

    def hosts(self) -> _Rows:
        installed, broken = architectures.load_all()
        for line in broken:
            say_above_bar(line)
        for title, name in HOSTS.items():
            if name not in installed:
                say_above_bar(f"{title} is left out: install plugins/{name} to have it")
                continue
            host = self._host(name)
            yield title, host.path
            yield f"{title} with APP", self._trained(f"{name}-app", "app", {}, host)

    def figures(self, path: Path) -> dict[str, float]:
        return measure(registry.model(str(path), self._device), self._source.validation, self._device)

    def _host(self, name: str) -> NetworkLifter:
        return options.host(str(self._trained(name, name, {})), self._device)

    def _trained(self, folder: str, name: str, changes: dict[str, Any], host: NetworkLifter | None = None) -> Path:
        given = self._arguments
        config = replace(architectures.architecture(name).PRESETS["small" if name == "mott" else "default"], **changes)
        schedule = Schedule((host and given.app_steps) or given.steps, given.batch, given.rate, given.seed)
        run = Run(name, config, schedule, given.out / folder, host, given.detector)
        if not run.finished(self._source):
            run.train(self._source, self._device, lambda stage, *count: self._progress(f"{folder} · {stage}", *count))
        return run.path
