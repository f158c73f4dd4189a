"""What the workers run. Each function imports what it needs itself, so that the window's thread never does."""

import gc
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from mocap_app import registry
from mocap_app.camera.model import Camera, Intrinsics
from mocap_app.edits import Edit
from mocap_app.formats import project
from mocap_app.formats.options import ExportOptions
from mocap_app.observations import Clip, Observations
from mocap_app.progress import Progress
from mocap_app.settings import Settings
from mocap_app.take import Take

if TYPE_CHECKING:
    from mocap_app.batch import Result
    from mocap_app.video import Video

Box = tuple[float, float, float, float]
KeypointSource = tuple[Path | None, float | None, tuple[int, int] | None]
"""The video that a keypoint file belongs to, or else its frame rate and picture size, as far as the user knows them."""
BESIDE = "motion"
"""The folder beside each clip that the queue writes to, unless it is given another."""


@dataclass(frozen=True)
class OpenedFile:
    clip: Clip | None = None
    video: "Video | None" = None
    take: Take | None = None
    """None for footage, which has yet to be captured."""
    missing: Path | None = None
    """Where a project's video used to be, if it was not found."""


def preload() -> None:
    """Import the libraries of the 3D view and the plots, and read the plugins."""
    for module in ("mocap_app.gui.panes.viewport.drawing", "mocap_app.kinematics.angles", "pyqtgraph"):
        import_module(module)
    # Otherwise each full garbage collection would scan those modules, and stall the window for over 50 ms.
    gc.freeze()
    registry.broken()  # It loads every kind of plugin, and the registry keeps them.


def open_file(path: Path, progress: Progress) -> OpenedFile | None:
    """None for a keypoint file, about which the user must first be asked."""
    from mocap_app.formats.keypoint_files import is_keypoint_file
    from mocap_app.video import Video

    if project.is_project(path):
        take = project.load(path)
        # The device that made a project may not be on this machine.
        return _with_video(replace(take, settings=replace(take.settings, device=Settings.device)), progress)
    if path.exists() and is_keypoint_file(path):
        return None
    video = Video(path, progress)
    return OpenedFile(video.clip, video)


def open_keypoints(path: Path, source: KeypointSource, progress: Progress) -> OpenedFile:
    from mocap_app import pipeline

    video, fps, size = source
    settings = Settings(capture_fps=None if video else fps)
    return _with_video(pipeline.capture(path, settings, progress, video=video, size=size), progress)


def relink(take: Take, video: Path, progress: Progress) -> OpenedFile:
    return _with_video(project.relink(take, video), progress)


def capture(source: Path | Take, settings: Settings, progress: Progress, partial: Callable[[Take], None]) -> Take:
    from mocap_app import pipeline

    if isinstance(source, Take):
        return pipeline.recapture(source, settings, progress, partial)
    return pipeline.capture(source, settings, progress, partial)


def revise(take: Take, settings: Settings, edits: tuple[Edit, ...], progress: Progress, refine: bool) -> Take:
    from mocap_app import pipeline

    return pipeline.revise(take, settings, edits, progress, refine)


def add_person(
    clip: Clip, base: Take | None, settings: Settings, edits: tuple[Edit, ...], frame: int, box: Box, progress: Progress
) -> Take:
    """`base` is None when the capture found nobody at all."""
    from mocap_app import pipeline

    if base is None:
        camera = Camera.still(Intrinsics(clip.width, clip.height, clip.width), len(clip.times))
        base = Take(Observations(clip, {}, (), camera.rotations), settings, edits, clip.times, camera, ())
    return pipeline.add_person(replace(base, settings=settings, edits=edits), frame, box, progress)


def process_clip(
    folder: Path | None, formats: list[str], options: ExportOptions, settings: Settings, clip: Path, progress: Progress
) -> "Result":
    """Write the clip's project, and these formats beside it."""
    from mocap_app import batch

    [job] = batch.plan([clip], folder or clip.parent / BESIDE, ["mocap", *formats], options, **vars(settings))
    return batch.run(job, progress)


def _with_video(take: Take, progress: Progress) -> OpenedFile:
    from mocap_app.formats.keypoint_files import is_keypoint_file
    from mocap_app.video import Video

    clip = take.clip
    if is_keypoint_file(clip.path):
        return OpenedFile(clip, None, take)
    if isinstance(clip, project.SavedClip) and not clip.path.exists():
        return OpenedFile(clip, None, take, clip.last_seen)
    return OpenedFile(clip, Video(clip.path, progress), take)
