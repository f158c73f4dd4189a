"""The training loop: seeded by the step, so that a run that was killed goes on exactly as it would have."""

import io
import json
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mocap_app.errors import MocapError
from mocap_app.progress import Progress
from mocap_app.system.files import atomic, writing
from mocap_app.train import distributed
from mocap_app.train.batches import Draw, batches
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
    """In how many steps each batch is learned from."""

    def share(self, step: int) -> float:
        """The learning rate warms up, holds, and falls to nothing over the last part of the run."""
        return min((step + 1) / min(100, self.steps / 10 + 1), 1, (self.steps - step) / (0.7 * self.steps))


def fit(
    model: nn.Module,
    draw: Draw,
    loss: Callable[..., Tensor],
    validate: Callable[[], dict[str, float]],
    schedule: Schedule,
    recipe: str,
    folder: Path,
    progress: Progress,
) -> None:
    """Train on the `loss` of the arrays that `draw` gives, as tensors on the model's device.

    The folder keeps a checkpoint for this `recipe`, a log and its curves.
    """
    optimisers = _optimisers(model)
    parts: list[nn.Module | torch.optim.Optimizer] = [model, *optimisers]
    log, start = [], 0
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    if saved := distributed.from_leader(checkpoint(folder, recipe)):
        start, log = saved["step"], saved["log"]
        for part, state in zip(parts, saved["states"], strict=True):
            part.load_state_dict(state)

    losses: list[float] = []
    saved_at = time.monotonic()
    steps, device = range(start, schedule.steps), next(model.parameters()).device
    for step, batch in enumerate(batches(draw, schedule.seed, steps, schedule.repeats, device), start):
        progress(_stage(losses, log), step, schedule.steps)
        model.train().zero_grad()
        value = loss(*batch)
        value.backward()
        distributed.average_gradients(model)
        if not nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            raise MocapError(f"{folder}: training blew up at step {step + 1}; try a lower --rate in another folder")
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate * schedule.share(step)
            optimiser.step()
        losses.append(value.item())
        due = step + 1 == schedule.steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
        if due and not distributed.rank():
            model.eval()
            log.append({"step": step + 1, "loss": float(np.mean(losses))} | validate())
            states = [part.state_dict() for part in parts]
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
        with zipfile.ZipFile(path) as archive:  # torch does not look at the checksums that it writes.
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
    news = [f"loss {np.mean(losses[-20:]):.3f}"] if losses else []
    news += [f"held out {row['mpjpe']:.1f} mm" for row in log[-1:] if "mpjpe" in row]
    return f"Training: {', '.join(news)}" if news else "Training"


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
