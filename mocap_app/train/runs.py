"""One run: a network, its settings and a folder, from the first step or a checkpoint to the weights file."""

import json
import shutil
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from mocap_app.errors import MocapError
from mocap_app.lift import weights
from mocap_app.lift.architectures import architecture
from mocap_app.lift.lifter import NetworkLifter
from mocap_app.progress import Progress
from mocap_app.system import overwriting
from mocap_app.system.files import atomic, digest, writing
from mocap_app.train import distributed
from mocap_app.train.app_task import AppTask
from mocap_app.train.lifter_task import LifterTask
from mocap_app.train.loop import CURVES, LOG, Schedule, Task, checkpoint, fit
from mocap_app.train.sources import DataSource


@dataclass(frozen=True)
class Run:
    name: str
    """Of its architecture."""
    config: Any
    schedule: Schedule
    folder: Path
    host: NetworkLifter | None = None
    """APP's."""
    detector: str | None = None
    start: Path | None = None
    """Weights to begin with, in place of random ones."""

    @property
    def path(self) -> Path:
        return self.folder / f"{self.name}.safetensors"

    def train(self, source: DataSource, device: str, progress: Progress) -> None:
        metadata, recipe = self._metadata(source), self._recipe(source)
        self._check_folder(metadata, recipe)  # Now, not after the rendering.
        task: Task
        if self.host:
            training, held_out = source.app_data(self.host, self.config.run)
            sizes = {"channels": training[1].channels, "host_features": training[0].inputs.host.shape[-1]}
            task = AppTask(self._model(replace(self.config, **sizes)).to(device), training, held_out, device)
        else:
            model = self._model(self.config).to(device)
            task = LifterTask(model, source.sampler, source.held_out(self.config.window), device)
        fit(task, self.schedule, recipe, self.folder, progress)
        if distributed.rank():
            return
        if self.host:
            with writing(copy := self.folder / metadata["host"]), atomic(copy) as draft:
                shutil.copyfile(self.host.path, draft)
        weights.save(self.path, self.name, task.model, **metadata)
        overwriting.note(self.path)

    def finished(self, source: DataSource) -> bool:
        saved = checkpoint(self.folder, self._recipe(source))
        return saved is not None and saved["step"] == self.schedule.steps and self.path.exists()

    def _check_folder(self, metadata: dict[str, Any], recipe: str) -> None:
        """Refuse a folder in which the run would replace any file but its own."""
        resumed = checkpoint(self.folder, recipe) is not None
        for path in (self.path, self.folder / LOG, self.folder / CURVES):
            if overwriting.has_content(path) and not resumed:
                raise overwriting.not_ours(path)
            overwriting.check(path)
        if self.host and (copy := self.folder / metadata["host"]).is_file() and digest(copy) != metadata["host_sha256"]:
            raise overwriting.not_ours(copy)

    def _model(self, config: Any) -> Any:
        torch.manual_seed(self.schedule.seed)
        model = architecture(self.name)(config)
        if self.start:
            # `FastMotion` changes nothing until it is trained, so the earlier weights may lack it.
            optional = {key: value for key, value in model.state_dict().items() if key.startswith("fast_motion.")}
            try:
                model.load_state_dict(optional | weights.load(self.start).state_dict())
            except RuntimeError as error:
                raise MocapError(f"{self.start}: its network is not the one that is to be trained") from error
        return model

    def _metadata(self, source: DataSource) -> dict[str, Any]:
        metadata = {"schedule": asdict(self.schedule)} | source.metadata
        if self.start:
            metadata |= {"start": weights.describe(self.start)}
        if self.host:
            name = self.host.path.name
            metadata |= {"host": f"host-{name}" if name == self.path.name else name}
            metadata |= {"host_sha256": digest(self.host.path), "detector": self.detector}
        return metadata

    def _recipe(self, source: DataSource) -> str:
        return json.dumps([*([] if self.host else [self.name]), asdict(self.config), self._metadata(source)])


def check_writable(folder: Path) -> None:
    """Without making the folder, so that a run that is refused for another reason leaves nothing."""
    with writing(folder):
        nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
