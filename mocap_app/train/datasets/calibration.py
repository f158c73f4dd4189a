"""The JSON file of cameras that the data sets' own files lack: `{subject: {camera: {field: numbers}}}`."""

import json
from pathlib import Path

import numpy as np

from mocap_app.camera.model import Intrinsics
from mocap_app.errors import MocapError
from mocap_app.train.datasets.archive import entry


class Calibration:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._subjects = json.loads(path.read_bytes())
        except OSError as error:
            raise MocapError(f"{path}: {error.strerror}") from error
        except (ValueError, RecursionError) as error:
            raise MocapError(f"{path}: not a JSON file of cameras ({error})") from error

    def numbers(self, subject: str, camera: str, field: str, count: int) -> np.ndarray:
        where = f"{self.path}: camera {camera} of {subject}"
        cameras = entry(self._subjects, subject, f"{self.path}: the file")
        values = entry(entry(cameras, camera, f"{self.path}: {subject}"), field, where)
        numeric = isinstance(values, list) and all(type(v) in (int, float) and abs(v) < 1e9 for v in values)
        if not numeric or len(values) != count:
            raise MocapError(f"{where}: its {field} must be a list of {count} numbers")
        return np.array(values, float)

    def intrinsics(self, subject: str, camera: str, size: tuple[int, int]) -> Intrinsics:
        focal, centre = (self.numbers(subject, camera, field, 2) for field in ("focal_length", "center"))
        fault = f"{self.path}: camera {camera} of {subject}: its focal_length must be in pixels"
        return pinhole(size, focal, centre, fault)


def pinhole(size: tuple[int, int], focal: np.ndarray, centre: np.ndarray, fault: str) -> Intrinsics:
    """From focal lengths and a principal point (2,). `fault` is the message if they cannot be in pixels."""
    if focal.min() < 50:
        raise MocapError(fault)
    shift = (centre - np.divide(size, 2)).tolist()
    return Intrinsics(*size, float(focal[0]), aspect=float(focal[1] / focal[0]), shift=tuple(shift))
