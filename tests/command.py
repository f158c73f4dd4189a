"""Runs the real `mocap` command."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from mocap_app.skeleton import JOINTS

MOCAP = Path(sys.executable).with_name("mocap")


def mocap(*words, cwd=None, **environment):
    command = [MOCAP, *map(str, words)]
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)


def assert_refused(result, *phrases):
    assert result.returncode == 1, result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert all(str(phrase) in result.stderr for phrase in phrases), result.stderr


def read_csv(path):
    """Frames (F,), and positions (F, J, 3)."""
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    positions = [[[float(row[f"{joint}_{axis}"]) for axis in "xyz"] for joint in JOINTS] for row in rows]
    return np.array([int(row["frame"]) for row in rows]), np.array(positions)


def millimetres(first, second):
    """The mean distance between two sets of positions."""
    return 1000 * np.linalg.norm(first - second, axis=-1).mean()
