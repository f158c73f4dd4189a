"""Times a render, and a step of the small MOTT and of APP, in `mocap train`. A part of `benchmarks.speed`."""

import os
import sys
import tarfile
import time
from argparse import ArgumentParser
from itertools import islice, pairwise
from pathlib import Path
from statistics import median

from benchmarks.peer import SHARED
from benchmarks.tables import heading, row
from mocap_app.cli import training
from mocap_app.system.cache import cache_dir
from mocap_app.train import commands

SHORT = ("--steps=8", "--renders=4", "--validation-renders=1", "--bodies=2")


def train(motion: Path, out: Path, model: str) -> list[tuple[str, float]]:
    """When each step began, with its stage."""
    parser, reports = ArgumentParser(), []
    preset = "--preset=small" if model == "mott" else "--preset=default"
    training.add_arguments(parser.add_subparsers())
    arguments = parser.parse_args(["train", str(motion), f"--out={out}", f"--model={model}", preset, *SHORT])
    commands.train(arguments, lambda stage, *_: reports.append((stage, time.perf_counter())))
    return reports


def step(reports: list[tuple[str, float]], stage: str) -> float:
    return median(stop - start for (name, start), (_, stop) in pairwise(reports) if name.startswith(stage))


def main(folder: Path) -> None:
    # A cache of its own has no renders yet.
    (cache := folder / "cache").mkdir()
    for name in ("compiled", "models"):
        (cache / name).symlink_to(cache_dir() / name)
    os.environ["MOCAP_CACHE"] = str(cache)
    with tarfile.open(SHARED / "data" / "motion" / "heldout.tar.xz") as archive:
        for member in islice((each for each in archive if each.name.endswith(".bvh")), 3):
            archive.extract(member, folder / "motion", filter="data")
    mott, app = (train(folder / "motion", folder / model, model) for model in ("mott", "app"))
    heading("Training, medians", "what", "seconds")
    row("render a clip and detect in it", step(mott, "Rendering"))
    row("a step of MOTT", step(mott, "Training"))
    row("a step of APP", step(app, "Training"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
