"""The `.mocap` project: a whole Take, with its observations, settings and edits.

It is an uncompressed zip of `project.json` and the `.npy` arrays that it names. Nothing in it is code.
"""

import hashlib
import json
import zipfile
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.files import atomic, writing
from mocap_app.formats.project_checks import check_take
from mocap_app.formats.project_codec import decode, encode
from mocap_app.observations import Clip
from mocap_app.take import Take

SUFFIX = ".mocap"
VERSION = 1
INDEX = "project.json"
SAMPLE_BYTES = 1 << 20
"""How much of each end of a video goes into its fingerprint."""
MAX_DEPTH = 8
"""How many of the folders above a video are taken to have moved with it."""
_DAMAGE = (zipfile.BadZipFile, ValueError, TypeError, LookupError, EOFError, ArithmeticError, RuntimeError, MemoryError)


@dataclass(frozen=True, eq=False)
class SavedClip(Clip):
    """A clip that knows its video even while that is missing or replaced, so that saving forgets nothing."""

    fingerprint: str = ""
    last_seen: Path = Path()


@dataclass(frozen=True)
class _Link:
    """Where the video was at the time of saving, and which video it is."""

    video: Path
    fingerprint: str


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def save(take: Take, path: Path) -> None:
    clip = take.clip
    video, fingerprint = (clip.last_seen, clip.fingerprint) if isinstance(clip, SavedClip) else (clip.path, "")
    link = _Link(video.absolute(), fingerprint or _fingerprint(video))
    with writing(path), atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        index = {"version": VERSION, "video": encode(link, _Link, archive), "take": encode(take, Take, archive)}
        archive.writestr(INDEX, json.dumps(index))


def load(path: Path) -> Take:
    """Open a project and look for its video. If `take.clip.path` does not exist it was not found: see `relink`."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > path.stat().st_size:
                raise ValueError("it is compressed")
            index = json.loads(archive.read(INDEX))
            if index["version"] > VERSION:
                raise MocapError(f"{path}: saved by a newer version of the app; update the app to open it")
            take, link = decode(index["take"], Take, archive), decode(index["video"], _Link, archive)
        check_take(take)
    except OSError as error:
        raise MocapError(f"{path}: cannot be read: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise MocapError(f"{path}: not a project, or a damaged one ({error})") from error

    found = _find(link, path.absolute().parent)
    known = vars(take.clip) | {"path": found or _missing(link.video)}
    return _with_clip(take, SavedClip(**known, fingerprint=link.fingerprint, last_seen=found or link.video))


def fingerprinted(clip: Clip) -> SavedClip:
    """The clip of a video that has just been read, tied to what the file holds now."""
    return SavedClip(**vars(clip), fingerprint=_fingerprint(clip.path), last_seen=clip.path)


def recheck(take: Take) -> Take:
    """The take without its video, if another has replaced that since it was captured or opened."""
    clip = take.clip
    if isinstance(clip, SavedClip) and clip.fingerprint and _fingerprint(clip.path) not in ("", clip.fingerprint):
        return _with_clip(take, replace(clip, path=_missing(clip.path)))
    return take


def relink(take: Take, video: Path) -> Take:
    """The opened project with its video at a new place. Refuses any other video."""
    clip = take.clip
    fingerprint = _fingerprint(video)
    if not fingerprint:
        raise MocapError(f"{video}: cannot be read")
    if not isinstance(clip, SavedClip):
        return _with_clip(take, replace(clip, path=video))
    if clip.fingerprint and fingerprint != clip.fingerprint:
        raise MocapError(f"{video}: not the video that this project was made from, which was {clip.last_seen.name}")
    return _with_clip(take, replace(clip, path=video, last_seen=video.absolute()))


def _missing(video: Path) -> Path:
    """Another video may have taken the old name, and must not be shown under this motion."""
    return video.with_stem(f"{video.stem} (changed)") if _fingerprint(video) else video


def _with_clip(take: Take, clip: Clip) -> Take:
    return replace(take, observations=replace(take.observations, clip=clip))


def _find(link: _Link, folder: Path) -> Path | None:
    """Look where the video would be had it moved with the project, where it was, and then beside the project."""
    if not link.fingerprint:  # The video was already gone when the project was first saved.
        return link.video if _fingerprint(link.video) else None
    tails = [Path(*link.video.parts[-count:]) for count in range(1, min(len(link.video.parts), MAX_DEPTH))]
    places = [*(base / tail for base in (folder, *folder.parents) for tail in tails), link.video]
    renamed = (other for other in folder.glob("*") if link.fingerprint.startswith(f"{_size(other)}-"))
    return next((place for place in chain(places, renamed) if _fingerprint(place) == link.fingerprint), None)


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def _fingerprint(video: Path) -> str:
    """Tells videos apart without reading all of one; for a folder, its first picture. Empty if there is none."""
    try:
        if video.is_dir():
            from mocap_app.video.stills import images_in

            video = min(images_in(video), default=video)
        if not video.is_file():
            return ""
        size = video.stat().st_size
        with video.open("rb") as file:
            digest = hashlib.sha256(file.read(SAMPLE_BYTES))
            file.seek(max(0, size - SAMPLE_BYTES))
            digest.update(file.read(SAMPLE_BYTES))
    except (OSError, ValueError):
        return ""
    return f"{size}-{digest.hexdigest()}"
