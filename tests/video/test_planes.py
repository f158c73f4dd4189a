"""A view that is cut from the planes is the one that would be cut from the converted picture."""

import cv2
import numpy as np
import pytest

from mocap_app.detect import crops
from mocap_app.video import Video
from mocap_app.video.device_planes import warp_all
from mocap_app.video.frame import Frame
from mocap_app.video.planes import Planes
from tests.footage import TURNS, difference, make_form
from tests.video.test_forms import SAME

FORMS = ("h264.mp4", "full_range.mp4", "ten_bit.mp4", "hlg.mov", "anamorphic.mp4", "prores.mov", "top_field_first.ts")


@pytest.mark.parametrize("name", [*FORMS, *TURNS])
def test_views_show_what_the_whole_picture_does(clean, tmp_path, name):
    with Video(make_form(clean, tmp_path, name)) as video:
        frame = video.frame(3)
    rgb, planes = frame.rgb(), Planes(frame)
    # Enlarged and partly outside the picture, then shrunk.
    for crop, size in (([30, 40, 80, 0.3], 128), ([90, 50, 64, -2], 32)):
        crop = np.array(crop, float)
        assert difference(planes.warp(crops.matrix(crop, size), size), crops.cut(rgb, crop, size)) < SAME
    grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (40, 24), interpolation=cv2.INTER_AREA)
    assert np.corrcoef(planes.grey(40).ravel(), grey.ravel())[0, 1] > 0.97


@pytest.mark.parametrize("name", [*FORMS, *TURNS])
def test_a_device_cuts_the_same_views_in_one_batch(clean, tmp_path, name):
    with Video(make_form(clean, tmp_path, name)) as video:
        first, second = (Planes(video.frame(index)) for index in (0, 3))
    lost = Planes(Frame(4, None, first._display))
    asked = [
        (second, [30, 40, 50, 0.3]),
        (first, [90, 50, 150, -2]),
        (lost, [90, 50, 64, 0]),
        (first, [100, 30, 64, 0]),
        (second, [70, 60, 40, 3]),
    ]
    frames, matrices = [planes for planes, _ in asked], [crops.matrix(np.array(crop, float), 64) for _, crop in asked]
    for view, planes, matrix in zip(warp_all(frames, matrices, 64, "cpu").numpy(), frames, matrices, strict=True):
        assert difference(view, planes.warp(matrix, 64)) < 0.1
