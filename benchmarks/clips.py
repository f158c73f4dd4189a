"""The speed benchmark's clips, made once from real footage and kept in the user's cache.

python -m benchmarks.clips [NAME ...]
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.peer import SHARED, clip_path
from mocap_app.system.files import atomic
from mocap_app.video import Video
from mocap_app.video.writer import VideoWriter

FPS = 30
_LOOP = 15
"""Seconds. Longer clips repeat these."""


@dataclass(frozen=True)
class Recipe:
    """The sources side by side, played forward and back at `FPS`."""

    sources: tuple[str, ...]
    size: tuple[int, int]
    seconds: int


_JUGGLER, _SQUATS = ("wild/football_juggle",), ("reference/lab_squat",)
_FIVE = (*_SQUATS, "reference/lab_walk_sway", *_SQUATS, "reference/lab_walk_sway", *_SQUATS)
CLIPS = {
    "720p-2s": Recipe(_JUGGLER, (1280, 720), 2),
    "720p-1min": Recipe(_JUGGLER, (1280, 720), 60),
    "720p-10min": Recipe(_JUGGLER, (1280, 720), 600),
    "portrait-1min": Recipe(_SQUATS, (720, 1280), 60),
    "480p-10s": Recipe(("wild/upper_body_signing",), (640, 480), 10),
    "handheld-two-10s": Recipe(("wild/handheld_two_children",), (960, 540), 10),
    "1080p-10s": Recipe(("wild/park_two_people",), (1920, 1080), 10),
    "4k-5s": Recipe(_SQUATS, (2160, 3840), 5),
    "five-10s": Recipe(_FIVE, (1920, 682), 10),
}


def make(name: str) -> None:
    recipe, path = CLIPS[name], clip_path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as draft, tempfile.TemporaryDirectory() as scratch:
        _film(recipe, loop := Path(scratch, "loop.mp4"))
        _repeat(loop, max(1, recipe.seconds // _LOOP), draft)


def _film(recipe: Recipe, path: Path) -> None:
    width, height = recipe.size
    sources = [_pictures(source) for source in recipe.sources]
    with VideoWriter(path, width, height, FPS, crf=23) as writer:
        for frame in range(FPS * min(recipe.seconds, _LOOP)):
            row = np.hstack([pictures[frame % len(pictures)] for pictures in sources])
            writer.write(cv2.resize(row, recipe.size, interpolation=cv2.INTER_AREA))


def _pictures(source: str) -> list[np.ndarray]:
    """Forward and back, so that there is no jump where they start again."""
    with Video(SHARED / "data" / "real" / f"{source}.mp4") as video:
        step = max(1, round(video.clip.fps / FPS))
        frames = video.frames(0, step * (FPS * _LOOP // 2 + 1))
        pictures = [frame.rgb() for frame in frames if frame.index % step == 0]
    return pictures + pictures[-2:0:-1]


def _repeat(source: Path, times: int, path: Path) -> None:
    with av.open(path, "w") as out:
        for turn in range(times):
            with av.open(source) as file:
                stream = file.streams.video[0]
                copy = out.streams.video[0] if turn else out.add_stream_from_template(stream)
                shift = round(turn * _LOOP / stream.time_base)
                for packet in filter(lambda packet: packet.size, file.demux(stream)):
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, copy
                    out.mux(packet)


if __name__ == "__main__":
    for wanted in sys.argv[1:] or CLIPS:
        if not clip_path(wanted).exists():
            make(wanted)
