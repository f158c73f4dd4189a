"""Frames a second on the device that `auto` picks, and how far its motion lies from plain torch's in fp32.

python -m benchmarks.gpu [CLIP ...]

Without clips it takes two that `benchmarks.clips` has made.

The networks are loaded, and the best of three captures counts. "After decoding" runs from the first look for people to
the solved take, with the decoded frames waiting in the CPU's memory. "With it" is all of `mocap_app.capture`.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import Mock, patch

import mocap_app
from benchmarks import parity
from benchmarks.peer import MOCAP, clip_path
from benchmarks.speed import measure
from benchmarks.tables import heading, row
from mocap_app import runtime
from mocap_app.camera import calibration
from mocap_app.lift import windows
from mocap_app.progress import silent
from mocap_app.system.files import RESOURCES
from mocap_app.video.movie import Movie

CLIPS = ("720p-1min", "five-10s")


def frames_a_second(clip: Path, model: str, first_stage: str) -> float:
    """From the first report of that stage, or else from the call, to the solved take."""
    seconds = []
    for _ in range(3):
        began: dict[str, float] = {"": time.perf_counter()}
        # Or it would remember the last capture's answers.
        calibration._cached_fit.cache_clear()
        with patch.object(windows, "_memory", windows._Memory()):
            take = mocap_app.capture(
                clip, model=model, progress=lambda stage, *_, began=began: began.setdefault(stage, time.perf_counter())
            )
        seconds.append(time.perf_counter() - began[first_stage])
    return len(take.times) / min(seconds)


@contextmanager
def decoded(clip: Path) -> Iterator[None]:
    """Its frames wait in memory, as they come from the decoder."""
    reader = Movie(clip, silent).reader(1)
    pictures = [*reader.pictures(0)]
    waiting = Mock(stream=reader.stream, pictures=lambda start: (each for each in pictures[start:]))
    with closing(reader), patch.object(Movie, "reader", lambda *_: waiting):
        yield


def main(clips: list[Path]) -> None:
    heading(f"Frames a second on {runtime.device_name('auto')}", "clip", "model", "after decoding", "with it")
    for clip in clips:
        for model in ("mott", "app"):
            whole = frames_a_second(clip, model, "")
            with decoded(clip):
                row(clip.stem, f"`{model}`", frames_a_second(clip, model, "Finding people"), whole)
    with tempfile.TemporaryDirectory() as folder:
        heading("`mocap run`, start-up included", "clip", "seconds")
        row(clips[0].stem, measure([*MOCAP, "run", clips[0], "-o", Path(folder, "out.bvh")])[0])
    parity.main([RESOURCES / "sample.mp4"])


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])] or [*map(clip_path, CLIPS)])
