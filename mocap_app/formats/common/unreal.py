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


def timed_motions(take: Take, path: Path, options: ExportOptions, progress: Progress) -> Iterator[tuple[Path, Motion]]:
    """`each_motion`, with a rate and a length that Unreal accepts if the preset is Unreal's."""
    if options.preset != "unreal":
        return each_motion(take, path, options, progress)
    motions = each_motion(take, path, at_whole_rate(take, options), progress)
    return ((file_path, _with_whole_length(motion)) for file_path, motion in motions)


def at_whole_rate(take: Take, options: ExportOptions) -> ExportOptions:
    return replace(options, fps=max(1, round(options.fps or steady_times(take)[1])))


def _with_whole_length(motion: Motion) -> Motion:
    """A motion at a whole rate, with its last pose held until one of Unreal's usual frames ends too."""
    step, last = round(motion.fps) // math.gcd(round(motion.fps), USUAL_RATE), len(motion.root) - 1
    rows = np.arange(step * max(1, math.ceil(last / step)) + 1).clip(max=last)
    return replace(motion, root=motion.root[rows], rotations=motion.rotations[rows], present=motion.present[rows])
