"""The binary glTF container: a JSON document and one buffer.

The document stays plain dictionaries and the buffer only grows, so whatever a user's file holds that the app does not
know, such as compressed meshes or extensions, is written back untouched.
"""

import json
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from mocap_app.formats.common.motion import Animation
from mocap_app.kinematics.rotations import to_quaternions

VERTICES, INDICES = 34962, 34963
_COMPONENTS = {"uint8": 5121, "uint16": 5123, "float32": 5126}
_SHAPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")
_EMBEDDED = re.compile(r"data:[\w/+.-]*;base64,")


@dataclass
class Glb:
    document: dict[str, Any] = field(default_factory=lambda: {"asset": {"version": "2.0", "generator": "mocap-app"}})
    buffer: bytearray = field(default_factory=bytearray)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises `ValueError` unless the file is whole and needs no other."""
        with path.open("rb") as file:
            header = file.read(_HEADER.size)
            if len(header) < _HEADER.size or _HEADER.unpack(header)[:2] != (b"glTF", 2):
                raise ValueError("it is not binary glTF 2.0")
            rest = memoryview(file.read())
        chunks: dict[bytes, memoryview] = {}
        while len(rest) >= _CHUNK.size and len(chunks) < 2:
            size, kind = _CHUNK.unpack_from(rest)
            chunks[kind], rest = rest[_CHUNK.size :][:size], rest[_CHUNK.size + size :]
            if len(chunks[kind]) < size:
                raise ValueError("it is cut short")
        document = json.loads(bytes(chunks[b"JSON"]), object_hook=_refuse_links)
        if any("uri" in buffer for buffer in document.get("buffers", [])[:1]):
            raise ValueError("its data is not in its binary part; export it again as .glb")
        return cls(document, bytearray(chunks.get(b"BIN\0", b"")))

    def write(self, path: Path) -> None:
        self.document.setdefault("buffers", [{}])[0]["byteLength"] = len(self.buffer)
        text = json.dumps(self.document, separators=(",", ":")).encode()
        chunks = ((b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.buffer + bytes(-len(self.buffer) % 4)))
        body = b"".join(_CHUNK.pack(len(data), kind) + data for kind, data in chunks)
        path.write_bytes(_HEADER.pack(b"glTF", 2, _HEADER.size + len(body)) + body)

    def add(self, kind: str, **item: Any) -> int:
        """Append to one of the document's lists, and give the index."""
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def add_array(self, values: np.ndarray, dtype: str = "float32", target: int | None = None) -> int:
        """Store the rows of an array, and give their accessor."""
        values = values.astype(dtype)
        self.buffer += bytes(-len(self.buffer) % 4)
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": values.nbytes}
        self.buffer += values.tobytes()
        rows = values.reshape(len(values), -1)
        return self.add(
            "accessors",
            bufferView=self.add("bufferViews", **view, **({"target": target} if target else {})),
            componentType=_COMPONENTS[dtype],
            type=_SHAPES[values.shape[1:]],
            count=len(values),
            min=rows.min(0).tolist(),
            max=rows.max(0).tolist(),
        )

    def animate(self, animation: Animation, fps: float) -> None:
        """Make it the document's only animation."""
        curves = [(node, "translation", positions) for node, positions in animation.translations.items()]
        curves += [(node, "rotation", to_quaternions(matrices)) for node, matrices in animation.rotations.items()]
        times = self.add_array(np.arange(len(curves[0][2])) / fps)
        samplers = [{"input": times, "output": self.add_array(values)} for _, _, values in curves]
        channels = [{"sampler": i, "target": {"node": node, "path": what}} for i, (node, what, _) in enumerate(curves)]
        self.document["animations"] = [{"name": "Motion", "samplers": samplers, "channels": channels}]


def _refuse_links(item: dict[str, Any]) -> dict[str, Any]:
    """Whatever opened the export next, Blender included, would follow a link to any file or address."""
    if "uri" in item and not _EMBEDDED.match(str(item["uri"])):
        raise ValueError(f"it refers to another file, {str(item['uri'])[:80]!r}; export it with everything embedded")
    return item
