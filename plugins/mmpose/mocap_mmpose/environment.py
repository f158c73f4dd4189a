"""The environment in which mmpose runs, and the `mocap-mmpose-setup` command that makes it."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from mocap_app.system.cache import cache_dir

# mmcv's compiled operators come from conda-forge. mmpose and mmdet are pure Python, but list requirements that no
# longer build, so they are installed without them and what they really need is named here.
_CONDA = (
    "python=3.11 pip mmengine torchvision numpy<2 scipy<1.16 setuptools<80 matplotlib-base six tqdm pycocotools shapely"
)
_PIP = "mmpose==1.3.2 mmdet==3.3.0 json-tricks munkres xtcocotools terminaltables opencv-python-headless<4.12"


def folder() -> Path:
    return Path(os.environ.get("MOCAP_MMPOSE_ENV") or cache_dir() / "mmpose")


def python() -> Path:
    return folder() / ("python.exe" if sys.platform == "win32" else "bin/python")


def main() -> None:
    parser = argparse.ArgumentParser(description=f"Make the environment in which mmpose runs, in {folder()}.")
    parser.add_argument("--cuda", action="store_true", help="for an NVIDIA GPU, rather than for the CPU")
    build = "cuda" if parser.parse_args().cuda else "cpu"
    if not shutil.which("micromamba"):
        sys.exit("micromamba: not found; install it and run this again")
    create = ["micromamba", "create", "--yes", "--prefix", str(folder()), "--override-channels", "-c", "conda-forge"]
    for command in (
        [*create, f"mmcv=2.2.0={build}*", *_CONDA.split()],
        [str(python()), "-I", "-m", "pip", "install", "--no-deps", *_PIP.split()],
    ):
        if subprocess.run(command, check=False).returncode:
            sys.exit(f"{folder()}: the environment could not be made; see the messages above")
    print(f"mmpose is ready in {folder()}")
