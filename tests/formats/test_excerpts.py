"""A range is exported at the height that it has in an export of the whole take."""

from dataclasses import replace

import numpy as np
import pytest

from mocap_app.formats.common.motion import each_motion
from mocap_app.formats.options import ExportOptions
from mocap_app.kinematics.rotations import Y
from mocap_app.progress import silent
from tests.takes import make_take, steady_times, walker


@pytest.mark.parametrize("first", [range(90), range(20)], ids=["both", "alone"])
def test_someone_in_the_air_keeps_the_floor_of_the_whole_take(first, tmp_path):
    times = steady_times(90)
    second = walker(times, number=2)
    aloft = np.isin(second.frames, range(40, 50))[:, None]
    second = replace(second, root=second.root + (0.5 * aloft - 1) * Y, contacts=second.contacts & ~aloft)
    take = make_take([walker(times, first), second], times)
    whole, part = (
        [*each_motion(each, tmp_path / "a.bvh", ExportOptions(), silent)][-1][1]
        for each in (take, take.during(range(40, 50)))
    )
    np.testing.assert_allclose(part.root, whole.root[40:50])
