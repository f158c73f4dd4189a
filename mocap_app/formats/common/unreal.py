"""The timing that Unreal accepts.

Its importers sample at a whole rate: that of the keys, of the file, or else 30. They drop an animation whose length is
zero, or not a whole number of those frames.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocap_app.formats.common.motion import Motion, each_motion, steady_times
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import Progress
from mocap_app.take import Take

USUAL_RATE = 30


def at_whole_rate(take: Take, options: ExportOptions) -> ExportOptions:
    return replace(options, fps=max(1, round(options.fps or steady_times(take)[1])))


def timed_motions(take: Take, path: Path, options: ExportOptions, progress: Progress) -> Iterator[tuple[Path, Motion]]:
    """`each_motion`. For Unreal's preset it has a whole rate, and holds the last pose until a usual frame ends too."""
    unreal = options.preset == "unreal"
    for file_path, motion in each_motion(take, path, at_whole_rate(take, options) if unreal else options, progress):
        if unreal:
            step, last = round(motion.fps) // math.gcd(round(motion.fps), USUAL_RATE), len(motion.root) - 1
            held = np.arange(step * max(1, math.ceil(last / step)) + 1).clip(max=last)
            motion = replace(motion, **{name: getattr(motion, name)[held] for name in ("root", "rotations", "present")})
        yield file_path, motion
