"""The files that the app reads and writes, one module for each format.

Importing this package loads only the standard library; a format's module loads when it is first used.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mocap_app.errors import MocapError


@dataclass(frozen=True)
class Exporter:
    title: str
    suffix: str
    """How the file's name ends, in lower case."""
    writer: str
    """`module:function`, called with (take, path, options, progress). `path` lies in an empty folder, and whatever
    the writer leaves there is the export."""
    options: tuple[str, ...] = ()
    """The fields of `ExportOptions` that the format obeys."""
    check: str | None = None
    """`module:function`, called with (options) before any work, to raise `MocapError` if the export cannot succeed."""


_RIG = ("preset", "fps", "in_place")
_BODY = (*_RIG, "character")
EXPORTERS = {
    "csv": Exporter("Joint positions (CSV)", ".csv", "mocap_app.formats.positions_csv:write", ("space",)),
    "bvh": Exporter("BVH animation", ".bvh", "mocap_app.formats.bvh:write", _RIG),
    "glb": Exporter("glTF character", ".glb", "mocap_app.formats.gltf:write", _BODY, "mocap_app.formats.gltf:check"),
    "fbx": Exporter("FBX character", ".fbx", "mocap_app.formats.fbx:write", _BODY, "mocap_app.formats.fbx:check"),
    "angles": Exporter("Joint angles (CSV)", ".angles.csv", "mocap_app.formats.angles_csv:write"),
    "trc": Exporter("OpenSim markers (TRC)", ".trc", "mocap_app.formats.trc:write", ("fps",)),
    "c3d": Exporter("C3D markers", ".c3d", "mocap_app.formats.c3d:write", ("fps",)),
    "mp4": Exporter("Video with a 3D view (MP4)", ".mp4", "mocap_app.formats.mp4:write", ("fps",)),
}


def format_of(path: Path, exporters: Mapping[str, Exporter] = EXPORTERS) -> str:
    """The name of the format with the longest suffix that fits, so that `.angles.csv` wins over `.csv`."""
    fitting = [name for name, exporter in exporters.items() if path.name.lower().endswith(exporter.suffix)]
    if not fitting:
        suffixes = ", ".join(exporter.suffix for exporter in exporters.values())
        raise MocapError(f"{path}: unknown format; end the name with one of {suffixes}")
    return max(fitting, key=lambda name: len(exporters[name].suffix))
