"""Named arrays through a pipe. Both environments import this, so it needs nothing but numpy."""

import io
from typing import IO, Any

import numpy as np

_LENGTH_BYTES = 8


def send(pipe: IO[bytes], **arrays: Any) -> None:
    message = io.BytesIO()
    np.savez(message, **arrays)
    pipe.write(message.tell().to_bytes(_LENGTH_BYTES) + message.getvalue())
    pipe.flush()


def receive(pipe: IO[bytes]) -> dict[str, np.ndarray]:
    """The next message, or an empty one if the other side has gone."""
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    message = pipe.read(length)
    return dict(np.load(io.BytesIO(message), allow_pickle=False)) if 0 < length == len(message) else {}
