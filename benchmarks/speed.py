"""How long every feature takes through every interface, beside MediaPipe in the same run. It prints Markdown.

python -m benchmarks.speed [PART ...]

Commands are timed whole, start-up included, after a first run has filled the cache. Parts that use the Python API get a
process of their own: a child's peak memory counts its parent's, so this one imports nothing large.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.peer import MOCAP, clip_path, mediapipe
from benchmarks.tables import heading, row

Command = list[str | Path]

REPEATS = {"720p-2s": 5, "720p-1min": 3}
"""The best of so many runs counts. Other clips are run once."""
VARIED = ("portrait-1min", "480p-10s", "handheld-two-10s", "1080p-10s", "4k-5s", "five-10s")


def measure(command: Command) -> tuple[float, float]:
    """Seconds, and the most megabytes."""
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors) as process,
    ):
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def best(commands: list[Command], repeats: int) -> list[tuple[float, float]]:
    """They take turns, so that a slow spell of the machine falls on all."""
    runs = [[measure(command) for command in commands] for _ in range(repeats)]
    return [min(each) for each in zip(*runs, strict=True)]


def run(clip: str, out: Path, *options: str) -> Command:
    return [*MOCAP, "run", clip_path(clip), "-o", out, *options]


def beside_mediapipe(title: str, clips: tuple[str, ...], models: tuple[str, ...], folder: Path) -> None:
    heading(title, "clip", "model", "seconds", "MediaPipe's", "times its speed", "MB", "MediaPipe's MB")
    for clip in clips:
        ours = [run(clip, folder / "out.bvh", f"--model={model}") for model in models]
        (peer, peer_memory), *results = best([[*mediapipe(), folder, clip_path(clip)], *ours], REPEATS.get(clip, 1))
        for model, (seconds, memory) in zip(models, results, strict=True):
            row(clip, f"`{model}`", seconds, peer, peer / seconds, memory, peer_memory)


def capture(folder: Path) -> None:
    beside_mediapipe("`mocap run`", tuple(REPEATS), ("mott", "app"), folder)


def varied(folder: Path) -> None:
    """MediaPipe follows one person, however many there are."""
    beside_mediapipe("`mocap run` on other clips", VARIED, ("mott",), folder)


def long(folder: Path) -> None:
    heading("Ten times the clip", "clip", "seconds", "MB")
    short, longer = best([run("720p-1min", folder / "out.bvh"), run("720p-10min", folder / "long.bvh")], 1)
    row("720p-1min", *short)
    row("720p-10min", *longer)
    row("ratio", longer[0] / short[0], longer[1] / short[1])


def commands(folder: Path) -> None:
    project = folder / "take.mocap"
    measure(run("720p-1min", project, "--model=app"))
    quick: dict[str, Command] = {
        "`mocap --help`": [*MOCAP, "--help"],
        "`python -c 'import mocap_app'`": [sys.executable, "-c", "import mocap_app"],
        "a minute's project to BVH": [*MOCAP, "run", project, "-o", folder / "out.bvh"],
        "the same with another height": [*MOCAP, "run", project, "-o", folder / "out.bvh", "--height=1.9"],
        "`mocap inspect`, one figure": [*MOCAP, "inspect", project, "--frame=10", "-o", folder / "out.png"],
    }
    heading("Other commands", "command", "seconds")
    for name, (seconds, _) in zip(quick, best([*quick.values()], 2), strict=True):
        row(name, seconds)


def in_python(module: str, folder: Path) -> None:
    subprocess.run([sys.executable, "-m", f"benchmarks.{module}", folder], check=True)


def window(folder: Path) -> None:
    from benchmarks import window

    heading("The window, on 1080p", "what", "time")
    for name, value in window.measure(clip_path("1080p-10s")).items():
        row(name, float(value))


PARTS = {
    "capture": capture,
    "varied": varied,
    "long": long,
    "commands": commands,
    "stages": lambda folder: in_python("stages", folder),
    "api": lambda folder: in_python("api", folder),
    "training": lambda folder: in_python("training", folder),
    "window": window,  # Last, as it imports Qt.
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    wanted = parser.parse_args().parts or PARTS
    if unknown := set(wanted) - PARTS.keys():
        parser.error(f"there is no part called {min(unknown)}")
    subprocess.run([sys.executable, "-m", "benchmarks.clips"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        measure(run("720p-2s", Path(folder, "out.bvh"), "--model=app"))
        for name, part in PARTS.items():
            if name in wanted:
                part(Path(folder))


if __name__ == "__main__":
    main()
