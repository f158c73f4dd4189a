"""The training loop: seeded by the step, so that a killed run resumes exactly."""

import io
import json
import time
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from mocap_app.errors import MocapError
from mocap_app.progress import Progress
from mocap_app.system.files import atomic, writing
from mocap_app.train import distributed
from mocap_app.train.batches import batches
from mocap_app.train.curves import draw_curves

LOG = "log.jsonl"
CURVES = "curves.png"
_CHECKPOINT = "checkpoint.pt"
_SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float
    seed: int
    repeats: int = 1
    """In how many steps each batch is used (data echoing)."""

    def rate_factor(self, step: int) -> float:
        """Warmup, a constant rate, then linear decay to zero over the last 70% of the run."""
        return min((step + 1) / min(100, self.steps / 10 + 1), 1, (self.steps - step) / (0.7 * self.steps))


class Task(Protocol):
    @property
    def model(self) -> nn.Module: ...

    def draw(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, ...]:
        """This process's part of a batch of `size`."""

    def loss(self, forward: nn.Module, batch: list[Tensor]) -> Tensor:
        """For what `draw` gave, as tensors on the model's device. `forward` runs the model."""

    def validate(self) -> dict[str, float]: ...


def fit(task: Task, schedule: Schedule, recipe: str, folder: Path, progress: Progress) -> None:
    """Train the task's model. The folder keeps a checkpoint for this `recipe`, a log and its curves."""
    model, draw = task.model, partial(task.draw, size=schedule.batch)
    optimisers = _optimisers(model)
    stateful: list[nn.Module | torch.optim.Optimizer] = [model, *optimisers]
    log, start = [], 0
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    if saved := distributed.broadcast(checkpoint(folder, recipe)):
        start, log = saved["step"], saved["log"]
        for each, state in zip(stateful, saved["states"], strict=True):
            each.load_state_dict(state)

    losses: list[float] = []
    forward, saved_at = distributed.data_parallel(model), time.monotonic()
    steps, device = range(start, schedule.steps), next(model.parameters()).device
    for step, batch in enumerate(batches(draw, schedule.seed, steps, schedule.repeats, device), start):
        progress(_stage(losses, log), step, schedule.steps)
        model.train().zero_grad()
        loss = task.loss(forward, batch)
        loss.backward()
        if not nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            raise MocapError(f"{folder}: training blew up at step {step + 1}; try a lower --rate in another folder")
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate * schedule.rate_factor(step)
            optimiser.step()
        losses.append(loss.item())
        due = step + 1 == schedule.steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
        if due and not distributed.rank():
            model.eval()
            log.append({"step": step + 1, "loss": float(np.mean(losses))} | task.validate())
            states = [each.state_dict() for each in stateful]
            _save({"recipe": recipe, "step": step + 1, "log": log, "states": states}, folder)
            losses, saved_at = [], time.monotonic()
    model.eval()


def _save(saved: dict[str, Any], folder: Path) -> None:
    torch.save(saved, content := io.BytesIO())  # Given a file, torch does not say why it could not write.
    with writing(folder):
        with atomic(folder / _CHECKPOINT) as draft:
            draft.write_bytes(content.getbuffer())
        with atomic(folder / LOG) as draft:
            draft.write_text("".join(json.dumps(row) + "\n" for row in saved["log"]))
        draw_curves(saved["log"], folder / CURVES)


def checkpoint(folder: Path, recipe: str) -> dict[str, Any] | None:
    """What the folder has saved of this recipe. Refuses a folder that holds another."""
    path = folder / _CHECKPOINT
    if not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive:  # torch does not verify the checksums that it writes.
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(damaged)
        saved = torch.load(path, weights_only=True, map_location="cpu")
        same = saved["recipe"] == recipe
    except Exception as error:  # A damaged pickle can raise anything.
        raise MocapError(f"{path}: not a checkpoint that can be read; delete it or name another folder") from error
    if not same:
        raise MocapError(f"{folder}: holds a run with other settings or data; name another folder")
    return saved


def _stage(losses: list[float], log: list[dict[str, float]]) -> str:
    status = [f"loss {np.mean(losses[-20:]):.3f}"] if losses else []
    status += [f"held out {row['mpjpe']:.1f} mm" for row in log[-1:] if "mpjpe" in row]
    return f"Training: {', '.join(status)}" if status else "Training"


def tensors(device: str, *arrays: np.ndarray) -> list[Tensor]:
    return [torch.from_numpy(array).to(device) for array in arrays]


def mixed_precision(device: str) -> torch.autocast:
    """bf16 where the hardware has it."""
    if device == "cpu":
        return torch.autocast(device, torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
    return torch.autocast(device, torch.bfloat16, enabled=device == "cuda" and torch.cuda.is_bf16_supported())


def _optimisers(model: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, which gets further than Adam in the few steps that a CPU allows."""
    matrices = {m.weight: None for m in model.modules() if isinstance(m, nn.Linear) and min(m.weight.shape) >= 16}
    others = [parameter for parameter in model.parameters() if parameter not in matrices]
    return [
        torch.optim.Muon([*matrices], weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]
