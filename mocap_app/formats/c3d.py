"""C3D markers: the joint centres in millimetres with Z up, as gait laboratories have them."""

from pathlib import Path

import ezc3d
import numpy as np

from mocap_app.errors import MocapError
from mocap_app.formats.motion import each_motion
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import Progress
from mocap_app.skeleton import JOINTS
from mocap_app.take import Take

MAX_FRAMES = 65534
"""The header counts frames in 16 bits, and readers take the last value to mean that it overflowed."""
BYTES_PER_POINT = 16


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    for file_path, motion in each_motion(take, path, options, progress):
        count = len(motion.root)
        if count > MAX_FRAMES:
            raise MocapError(
                f"{path.name}: C3D holds up to {MAX_FRAMES} frames, not {count}; lower the rate or trim the take"
            )
        x, y, z = 1000 * motion.markers().T
        c3d = ezc3d.c3d()
        point = c3d["parameters"]["POINT"]
        point["RATE"]["value"], point["UNITS"]["value"], point["LABELS"]["value"] = [motion.fps], ["mm"], list(JOINTS)
        c3d.add_parameter("POINT", "X_SCREEN", "+X")
        c3d.add_parameter("POINT", "Y_SCREEN", "+Z")
        c3d["data"]["points"] = np.stack([x, -z, y])
        # ezc3d changes a name that ends in `.C3D`, and says nothing when the disk is full.
        draft = path.with_name("draft.tmp.c3d")
        c3d.write(str(draft))
        if draft.stat().st_size < x.size * BYTES_PER_POINT:
            raise OSError("only part of it reached the disk")
        draft.replace(file_path)
