"""Reading footage as a player shows it, and writing MP4."""

from mocap_app.video.frame import Frame
from mocap_app.video.video import Video

__all__ = ["Frame", "Video"]
