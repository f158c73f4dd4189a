"""Weights files: fp16 safetensors that say which network they are for, so that a file alone rebuilds it."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from mocap_app.errors import MocapError
from mocap_app.files import atomic
from mocap_app.lift.architectures import architecture

if TYPE_CHECKING:
    from torch import nn


def save(path: Path, name: str, model: "nn.Module", **facts: Any) -> None:
    from safetensors.torch import save as serialise

    card = {"architecture": name, "config": asdict(model.config), **facts}  # type: ignore[call-overload]
    with atomic(path) as draft:
        tensors = {key: value.half().contiguous().cpu() for key, value in model.state_dict().items()}
        draft.write_bytes(serialise(tensors, {"mocap_app": json.dumps(card)}))


def describe(path: Path) -> dict[str, Any]:
    """The `architecture`, its `config`, and whatever else was saved with them."""
    try:
        with safe_open(path, "numpy") as file:
            card = json.loads(file.metadata()["mocap_app"])
        return card | {"architecture": str(card["architecture"]), "config": dict(card["config"])}
    except FileNotFoundError as error:
        raise MocapError(f"{path}: no such model or weights file") from error
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise MocapError(f"{path}: not a weights file that `mocap train` wrote") from error


def host_of(path: Path) -> Path:
    """Where an APP's host is kept: beside it, whatever folders the file names."""
    return path.with_name(Path(str(describe(path).get("host"))).name or "host")


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def load(path: Path) -> Any:
    import torch
    from safetensors.torch import load_file

    card = describe(path)
    kind = architecture(card["architecture"])
    try:
        with torch.device("meta"):  # The file's sizes cost no memory until its tensors bear them out.
            model = kind(kind.Config(**card["config"]))
        model.load_state_dict({key: value.float() for key, value in load_file(path).items()}, assign=True)
    except (RuntimeError, TypeError, ValueError) as error:
        raise MocapError(f"{path}: its tensors do not fit the {card['architecture']} that it describes") from error
    return model.eval()
