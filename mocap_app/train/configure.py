"""A network's settings, from a preset and the user's changes, tried out before any long work."""

from dataclasses import replace
from typing import Any

import torch

from mocap_app.errors import MocapError
from mocap_app.keypoints import KEYPOINTS
from mocap_app.lift.inputs import FRAME_CHANNELS, POINT_CHANNELS
from mocap_app.lift.lifter import LONGEST_WINDOW
from mocap_app.lift.protocol import BODY_CHANNELS, JOINT_CHANNELS
from mocap_app.refine.app import POSE_CHANNELS, App
from mocap_app.skeleton import JOINTS

_LARGEST_SETTING = 8192
_MOST_PARAMETERS = 500e6
_SHORTEST_WINDOW = 3
_DERIVED = ("channels", "host_features")
"""The settings of APP that its detector and host decide."""


def configure(kind: Any, preset: str, changes: list[str]) -> Any:
    """A network's preset, with changes such as `layers=2` or `convolution=false`."""
    if preset not in kind.PRESETS:
        raise MocapError(f"preset must be one of {', '.join(kind.PRESETS)}, not {preset!r}")
    config = kind.PRESETS[preset]
    settings = {name: value for name, value in vars(config).items() if kind is not App or name not in _DERIVED}
    for change in changes:
        name, _, text = change.partition("=")
        if name not in settings:
            raise MocapError(f"--set {change}: there is no such setting; there are {', '.join(settings)}")
        try:
            config = replace(config, **{name: _parse(text, settings[name])})
        except (KeyError, TypeError, ValueError) as error:
            bounds = "" if isinstance(settings[name], bool | str) else f", from 0 to {_LARGEST_SETTING}"
            raise MocapError(f"--set {change}: give a value like {settings[name]}{bounds}") from error
    try:
        with torch.device("meta"):
            if sum(parameter.numel() for parameter in kind(config).parameters()) > _MOST_PARAMETERS:
                raise ValueError(f"it would have over {_MOST_PARAMETERS / 1e6:g} million parameters")
        with torch.no_grad():
            (_try_app if kind is App else _try_lifter)(kind(config).eval())
    except Exception as error:  # A plugin's network can raise anything.
        why = str(error).partition("\n")[0]
        raise MocapError(f"these settings make no {kind.__name__} that works: {why}") from error
    return config


def _parse(text: str, like: Any) -> Any:
    if isinstance(like, bool):
        return {"true": True, "false": False}[text.lower()]
    if isinstance(like, tuple):
        return tuple(_parse(part, 0) for part in text.strip("(),").split(","))
    value = type(like)(text)
    if isinstance(value, int | float) and not 0 <= value <= _LARGEST_SETTING:
        raise ValueError(text)
    return value


def _try_lifter(model: Any) -> None:
    window, config = model.window, vars(model.config)
    if not _SHORTEST_WINDOW <= window <= LONGEST_WINDOW:
        raise ValueError(f"its window must be from {_SHORTEST_WINDOW} to {LONGEST_WINDOW} frames")
    # The app reads these two from the weights file, without building the network.
    if config.get("window") != window or (config.get("output") == "centre") != model.centre:
        raise ValueError("its Config must hold its `window`, and `output = 'centre'` if it predicts the centre frame")
    outputs = model(torch.zeros(1, window, len(KEYPOINTS), POINT_CHANNELS), torch.zeros(1, window, FRAME_CHANNELS))
    joints, body, features = (tuple(output.shape) for output in outputs)
    each = 1, 1 if model.centre else window, len(JOINTS)
    if (joints, body, features[:-1]) != ((*each, JOINT_CHANNELS), (*each[:2], BODY_CHANNELS), each):
        raise ValueError(f"its outputs have the shapes {joints}, {body} and {features}, which are not a Lifter's")


def _try_app(model: App) -> None:
    config = model.config
    if config.alpha > 1 or config.drop_path >= 1 or not 1 <= config.run <= 81 or not config.kernel:
        raise ValueError("alpha must be at most 1, drop_path below 1, run from 1 to 81, and kernel at least 1")
    given = (torch.zeros(1, config.run, len(JOINTS), width) for width in (2, POSE_CHANNELS, config.host_features))
    model(*given, *(torch.zeros(1, channels, 2, 2) for channels in config.channels))
