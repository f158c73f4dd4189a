"""Renders the bundled clip: python -m benchmarks.make_sample 86_01.bvh resources/sample.mp4

The motion is CMU's take 86_01 (jumps, kicks and punches), which the shipped models were not trained on.
"""

import sys
from pathlib import Path

import numpy as np

from mocap_app.progress import silent
from mocap_app.settings import PHONE_FOCAL, focal_pixels
from mocap_app.train.data import bodies
from mocap_app.train.data.corpus import build_corpus
from mocap_app.train.render.takes import Tripod, render_take

FRAMES = np.arange(735, 930)
WIDTH, HEIGHT = 960, 540
BEARING, BODY, APPEARANCE = -0.9, 0, 12


def main(take: Path, out: Path) -> None:
    motion = build_corpus([take], 0, silent).play(FRAMES, 0)
    shapes = bodies.build_bodies(BODY + 1, 0, silent)
    joints = bodies.place(motion, shapes.offsets[BODY])
    tripod = Tripod.framing(joints, BEARING, 1.2, focal_pixels(PHONE_FOCAL, WIDTH, HEIGHT), WIDTH, HEIGHT)
    render_take(out, motion, shapes, BODY, tripod, np.random.default_rng(APPEARANCE), supersampling=2)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
