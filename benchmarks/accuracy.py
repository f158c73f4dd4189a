"""Errors on real footage with a 3D reference, given nothing but the video, beside MediaPipe's.

python -m benchmarks.accuracy [MODEL ...]
"""

import csv
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import mocap_app
from benchmarks.peer import SHARED, mediapipe
from mocap_app import pipeline, registry
from mocap_app.kinematics.interpolation import cubic
from mocap_app.pipeline import stages
from mocap_app.progress import silent
from mocap_app.refine.corrections import refine
from mocap_app.skeleton import JOINTS
from mocap_app.take import Take

SETS = [SHARED / "data" / "real" / name for name in ("reference", "hard")]


def write_unsolved(take: Take, path: Path) -> None:
    """The model's own positions, before smoothing, constant bones and planted feet."""
    lifted = stages.lift(take.observations, take.settings, (), silent)
    if refiner := registry.model(take.settings.model, take.settings.device).refiner:
        lifted = refine(lifted, refiner, take.settings, take.refinement, None, silent)[0]
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["frame", "person", *(f"{joint}_{axis}" for joint in JOINTS for axis in "xyz")])
        for each in lifted.segments:
            poses = cubic(take.times[each.frames], each.times, each.lifted.positions)
            rows.writerows([frame, each.person, *pose.ravel()] for frame, pose in zip(each.frames, poses, strict=True))


def score(title: str, tool: str, footage: Path, *folders: Path) -> None:
    command = [sys.executable, SHARED / "tools" / tool, footage, *folders]
    table = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    print(f"\n{title}\n{table}", end="")
    if len(folders) == 2:
        ours, theirs = (np.array(half.split()[1::2], float) for half in table.rsplit("mean", 1)[1].split("| baseline"))
        print("share of MediaPipe's: pa {:.3f}  mpjpe {:.3f}  accel {:.3f}".format(*ours / theirs))


def measure(footage: Path, models: list[str]) -> None:
    clips = sorted(footage.glob("*.mp4"))
    with tempfile.TemporaryDirectory() as scratch:
        peer, camera, world, unsolved = folders = [Path(scratch, name) for name in "pcwu"]
        for folder in folders:
            folder.mkdir()
        subprocess.run([*mediapipe(), peer, *clips], check=True, capture_output=True)
        takes = [mocap_app.capture(clip, model="mott") for clip in clips]
        for model in models:
            for clip, first in zip(clips, takes, strict=True):
                take = pipeline.revise(first, replace(first.settings, model=model), ())
                take.export(camera / f"{clip.stem}.csv", space="camera")
                take.export(world / f"{clip.stem}.csv")
                write_unsolved(take, unsolved / f"{clip.stem}.csv")
            score(f"{footage.name}, {model}, as exported", "score.py", footage, camera, peer)
            score(f"{footage.name}, {model}, before the solver", "score.py", footage, unsolved, peer)
            score(f"{footage.name}, {model}, in the world", "score_world.py", footage, world)


if __name__ == "__main__":
    for each in SETS:
        measure(each, sys.argv[1:] or ["mott", "app"])
