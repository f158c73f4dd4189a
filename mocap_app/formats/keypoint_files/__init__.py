"""2D keypoints that other programs found, read as Observations.

Each program's module turns its file into `Contents`, or raises `ValueError` with the cause.
"""

import json
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.formats.keypoint_files import alphapose, deeplabcut, mmpose, openpose
from mocap_app.formats.keypoint_files.assemble import assemble
from mocap_app.formats.keypoint_files.contents import MAX_BYTES, Contents
from mocap_app.observations import Clip, Observations

SUFFIXES = (".json", ".csv", ".h5", ".hdf5", ".pickle")


def is_keypoint_file(path: Path) -> bool:
    """A file by its name alone. A folder counts if it holds OpenPose's files."""
    return openpose.is_folder(path) if path.is_dir() else path.suffix.lower() in SUFFIXES


def files_of(path: Path) -> list[Path]:
    """Every file that `read` may take its keypoints from."""
    if path.is_dir():
        return openpose.json_files(path)
    return openpose.sequence(path) if path.suffix.lower() == ".json" and openpose.is_frame(path) else [path]


def read(
    path: Path, clip: Clip | None = None, fps: float | None = None, size: tuple[int, int] | None = None
) -> Observations:
    """The frame rate and picture size come from the video's `clip`, else from `fps` and `size` (width, height), else
    they are assumed and the clip's notes say so. Pictures that are named by their times give their own rate.
    """
    try:
        return assemble(_contents(path), path, clip, fps, size)
    except OSError as error:
        raise MocapError(f"{error.filename or path}: cannot be read: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise MocapError(f"{path}: not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from error
    except ValueError as error:
        raise MocapError(f"{path}: {' '.join(str(error).splitlines())}") from error
    except KeyError as error:
        raise MocapError(f"{path}: an entry lacks {error}") from error
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise MocapError(f"{path}: its keypoints are not laid out as expected ({error})") from error


def _contents(path: Path) -> Contents:
    if path.is_dir():
        return openpose.read(path)
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("keypoint files of up to 1 GB can be read; split it")
    match path.suffix.lower():
        case ".csv":
            return deeplabcut.read_csv(path)
        case ".h5" | ".hdf5":
            return deeplabcut.read_hdf(path)
        case ".pickle":
            raise ValueError("a pickle can run code, so it is not read; open DeepLabCut's .h5 or .csv instead")
    match json.loads(path.read_bytes()):
        case {"people": _}:
            return openpose.read(path)
        case [{"image_id": _}, *_] as entries:
            return alphapose.read(entries)
        case [{"instances": _} | {"keypoint_scores": _}, *_] | {"instance_info": _} as document:
            return mmpose.read(document)
        case []:
            return Contents([])
    raise ValueError("not keypoints from OpenPose, AlphaPose or MMPose")
