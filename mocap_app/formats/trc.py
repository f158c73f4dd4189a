"""TRC markers for OpenSim: the joint centres in metres, with X forward, Y up and Z right."""

from pathlib import Path

import numpy as np

from mocap_app.formats.motion import each_motion
from mocap_app.formats.options import ExportOptions
from mocap_app.formats.text import one_line
from mocap_app.progress import Progress
from mocap_app.skeleton import JOINTS
from mocap_app.take import Take

KEYS = "DataRate CameraRate NumFrames NumMarkers Units OrigDataRate OrigDataStartFrame OrigNumFrames"


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    for file_path, motion in each_motion(take, path, options, progress):
        markers = motion.markers()[..., ::-1] * [1, 1, -1]
        count, rate = len(markers), f"{motion.fps:.6f}"
        header: list[list[object]] = [
            ["PathFileType", 4, "(X/Y/Z)", one_line(file_path.name)],
            [*KEYS.split()],
            [rate, rate, count, len(JOINTS), "m", rate, 1, count],
            ["Frame#", "Time", *(f"{joint}\t\t" for joint in JOINTS)],
            ["", "", *(f"{axis}{number}" for number in range(1, len(JOINTS) + 1) for axis in "XYZ")],
            [],
        ]
        rows = np.arange(count)
        table = np.column_stack([rows + 1, motion.start + rows / motion.fps, markers.reshape(count, -1)])
        layout = "\t".join(["%d", "%.6f", *["%.5f"] * markers[0].size]) + "\n"
        with file_path.open("w", encoding="utf-8") as file:
            file.writelines("\t".join(map(str, cells)) + "\n" for cells in header)
            file.writelines((layout % tuple(row)).replace("nan", "NaN") for row in table)
