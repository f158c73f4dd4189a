"""What the bundle's program runs."""

import os
import sys
from pathlib import Path

from mocap_app.cli import command

os.environ.setdefault("MOCAP_MODELS", str(Path(__file__).parent / "models"))
# The loader has already read the bundle's path. Blender and the file manager must not load their libraries from it.
if sys.platform == "linux":
    del os.environ["LD_LIBRARY_PATH"]
    if users_own := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
        os.environ["LD_LIBRARY_PATH"] = users_own
sys.exit(command())
