"""What `mocap train` and `mocap evaluate` do."""

import json
import shutil
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mocap_app import registry, runtime
from mocap_app.errors import MocapError
from mocap_app.files import atomic
from mocap_app.lift import weights
from mocap_app.lift.app import App
from mocap_app.lift.lifter import NetworkLifter, WithApp
from mocap_app.progress import Progress
from mocap_app.train.app_training import figures, refined, train_app
from mocap_app.train.corpus import bvh_files
from mocap_app.train.dataset import Dataset
from mocap_app.train.error_model import ErrorModel
from mocap_app.train.examples import Synthetic, collate, rendered_shot
from mocap_app.train.lifter_training import train_lifter
from mocap_app.train.looks import rendered_looks
from mocap_app.train.loop import Schedule


def train(arguments: Namespace, progress: Progress) -> Path:
    """Gives the weights file."""
    device = runtime.choose_device(arguments.device)
    kind = weights.architecture(arguments.model)
    config = configure(kind, arguments.preset, arguments.set)
    files = bvh_files(arguments.data)
    if arguments.validation:
        held_out = bvh_files(arguments.validation)
    elif len(files) > 1:
        held_out = files[::20]
        files = sorted(set(files) - set(held_out))
    else:
        raise MocapError(f"{arguments.data}: one file is too few; add another, or name a folder with --validation")
    data, validation = (dataset(some, arguments, progress) for some in (files, held_out))
    schedule = Schedule(arguments.steps, arguments.batch, arguments.rate, arguments.seed)
    facts: dict[str, Any] = {"schedule": asdict(schedule), "data": data.folder.name, "renders": arguments.renders}

    path = arguments.out / f"{arguments.model}.safetensors"
    torch.manual_seed(arguments.seed)
    if kind is App:
        host = _host(arguments.host, device)
        training = data.looks(arguments.renders, host, config.run)
        held = validation.looks(arguments.validation_renders, host, config.run)
        model = App(replace(config, channels=training[1].channels, host_features=training[0].given.host.shape[-1]))
        facts |= {"host": f"host-{host.path.name}" if host.path.name == path.name else host.path.name}
        facts |= {"host_sha256": weights.digest(host.path), "detector": arguments.detector}
        train_app(model, training, held, schedule, json.dumps([asdict(config), facts]), arguments.out, device, progress)
        with atomic(arguments.out / str(facts["host"])) as draft:
            shutil.copyfile(host.path, draft)
    else:
        model = kind(config)
        source = Synthetic(data.corpus, data.bodies, ErrorModel(data.renders(arguments.renders), arguments.seed))
        clips, rng = validation.renders(arguments.validation_renders), np.random.default_rng(0)
        batch = collate([rendered_shot(clips, index, rng, model.window) for index in range(len(clips.eye))])
        recipe = json.dumps([arguments.model, asdict(config), facts])
        train_lifter(model, source, batch, schedule, recipe, arguments.out, device, progress)
    weights.save(path, arguments.model, model, **facts)
    return path


def evaluate(arguments: Namespace, progress: Progress) -> str:
    """Gives a table with a row for each model."""
    device = runtime.choose_device(arguments.device)
    data = dataset(bvh_files(arguments.data), arguments, progress)
    rows = {}
    for name in arguments.model or ("mott", "app"):
        lifter = registry.lifter(name, device)
        if isinstance(lifter, WithApp):
            looks, maps = data.looks(arguments.renders, lifter.host, lifter.run)
            rows[name] = figures(refined(weights.load(lifter.path).to(device), looks, maps, device), looks)
        else:
            looks = rendered_looks(data.renders(arguments.renders), lifter, 1, progress)
            rows[name] = figures(looks.host, looks)
    return table("model", rows)


def table(title: str, rows: dict[str, dict[str, float]]) -> str:
    """In Markdown."""
    columns = list(next(iter(rows.values())))
    lines = [[title, *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(f"{row[column]:.1f}" for column in columns)] for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _host(name: str, device: str) -> NetworkLifter:
    host = registry.lifter(name, device)
    if not isinstance(host, NetworkLifter):
        raise MocapError(f"{name}: APP's host must be the weights of a lifter without APP")
    return host


def dataset(files: list[Path], arguments: Namespace, progress: Progress) -> Dataset:
    return Dataset(files, arguments.bodies, arguments.seed, arguments.detector, progress)


def configure(kind: Any, preset: str, changes: list[str]) -> Any:
    """A network's preset, with changes such as `layers=2` or `convolution=false`."""
    if preset not in kind.PRESETS:
        raise MocapError(f"preset must be one of {', '.join(kind.PRESETS)}, not {preset!r}")
    config = kind.PRESETS[preset]
    for change in changes:
        name, _, text = change.partition("=")
        if name not in vars(config):
            raise MocapError(f"--set {change}: there is no such setting; there are {', '.join(vars(config))}")
        try:
            config = replace(config, **{name: _parse(text, getattr(config, name))})
        except (KeyError, ValueError) as error:
            raise MocapError(f"--set {change}: give a value like {getattr(config, name)}") from error
    try:
        with torch.device("meta"):
            kind(config)
    except (ValueError, RuntimeError, ZeroDivisionError) as error:
        raise MocapError(f"these settings make no network: {error}") from error
    return config


def _parse(text: str, like: Any) -> Any:
    if isinstance(like, bool):
        return {"true": True, "false": False}[text.lower()]
    return tuple(map(int, text.strip("()").split(","))) if isinstance(like, tuple) else type(like)(text)
