"""What a lifter makes of a whole recording."""

from copy import copy

import numpy as np

from mocap_app.lift import inputs
from mocap_app.lift.lifter import NetworkLifter
from mocap_app.lift.protocol import Lifter
from mocap_app.lift.windows import Lifted, lift
from mocap_app.train.datasets.recording import SHARED, Recording


def lift_recording(lifter: Lifter, recording: Recording) -> Lifted:
    """One that was trained on such recordings reads all 17 points. Any other would take four for eyes and fingers."""
    points = recording.points(recording.grid)
    if isinstance(lifter, NetworkLifter) and lifter.keypoints:
        lifter = copy(lifter)
        lifter.keypoints = None
    else:
        points = inputs.restrict(points, SHARED)
    return lift(lifter, points, np.zeros(len(points)))
