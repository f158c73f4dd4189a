"""OpenPose's `--write_json`, which other programs write too: a folder with one file for each frame."""

import json
from pathlib import Path

from mocap_app.formats.keypoint_files.contents import MAX_BYTES, Contents, ImportedDetection
from mocap_app.formats.keypoint_files.layouts import to_points
from mocap_app.formats.keypoint_files.numbering import series

_ENDING = "_keypoints"


def read(path: Path) -> Contents:
    """`path` is the folder, or any one file of the sequence."""
    files, owners, bodies = sequence(path), [], []
    for index, file in enumerate(files):
        try:
            for person in json.loads(file.read_bytes())["people"]:
                # Some programs keep the place of a person who is not seen with an empty entry.
                if person and (body := person.get("pose_keypoints") or person["pose_keypoints_2d"]):
                    identity = person.get("person_id", [-1])
                    owners.append((index, None if identity in ([-1], -1) else str(identity)))
                    bodies.append(body)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{file.name} is not a frame of OpenPose keypoints ({error})") from error
    detections = [ImportedDetection(*owner, points) for owner, points in zip(owners, to_points(bodies), strict=True)]
    return Contents(detections, [file.stem.removesuffix(_ENDING) for file in files])


def is_folder(folder: Path) -> bool:
    """Files that OpenPose itself named outrank any images beside them. Others may be the images' annotations."""
    files = json_files(folder)
    if any(file.stem.endswith(_ENDING) for file in files):
        return True
    if not files:
        return False
    from mocap_app.video.stills import images_in

    return not images_in(folder) and any(map(is_frame, files))


def is_frame(file: Path) -> bool:
    return file.is_file() and file.stat().st_size <= MAX_BYTES and b'"people"' in file.read_bytes()


def json_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() == ".json")


def sequence(path: Path) -> list[Path]:
    files = json_files(path) if path.is_dir() else sorted({path, *json_files(path.parent)})
    videos: dict[str, list[Path]] = {}
    for file, name in zip(files, series([file.stem for file in files]), strict=True):
        videos.setdefault(name, []).append(file)
    if not path.is_dir():
        return next(frames for frames in videos.values() if path in frames)
    # Settings and calibrations may lie among the frames.
    own = {name: some for name, some in videos.items() if name.endswith(_ENDING)}
    videos = own or {name: some for name, some in videos.items() if any(map(is_frame, some))}
    files = [file for frames in videos.values() for file in frames]
    if 1 < len(videos) < len(files):
        first, second, *_ = videos
        raise ValueError(f"it holds the keypoints of {first!r} and {second!r}; open one file of the video wanted")
    return files
