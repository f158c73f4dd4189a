"""Films the real window on the bundled clip, for the README: python -m benchmarks.window_picture docs/window.webp"""

import os
import sys
import tempfile
from pathlib import Path

from PIL import Image

from mocap_app.gui.app import application
from mocap_app.gui.welcome import SAMPLE
from tests.gui.display import environment, xvfb
from tests.gui.driver import Driver, pause, pixels

SIZE = (1200, 680)
EVERY = 2
"""One of the clip's frames in this many is filmed."""
INSPECT_FROM = 0.7
"""The share of the clip after which the Inspect workspace is shown."""
QUALITY = 55


def film(user: Driver) -> list[Image.Image]:
    user.window.resize(*SIZE)
    user.window.receive([SAMPLE])
    user.settle()
    pictures = []
    for frame in range(0, user.playhead.count, EVERY):
        if frame > INSPECT_FROM * user.playhead.count and user.workspace.current != "Inspect":
            user.press("F6")
        user.playhead.seek(frame)
        pause(20)
        user.settle()
        pictures.append(Image.fromarray(pixels(user.window).astype("uint8")))
    return pictures


def main(out: Path) -> None:
    with tempfile.TemporaryDirectory() as home, xvfb("2600x1400") as display:
        os.environ.update(environment(display, Path(home)))
        app, user = application(), Driver()
        user.window.move(0, 0)  # Away from the pointer, which would light what it rests on.
        first, *rest = film(user)
        milliseconds = round(1000 * EVERY / user.document.clip.fps)
        user.quit()
        app.shutdown()
    first.save(out, save_all=True, append_images=rest, duration=milliseconds, quality=QUALITY, minimize_size=True)
    print(f"{out}: {out.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
