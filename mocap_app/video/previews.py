"""A small picture of every frame, to show while the real one is decoded from a keyframe that may lie seconds back."""

import io
import threading
from collections.abc import Callable
from contextlib import closing, suppress

import cv2
import numpy as np

from mocap_app.errors import MocapError
from mocap_app.system.cache import scratch_file
from mocap_app.video.video import Video

_SIDE = 640
_QUALITY = 75
_MOST_BYTES = 1e9
"""About twenty minutes at 30 fps."""
_QUICK_PIXELS = 40 * 1920 * 1080
"""A jump that decodes no more than this needs no preview."""


class Previews:
    """They are made in order on a thread of their own, which pauses while `busy` says so."""

    def __init__(self, video: Video, busy: Callable[[], bool]) -> None:
        self._video, self._busy = video, busy
        self._file, self._room = scratch_file(_MOST_BYTES)
        self._ends = [0]
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._make, name="previews", daemon=True)
        self._thread.start()

    @property
    def finished(self) -> bool:
        return not self._thread.is_alive()

    def rgb(self, frame: int) -> np.ndarray | None:
        """None if that frame has none yet."""
        with self._lock:
            if frame + 1 >= len(self._ends):
                return None
            self._file.seek(self._ends[frame])
            jpeg = self._file.read(self._ends[frame + 1] - self._ends[frame])
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        with self._lock:
            self._ends.clear()
            self._file.close()

    def _make(self) -> None:
        clip = self._video.clip
        if self._video.longest_seek * clip.width * clip.height <= _QUICK_PIXELS or not self._wait_until_idle():
            return
        # A video that has gone, or a full disk, costs only the previews.
        with suppress(OSError, MocapError), closing(self._video.frames()) as frames:
            for frame in frames:
                bgr = cv2.cvtColor(frame.rgb(_SIDE), cv2.COLOR_RGB2BGR)
                jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1]
                with self._lock:
                    end = self._file.seek(0, io.SEEK_END) + len(jpeg)
                    if end > self._room or self._file.write(jpeg.data) != len(jpeg):
                        return
                    self._ends.append(end)
                if not self._wait_until_idle():
                    return

    def _wait_until_idle(self) -> bool:
        """Wait until there is nothing more urgent. False if they are no longer wanted."""
        while self._busy() and not self._closed.wait(0.05):
            pass
        return not self._closed.is_set()
