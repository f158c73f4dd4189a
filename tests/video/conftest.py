import cv2
import numpy as np
import pytest

from mocap_app.video.writer import VideoWriter

COUNT, WIDTH, HEIGHT = 30, 160, 96


@pytest.fixture(scope="package")
def truth():
    """Smooth, muted colours that slide sideways, so that no two frames, and no two ways up, look alike."""
    patches = np.random.default_rng(0).integers(60, 190, (5, 16, 3), np.uint8)
    scene = cv2.resize(patches, (WIDTH + 6 * COUNT, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return np.array([scene[:, 6 * frame : 6 * frame + WIDTH] for frame in range(COUNT)])


@pytest.fixture(scope="package")
def clean(truth, tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "clean.mp4"
    with VideoWriter(path, WIDTH, HEIGHT, 30, crf=1) as writer:
        for picture in truth:
            writer.write(picture)
    return path
