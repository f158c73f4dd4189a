"""How far whole captures on this machine's quick path lie from those by plain torch in fp32.

python -m benchmarks.parity [CLIP ...]
"""

import sys
from pathlib import Path

import numpy as np

import mocap_app
from benchmarks.peer import SHARED
from benchmarks.tables import heading, row
from mocap_app.files import RESOURCES
from mocap_app.take import Take
from tests.devices import plain_torch, poses


def distance(quick: Take, plain: Take) -> float:
    """In millimetres, over the frames in which both have the main person."""
    _, ours, theirs = np.intersect1d(quick.people[0].frames, plain.people[0].frames, return_indices=True)
    return 1000 * float(np.linalg.norm(poses(quick)[ours] - poses(plain)[theirs], axis=-1).mean())


def main(clips: list[Path]) -> None:
    quick = [mocap_app.capture(clip) for clip in clips]
    with plain_torch():
        distances = [distance(take, mocap_app.capture(take.clip.path, device="cpu")) for take in quick]
    heading("From plain torch in fp32, about the hips", "clip", "mm")
    for clip, millimetres in zip(clips, distances, strict=True):
        row(clip.stem, millimetres)
    if clips[1:]:
        row("mean", float(np.mean(distances)))


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])] or [RESOURCES / "sample.mp4", *sorted(SHARED.glob("data/real/*/*.mp4"))])
