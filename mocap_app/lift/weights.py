"""Weights files: fp16 safetensors that say which network and joints they are for, so that a file alone rebuilds it."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from mocap_app.errors import MocapError
from mocap_app.keypoints import KEYPOINTS, VERSION_1_NAMES
from mocap_app.lift.architectures import architecture
from mocap_app.skeleton import JOINTS
from mocap_app.system.files import atomic, writing

if TYPE_CHECKING:
    from torch import nn

_NAMES = {"joints": [*JOINTS], "keypoints": [*KEYPOINTS]}
_ZEROS = 256
"""Training never leaves so many zeros in a row among other values. A lost block of a disk or a download does."""


def save(path: Path, name: str, model: "nn.Module", **metadata: Any) -> None:
    from safetensors.torch import save as serialise

    card = {"architecture": name, "config": asdict(model.config), **metadata}  # type: ignore[call-overload]
    card["names"] = _NAMES
    tensors = {key: value.half().contiguous().cpu() for key, value in model.state_dict().items()}
    card["crc32"] = _checksum(tensors[key].numpy() for key in sorted(tensors))
    with writing(path), atomic(path) as draft:
        draft.write_bytes(serialise(tensors, {"mocap_app": json.dumps(card)}))


def describe(path: Path) -> dict[str, Any]:
    """The `architecture`, its `config`, and whatever else was saved with them. Refuses a damaged file."""
    try:
        with safe_open(path, "numpy") as file:
            card = json.loads(file.metadata()["mocap_app"])
        stat = path.stat()
        if fault := _damage(path, card.get("crc32"), (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)):
            raise MocapError(f"{path}: is damaged: {fault}; copy or train it again")
        if card.get("names", VERSION_1_NAMES) != _NAMES:
            raise MocapError(f"{path}: is for other joints or keypoints than this version of the app has")
        return card | {"architecture": str(card["architecture"]), "config": dict(card["config"])}
    except FileNotFoundError as error:
        raise MocapError(f"{path}: no such model or weights file") from error
    except (OSError, SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise MocapError(f"{path}: not a weights file that `mocap train` wrote, or one that was cut short") from error


def _checksum(tensors: Iterable[np.ndarray]) -> int:
    checksum = 0
    for values in tensors:
        checksum = zlib.crc32(values.tobytes(), checksum)
    return checksum


@lru_cache(maxsize=16)
def _damage(path: Path, checksum: int | None, version: tuple[int, ...]) -> str | None:
    """What is wrong with the tensors, if anything. `version` changes with the file."""
    tensors = load_file(path)
    for name, values in tensors.items():
        if not np.isfinite(values).all():
            return f"{name} holds NaN or infinity"
    if checksum is not None:
        return None if checksum == _checksum(map(tensors.__getitem__, sorted(tensors))) else "its checksum is wrong"
    # Without a checksum, damage shows as zeros. Some small tensors start as zeros, and so does APP's last layer.
    zeros = {name: values.ravel() == 0 for name, values in tensors.items()}
    for name, zero in zeros.items():
        if zero[: len(zero) - len(zero) % _ZEROS].reshape(-1, _ZEROS).all(1).any() and not zero.all():
            return f"part of {name} is all zeros"
    counts, total = sorted(map(np.count_nonzero, zeros.values())), sum(map(len, zeros.values()))
    return f"{sum(counts) / total:.0%} of its numbers are zeros" if sum(counts[:-1]) > max(total / 5, _ZEROS) else None


def host_of(path: Path) -> Path:
    """Where an APP's host is kept: beside it, whatever folders the file names."""
    return path.with_name(Path(str(describe(path).get("host"))).name or "host")


def load(path: Path) -> Any:
    import torch

    card = describe(path)
    kind = architecture(card["architecture"])
    try:
        with torch.device("meta"):  # The file's sizes cost no memory until its tensors are loaded.
            model = kind(kind.Config(**card["config"]))
        tensors = {key: torch.from_numpy(values).float() for key, values in load_file(path).items()}
        for key in tensors.keys() - model.state_dict().keys():  # Release 0.1.0 had other names for these.
            renamed = key.replace("places", "positional_embedding").replace("moments", "temporal_embedding")
            tensors[renamed] = tensors.pop(key)
        model.load_state_dict(tensors, assign=True)
    except (RuntimeError, TypeError, ValueError) as error:
        raise MocapError(f"{path}: its tensors do not fit the {card['architecture']} that it describes") from error
    return model.eval()
