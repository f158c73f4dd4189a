"""The app as users get it. These tests take minutes, and run only when their folder is named."""

import pytest

from tests.gui.display import xvfb


@pytest.fixture(scope="session")
def display():
    with xvfb() as name:
        yield name
