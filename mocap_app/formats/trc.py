"""TRC markers for OpenSim, in metres, with X forward, Y up and Z right: the joint centres, then Rajagopal's markers."""

from pathlib import Path

import numpy as np

from mocap_app.formats.common.motion import each_motion
from mocap_app.formats.common.text import one_line
from mocap_app.formats.opensim import rajagopal, setup_files
from mocap_app.formats.options import ExportOptions
from mocap_app.progress import Progress
from mocap_app.take import Take

KEYS = "DataRate CameraRate NumFrames NumMarkers Units OrigDataRate OrigDataStartFrame OrigNumFrames"


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    for file_path, motion in each_motion(take, path, options, progress):
        model_markers = rajagopal.markers(motion)
        markers = np.concatenate([motion.markers(), np.stack([*model_markers.values()], 1)], 1)[..., ::-1] * [1, 1, -1]
        times = motion.start + np.arange(len(markers)) / motion.fps
        _write_table(file_path, [*motion.skeleton.names, *model_markers], times, markers, motion.fps)
        factors = rajagopal.scale_factors(motion)
        setup_files.write_scale(file_path, {body: factor[::-1] for body, factor in factors.items()})
        setup_files.write_inverse_kinematics(file_path, model_markers, times[motion.present.argmax() :])


def _write_table(path: Path, names: list[str], times: np.ndarray, markers: np.ndarray, fps: float) -> None:
    count, rate = len(markers), f"{fps:.6f}"
    header: list[list[object]] = [
        ["PathFileType", 4, "(X/Y/Z)", one_line(path.name)],
        [*KEYS.split()],
        [rate, rate, count, len(names), "m", rate, 1, count],
        ["Frame#", "Time", *(f"{name}\t\t" for name in names)],
        ["", "", *(f"{axis}{number}" for number in range(1, len(names) + 1) for axis in "XYZ")],
        [],
    ]
    table = np.column_stack([np.arange(count) + 1, times, markers.reshape(count, -1)])
    layout = "\t".join(["%d", "%.6f", *["%.5f"] * markers[0].size]) + "\n"
    with path.open("w", encoding="utf-8") as file:
        file.writelines("\t".join(map(str, cells)) + "\n" for cells in header)
        file.writelines((layout % tuple(row.tolist())).replace("nan", "NaN") for row in table)
