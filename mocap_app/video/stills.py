"""A photo, or a folder of numbered images, as a source of numbered pictures."""

import warnings
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageOps

from mocap_app.errors import MocapError
from mocap_app.observations import Clip
from mocap_app.system.files import natural_order
from mocap_app.video import limits
from mocap_app.video.frame import Display

SUFFIXES = (".avif", ".bmp", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tga", ".tif", ".tiff", ".webp")
_FPS = 30

register_heif_opener()
# The app has a lower limit of its own, and a message for it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def images_in(folder: Path) -> list[Path]:
    images = (path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and not path.name.startswith("."))
    return sorted(images, key=lambda path: natural_order(path.name))


class Stills:
    """Keeps no file position, so it is its own reader, for any number of threads."""

    longest_seek = 0

    def __init__(self, path: Path) -> None:
        self._files = images_in(path) if path.is_dir() else [path]
        if not self._files:
            raise MocapError(f"{path}: the folder holds no images")
        limits.check_length(path, len(self._files), 0)
        first, focal = self._first_readable()
        self.display = Display(first.width, first.height)
        notes = (f"Images have no frame rate, so {_FPS} fps is assumed; set the capture rate if it was another.",)
        times = np.arange(len(self._files)) / _FPS
        self.clip = Clip(path, first.width, first.height, times, focal, notes if len(times) > 1 else ())

    def _first_readable(self) -> tuple[av.VideoFrame, float | None]:
        for file in self._files[:-1]:
            with suppress(MocapError):
                return _read(file)
        return _read(self._files[-1])

    def reader(self, share: float) -> "Stills":
        return self

    def close(self) -> None:
        pass

    def decode_start(self, frame: int) -> int:
        return frame

    def pictures(self, start: int) -> Generator[tuple[int, av.VideoFrame], None, None]:
        for index in range(start, len(self._files)):
            with suppress(MocapError):
                yield index, _read(self._files[index])[0]


def _read(path: Path) -> tuple[av.VideoFrame, float | None]:
    """The upright picture, and its 35 mm equivalent focal length."""
    try:
        with Image.open(path, formats=[Image.registered_extensions()[suffix] for suffix in SUFFIXES]) as image:
            limits.check_size(path, *image.size)
            focal = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
            upright = ImageOps.exif_transpose(image)
            # Pillow would clip 16-bit grey to 8 bits, not scale it.
            deep = upright.mode == "I;16"
            pixels = np.asarray(upright if deep else upright.convert("RGB"))
    except Image.DecompressionBombError as error:
        raise MocapError(f"{path}: over the limit of {limits.MAX_PIXELS // 10**6} megapixels") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise MocapError(f"{path}: not an image, or too damaged to read") from error
    picture = av.VideoFrame.from_ndarray(pixels, "gray16le" if deep else "rgb24")
    return picture, limits.lens(focal) if isinstance(focal, int) else None
