"""The `.mocap` project: a whole Take, with its observations, settings and edits.

It is an uncompressed zip of `project.json` and the `.npy` arrays that it names: see `schema`. Nothing in it is code.
"""

import json
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from mocap_app.errors import MocapError
from mocap_app.formats.project.codec import Decoder, check_take, encode
from mocap_app.formats.project.links import Link, find, fingerprint, last_path, link_to
from mocap_app.formats.project.migrations import from_version_1
from mocap_app.formats.project.schema import NAMES, VERSION
from mocap_app.observations import Clip
from mocap_app.system.files import atomic, writing
from mocap_app.system.overwriting import is_unchanged_export
from mocap_app.take import Take

SUFFIX = ".mocap"
INDEX = "project.json"
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, EOFError, ArithmeticError, RuntimeError, MemoryError)


@dataclass(frozen=True, eq=False)
class SavedClip(Clip):
    """A clip that knows its video even while that is missing or replaced, so that saving forgets nothing."""

    fingerprint: str = ""
    last_seen: Path = Path()
    links: tuple[Link, ...] = ()
    """Those of the project that it was opened from. They stand in for files that are missing when it is saved."""
    origin: str = ""
    """The fingerprint of the project that it was opened from."""


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def save(take: Take, path: Path) -> None:
    clip = take.clip if isinstance(take.clip, SavedClip) else SavedClip(**vars(take.clip), last_seen=take.clip.path)
    opened = {link.name: link for link in clip.links}

    def link(file: Path, known_fingerprint: str = "") -> Link:
        old = None if fingerprint(file) else opened.get(file.name)
        if old and old.token and not last_path(old):  # Only another machine knows its path.
            return old
        return link_to(file, path.parent, known_fingerprint or (old.fingerprint if old else ""))

    # A version 1 project may hold the path of another operating system. That class knows both kinds.
    model, either = Path(take.settings.model), PureWindowsPath(take.settings.model)
    links = {"video": link(clip.last_seen, clip.fingerprint)}
    if either.root or (model.suffix and model.is_file()):  # A file that is called `app` is not that model's weights.
        model = Path(either.as_posix()) if either.drive else model
        links["weights"], take = link(model), _with_model(take, model.name)
    take = _with_clip(take, replace(clip, path=Path(clip.last_seen.name)))
    with writing(path), atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        index = dict(NAMES.values()) | {name: encode(each, Link, archive) for name, each in links.items()}
        archive.writestr(INDEX, json.dumps({"version": VERSION, **index, "take": encode(take, Take, archive)}))


def load(path: Path) -> Take:
    """Open a project and look for its video. If `take.clip.path` does not exist it was not found: see `relink`."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > path.stat().st_size:
                raise ValueError("it is compressed")
            index = json.loads(archive.read(INDEX))
            if index["version"] > VERSION:
                raise MocapError(f"{path}: saved by a newer version of the app; update the app to open it")
            if index["version"] == 1:
                index = from_version_1(index, archive)
            decode = Decoder(archive, index)
            take, video = decode(index["take"], Take, "take"), decode(index["video"], Link, "video")
            weights = decode(index.get("weights"), (Link, None), "weights")
            old = decode(index.get("old_path"), (Path, None), "video") or last_path(video)
        check_take(take)
    except OSError as error:
        raise MocapError(f"{path}: cannot be read: {error.strerror or error}") from error
    except (zipfile.BadZipFile, *_DAMAGE) as error:
        raise MocapError(f"{path}: not a project, or a damaged one ({error})") from error

    folder = path.absolute().parent
    if weights:
        was = last_path(weights)
        take = _with_model(take, str(find(weights, folder, was) or was or folder / weights.name))
    found, old = find(video, folder, old), old or folder / video.name
    links = (video, weights) if weights else (video,)
    known = vars(take.clip) | {"path": found or _missing(old), "last_seen": found or old}
    clip = SavedClip(**known, fingerprint=video.fingerprint, links=links, origin=fingerprint(path))
    return _with_clip(take, clip)


def was_opened_from(take: Take, path: Path) -> bool:
    """Whether the take comes from that project, as it is now."""
    return isinstance(take.clip, SavedClip) and take.clip.origin == fingerprint(path)


def would_lose(path: Path, take: Take | None) -> bool:
    """Whether the project at `path` holds corrections that the take, or a new capture, lacks."""
    try:
        saved = load(path)
    except MocapError:
        return zipfile.is_zipfile(path)  # It may be from a newer version of the app.
    # Someone whom the user added by a box leaves no edit.
    added = take and saved.observations.tracks.keys() - take.observations.tracks.keys()
    return bool((added and not is_unchanged_export(path)) or set(saved.edits) - set(take.edits if take else ()))


def fingerprinted(clip: Clip) -> SavedClip:
    """The clip of a video that has just been read, tied to what the file holds now."""
    return SavedClip(**vars(clip), fingerprint=fingerprint(clip.path), last_seen=clip.path)


def recheck(take: Take) -> Take:
    """The take without its video, if another has replaced that since it was captured or opened."""
    clip = take.clip
    if isinstance(clip, SavedClip) and clip.fingerprint and fingerprint(clip.path) not in ("", clip.fingerprint):
        return _with_clip(take, replace(clip, path=_missing(clip.path)))
    return take


def relink(take: Take, video: Path) -> Take:
    """The opened project with its video at a new place. Refuses any other video."""
    clip = take.clip
    if not (found := fingerprint(video)):
        raise MocapError(f"{video}: cannot be read")
    if not isinstance(clip, SavedClip):
        return _with_clip(take, replace(clip, path=video))
    if clip.fingerprint and found != clip.fingerprint:
        raise MocapError(f"{video}: not the video that this project was made from, which was {clip.last_seen.name}")
    return _with_clip(take, replace(clip, path=video, last_seen=video.absolute()))


def _missing(video: Path) -> Path:
    """Another video may have taken the old name, and must not be shown under this motion."""
    return video.with_stem(f"{video.stem} (changed)") if fingerprint(video) else video


def _with_clip(take: Take, clip: Clip) -> Take:
    return replace(take, observations=replace(take.observations, clip=clip))


def _with_model(take: Take, model: str) -> Take:
    return replace(take, settings=replace(take.settings, model=model))
