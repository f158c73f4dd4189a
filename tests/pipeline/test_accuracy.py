"""The errors of a default capture on real footage, by the scorer that docs/figures.md uses."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import mocap

SHARED = Path(__file__).parents[3] / "shared"
# The published figures, and about 4% for the difference between CPUs.
MOST = {"reference": {"pa": 39, "mpjpe": 56.5, "accel": 3.8}, "hard": {"pa": 73, "mpjpe": 113.5, "accel": 6.4}}
LEAST = {"reference": {"peak": 0.97, "found": 0.99}, "hard": {"peak": 0.88, "found": 0.97}}


@pytest.mark.parametrize("name", MOST)
def test_real_footage_is_captured_as_well_as_is_published(name, tmp_path):
    footage = SHARED / "data" / "real" / name
    if not footage.exists():
        pytest.skip("the real footage is not beside the project")
    result = mocap("run", *sorted(footage.glob("*.mp4")), "--out-dir", tmp_path, "--format", "csv", "--space", "camera")
    assert result.returncode == 0, result.stderr
    table = subprocess.check_output([sys.executable, SHARED / "tools" / "score.py", footage, tmp_path], text=True)
    words = table.splitlines()[-1].split()[1:]
    means = dict(zip(words[::2], map(float, words[1::2]), strict=True))
    assert all(means[measure] <= most for measure, most in MOST[name].items()), table
    assert all(means[measure] >= least for measure, least in LEAST[name].items()), table
