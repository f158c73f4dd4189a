"""Real files that are kept beside the repository, and not in it."""

from pathlib import Path

import pytest


def shared_input(name):
    path = Path(__file__).parents[2] / "shared" / "data" / "inputs" / name
    if not path.exists():
        pytest.skip(f"../shared/data/inputs/{name} is not here")
    return path
