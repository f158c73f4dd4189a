"""2D keypoints that other programs found, read as Observations.

Each program's module turns its file into `Sighting`s, or raises `ValueError` with the cause.
"""

import json
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.formats.keypoint_files import alphapose, deeplabcut, mmpose, openpose
from mocap_app.formats.keypoint_files.assemble import assemble
from mocap_app.formats.keypoint_files.sighting import Sighting
from mocap_app.observations import Clip, Observations

SUFFIXES = (".json", ".csv")
MAX_BYTES = 1 << 30


def is_keypoint_file(path: Path) -> bool:
    """By name alone. A folder counts if it holds OpenPose's files."""
    return any(path.glob("*_keypoints.json")) if path.is_dir() else path.suffix.lower() in SUFFIXES


def files_of(path: Path) -> list[Path]:
    """Every file that `read` may take its keypoints from."""
    if path.is_dir():
        return sorted(path.glob("*_keypoints.json"))
    one_of_many = path.is_file() and path.stat().st_size <= MAX_BYTES and b'"people"' in path.read_bytes()
    return sorted(openpose.sequence(path)) if one_of_many else [path]


def read(
    path: Path, clip: Clip | None = None, fps: float | None = None, size: tuple[int, int] | None = None
) -> Observations:
    """These files state no frame rate or picture size: they come from the video's `clip`, else from `fps` and `size`
    (width, height), else they are assumed and the clip's notes say so.
    """
    try:
        return assemble(_sightings(path), path, clip, fps, size)
    except OSError as error:
        raise MocapError(f"{error.filename or path}: cannot be read: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise MocapError(f"{path}: not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from error
    except ValueError as error:
        raise MocapError(f"{path}: {error}") from error
    except KeyError as error:
        raise MocapError(f"{path}: an entry lacks {error}") from error
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise MocapError(f"{path}: its keypoints are not laid out as expected ({error})") from error


def _sightings(path: Path) -> list[Sighting]:
    if path.is_dir():
        return openpose.read(path)
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("keypoint files of up to 1 GB can be read; split it")
    if path.suffix.lower() == ".csv":
        return deeplabcut.read(path)
    match json.loads(path.read_bytes()):
        case {"people": _}:
            return openpose.read(path)
        case [{"image_id": _}, *_] as entries:
            return alphapose.read(entries)
        case [{"instances": _} | {"keypoint_scores": _}, *_] | {"instance_info": _} as document:
            return mmpose.read(document)
        case []:
            return []
    raise ValueError("not keypoints from OpenPose, AlphaPose or MMPose")
