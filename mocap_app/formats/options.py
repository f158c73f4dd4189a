"""What a user can choose about an export. `Exporter.options` says which of these a format obeys."""

from dataclasses import dataclass
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.formats.presets import PRESETS

SPACES = ("world", "camera")
MIN_FPS, MAX_FPS = 1, 1000


@dataclass(frozen=True)
class ExportOptions:
    space: str = "world"
    preset: str = "default"
    """The bone names and unit of one of `presets.PRESETS`."""
    fps: float | None = None
    """Resample to this rate. Without it, the video's."""
    in_place: bool = False
    """Keep the hips above the origin."""
    character: Path | None = None
    """A .glb humanoid that performs the motion instead of the mannequin."""

    def __post_init__(self) -> None:
        for name, value, choices in (("space", self.space, SPACES), ("preset", self.preset, PRESETS)):
            if value not in choices:
                raise MocapError(f"There is no {name} called {value!r}; choose from {', '.join(choices)}")
        if self.fps is not None and not MIN_FPS <= self.fps <= MAX_FPS:
            raise MocapError(f"The frame rate of an export must be from {MIN_FPS} to {MAX_FPS}, not {self.fps:g}")
        if self.character is not None:
            object.__setattr__(self, "character", Path(self.character))
