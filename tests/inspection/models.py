"""Untrained networks as weights files, so that these tests do not depend on what the shipped ones have learned."""

import shutil
from dataclasses import replace

import torch

from mocap_app.lift import weights
from mocap_app.refine.app import App
from mocap_app.registry import SHIPPED
from mocap_app.system.files import digest


def make_host(folder, name, preset="default", **changes):
    torch.manual_seed(0)
    kind = weights.architecture(name)
    weights.save(
        path := folder / f"{name}.safetensors", name, kind(kind.Config(**vars(kind.PRESETS[preset]) | changes))
    )
    return path


def make_app(folder, preset="default", host=None, **changes):
    """On the shipped SHIPPED["mott"], unless a host in that folder is given."""
    host = host or shutil.copyfile(SHIPPED["mott"], folder / SHIPPED["mott"].name)
    torch.manual_seed(0)
    app = App(replace(App.PRESETS[preset], **changes))
    if app.corrects:
        torch.nn.init.normal_(app.head[-2].weight, std=0.03)  # It would start with no correction at all.
    facts = {"host": host.name, "host_sha256": digest(host), "detector": "blazepose"}
    weights.save(path := folder / "own.safetensors", "app", app, **facts)
    return path
