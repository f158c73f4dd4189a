"""The timing that Unreal accepts.

Its importers sample at a whole rate: that of the keys, of the file, or else 30. They drop an animation whose length is
zero, or not a whole number of those frames.
"""

import math
from dataclasses import replace

import numpy as np

from mocap_app.formats.motion import Motion, steady_times
from mocap_app.formats.options import ExportOptions
from mocap_app.take import Take

USUAL_RATE = 30


def at_whole_rate(take: Take, options: ExportOptions) -> ExportOptions:
    return replace(options, fps=max(1, round(options.fps or steady_times(take)[1])))


def with_whole_length(motion: Motion) -> Motion:
    """A motion at a whole rate, with its last pose held until one of Unreal's usual frames ends too."""
    step, last = round(motion.fps) // math.gcd(round(motion.fps), USUAL_RATE), len(motion.root) - 1
    rows = np.arange(step * max(1, math.ceil(last / step)) + 1).clip(max=last)
    return replace(motion, root=motion.root[rows], rotations=motion.rotations[rows], present=motion.present[rows])
