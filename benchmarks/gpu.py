"""Frames a second on the device that `auto` picks, and how far its motion lies from plain torch's in fp32.

python -m benchmarks.gpu [CLIP ...]

A whole capture is timed, from opening the file to the solved take, once the networks are loaded. The best of three
counts.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import mocap_app
from benchmarks import parity
from benchmarks.peer import clip_path
from benchmarks.speed import MOCAP, measure
from benchmarks.tables import heading, row
from mocap_app import runtime
from mocap_app.files import RESOURCES
from mocap_app.lift import windows
from mocap_app.solve import plumb
from mocap_app.video.movie import Movie, MovieReader

CLIPS = ("720p-1min", "1080p-10s", "five-10s")


def frames_a_second(clip: Path, model: str) -> float:
    seconds = []
    for _ in range(3):
        # Or it would remember the last capture's answers.
        plumb._fit.cache_clear()
        with patch.object(windows, "_memory", windows._Memory()):
            start = time.perf_counter()
            take = mocap_app.capture(clip, model=model)
            seconds.append(time.perf_counter() - start)
    return len(take.times) / min(seconds)


@contextmanager
def decoded(clip: Path) -> Iterator[None]:
    """Its frames wait in memory, as they come from the decoder."""
    pictures = [*Movie(clip, lambda *_: None).reader(1).pictures(0)]
    with patch.object(MovieReader, "pictures", lambda _, start: (each for each in pictures[start:])):
        yield


def main(clips: list[Path]) -> None:
    heading(f"Frames a second on {runtime.device_name('auto')}", "clip", "model", "after decoding", "with it")
    for clip in clips:
        for model in ("mott", "app"):
            whole = frames_a_second(clip, model)
            with decoded(clip):
                row(clip.stem, f"`{model}`", frames_a_second(clip, model), whole)
    with tempfile.TemporaryDirectory() as folder:
        heading("`mocap run`, start-up included", "clip", "seconds")
        row(clips[0].stem, measure([*MOCAP, "run", clips[0], "-o", Path(folder, "out.bvh")])[0])
    parity.main([RESOURCES / "sample.mp4"])


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])] or [*map(clip_path, CLIPS)])
