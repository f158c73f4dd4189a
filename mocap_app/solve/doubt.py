"""Which frames the user should check: those that the lifter is unsure of, and those that disagree with the picture."""

import numpy as np

from mocap_app.keypoints import TO_JOINTS
from mocap_app.kinematics.limbs import LIMB_JOINTS
from mocap_app.lift.inputs import SEEN
from mocap_app.lift.segments import LiftedSegment
from mocap_app.solve.config import SOLVER
from mocap_app.solve.filters import blur
from mocap_app.solve.reprojection import misses


def find_doubt(segment: LiftedSegment, solved: np.ndarray) -> np.ndarray:
    """(G,) from 0 to 1, given the final joints (G, J, 3) in the form of `Lifted.positions`."""
    lifted = segment.lifted
    in_sight = (segment.points[..., SEEN] @ TO_JOINTS.T > 0.99)[:, LIMB_JOINTS]
    expected = lifted.error[:, LIMB_JOINTS] * in_sight
    (before, confidence), (after, _) = (
        misses(lifted.hips[:, None] + each, segment.points) for each in (lifted.positions, solved)
    )
    before, after = (blur(np.linalg.norm(miss, axis=-1) * confidence, 0.1) for miss in (before, after))
    mean = np.hypot(expected.sum(1) / in_sight.sum(1).clip(1), before.sum(1) / confidence.sum(1).clip(1) / 2)
    ratios = (
        mean / SOLVER.doubtful_mean_m,
        expected.max(1) / SOLVER.doubtful_worst_m,
        after.max(1) / SOLVER.doubtful_miss_m,
    )
    worst = np.max(ratios, axis=0) ** 4
    return worst / (worst + 1)
