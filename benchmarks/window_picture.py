"""Films the real window on the bundled clip, for the README: python -m benchmarks.window_picture docs/window.webp"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from mocap_app.gui.app import application
from mocap_app.gui.panes.welcome import SAMPLE
from tests.gui.display import environment, xvfb
from tests.gui.driver import Driver, pause, pixels

SIZE = (1280, 700)
FRAMES = range(72, 195, 2)
"""The kicks. The whole clip at its full rate would be too large a file."""
INSPECTED = 170
HOLD = 1500
"""Milliseconds for each of the inspector's panels."""
QUALITY = 80


def film(user: Driver) -> Iterator[tuple[Image.Image, int]]:
    """Each picture, and how long it is shown."""

    def shoot() -> Image.Image:
        pause(20)
        user.settle()
        assert not user.banners.messages
        return Image.fromarray(pixels(user.window).astype("uint8"))

    user.window.resize(*SIZE)
    user.window.open_paths([SAMPLE])
    user.settle()
    for frame in FRAMES:
        user.playhead.seek(frame)
        yield shoot(), round(1000 * FRAMES.step / user.document.clip.fps)
    user.playhead.seek(INSPECTED)
    user.press("F6")
    for title in ("Sampling", "Attention"):
        user.show(title)
        yield shoot(), HOLD


def main(out: Path) -> None:
    with tempfile.TemporaryDirectory() as home, xvfb("2600x1400") as display:
        os.environ.update(environment(display, Path(home)))
        app, user = application(), Driver()
        user.window.move(0, 0)  # Away from the pointer, which would light what it rests on.
        (first, *rest), durations = zip(*film(user), strict=True)
        user.quit()
        app.shutdown()
    first.save(out, save_all=True, append_images=rest, duration=durations, quality=QUALITY, minimize_size=True)
    print(f"{out}: {out.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
