"""How far captures on this machine's quick path lie from those by plain torch in fp32.

python -m benchmarks.parity [CLIP ...]
"""

import sys
from pathlib import Path

import numpy as np

import mocap_app
from benchmarks.peer import SHARED
from benchmarks.tables import heading, row
from mocap_app.system.files import RESOURCES
from mocap_app.take import Take
from tests.command import millimetres
from tests.devices import plain_torch, poses, through_crops_of


def distance(quick: Take, plain: Take) -> float:
    """In millimetres, over the frames in which both have the main person."""
    _, ours, theirs = np.intersect1d(quick.people[0].frames, plain.people[0].frames, return_indices=True)
    return float(millimetres(poses(quick)[ours], poses(plain)[theirs]))


def main(clips: list[Path]) -> None:
    takes = [mocap_app.capture(clip) for clip in clips]
    again = [through_crops_of(take) for take in takes]
    heading("From plain torch in fp32, mm about the hips", "clip", "a whole capture", "from the same crops")
    rows = []
    with plain_torch():
        for clip, take, quick in zip(clips, takes, again, strict=True):
            whole = distance(take, mocap_app.capture(clip, device="cpu"))
            rows.append((whole, distance(quick, through_crops_of(take, "cpu"))))
            row(clip.stem, *rows[-1])
    for summary in (np.median, np.mean) if clips[1:] else ():
        row(summary.__name__, *summary(rows, axis=0).tolist())


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])] or [RESOURCES / "sample.mp4", *sorted(SHARED.glob("data/real/*/*.mp4"))])
