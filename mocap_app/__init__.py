"""3D motion capture from one ordinary video.

take = mocap_app.capture("clip.mp4")
take.export("clip.bvh")
"""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mocap_app.errors import Cancelled, MocapError
from mocap_app.progress import Progress, silent

if TYPE_CHECKING:
    from mocap_app.take import Take

__all__ = ["Cancelled", "MocapError", "capture"]


def capture(
    path: str | PathLike[str],
    *,
    video: str | PathLike[str] | None = None,
    size: tuple[int, int] | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> "Take":
    """The motion in a video, a folder of images, a photo, a project or a file of keypoints.

    `settings` are the fields of `Settings`. `video` is the footage of a keypoint file or a project, and `size` the
    picture's width and height for keypoints without it. Raises `MocapError` for what cannot be used.
    """
    from mocap_app import pipeline

    source = Path(path)
    chosen = pipeline.settings_for(source, **settings)
    return pipeline.capture(source, chosen, progress, video=Path(video) if video else None, size=size)
