"""The docs' commands for training and research, word for word, with options added that make each run tiny."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.manual import commands
from tests.train.commands import TINY_RENDERS, run
from tests.train.conftest import lifter, motion, one_thread, own_cache  # noqa: F401
from tests.train.test_datasets import folder, walk  # noqa: F401

STEP = ["--steps=1", "--batch=2", *TINY_RENDERS]
TINY = {"train": [*STEP, "--images=2"], "ablate": STEP, "evaluate": ["--bodies=1", "--renders=1"], "run": []}


@pytest.mark.parametrize("page", ["training.md", "research.md"])
def test_a_page(page, motion, folder, short_clip, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    for split, file in zip(("train", "val", "test"), sorted(motion.iterdir()), strict=True):
        Path("motion", split).mkdir(parents=True)
        shutil.copy(file, Path("motion", split))
    links = {"h36m": folder, "3dhp": folder, "cameras.json": folder / "cameras.json", "clip.mp4": short_clip}
    for name, target in links.items():
        Path(name).symlink_to(target)

    for line in commands(page):
        program, *words = shlex.split(line, comments=True)
        assert program == "mocap", f"nothing runs this example: {line}"
        assert run(*words, *TINY[words[0]])
