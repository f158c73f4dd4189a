"""The time and memory of a whole `mocap run`, start-up included, beside MediaPipe's in the same run.

python -m benchmarks.speed [CLIP]

The clip, by default a real one of 720p, is played forward and back at 30 fps until it is long enough.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.peer import MOCAP, SHARED, mediapipe
from mocap_app.video import Video
from mocap_app.video.writer import VideoWriter

SECONDS = (2, 60)
REPEATS = 2


def lengthen(source: Path, seconds: int, path: Path) -> None:
    with Video(source) as video:
        pictures = [frame.rgb() for frame in video.frames(0, min(300, len(video.clip.times)))]
    height, width, _ = pictures[0].shape
    with VideoWriter(path, width, height, 30, crf=23) as writer:
        for picture in islice(cycle(pictures + pictures[-2:0:-1]), 30 * seconds):
            writer.write(picture)


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Seconds, and the most megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main(source: Path) -> None:
    print("| clip | command | seconds | times MediaPipe's speed | MB |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        for seconds in SECONDS:
            clip = Path(scratch, "clip.mp4")
            # In a process of its own, or its memory would be counted as that of every command started from here.
            subprocess.run([sys.executable, "-m", __spec__.name, source, str(seconds), clip], check=True)
            commands = {"MediaPipe": [*mediapipe(), scratch, clip]} | {
                f"--model {model}": [*MOCAP, "run", clip, "-o", clip.with_suffix(".bvh"), "--model", model]
                for model in ("mott", "app")
            }
            runs = [{name: measure(command) for name, command in commands.items()} for _ in range(REPEATS)]
            best = {name: min(run[name] for run in runs) for name in commands}
            for name, (taken, memory) in best.items():
                print(f"| {seconds} s | {name} | {taken:.1f} | {best['MediaPipe'][0] / taken:.2f} | {memory:.0f} |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [source, seconds, out]:
            lengthen(Path(source), int(seconds), Path(out))
        case given:
            main(Path(given[0]) if given else SHARED / "data" / "real" / "wild" / "football_juggle.mp4")
