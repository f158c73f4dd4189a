import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocap_app.detect import crops
from mocap_app.detect.protocol import Detections

CROPS = st.tuples(st.floats(90, 110), st.floats(90, 110), st.floats(20, 100), st.floats(-3, 3)).map(np.array)
quick = settings(max_examples=40, derandomize=True, deadline=None)


@quick
@given(CROPS)
def test_each_pixel_of_a_crop_comes_from_where_to_picture_says(crop):
    centres = np.mgrid[:200, :200].T.astype(np.float32) + 0.5
    units = (np.mgrid[:16, :16].T.reshape(-1, 2) + 0.5) / 16
    assert crops.cut(centres, crop, 16).reshape(-1, 2) == pytest.approx(crops.to_picture(units, crop), abs=0.05)


@quick
@given(CROPS)
def test_a_body_that_fills_its_crop_asks_for_the_same_crop(crop):
    assert crops.around(crops.to_picture(np.array([[0.5, 0.5], [0.5, 0.1]]), crop)) == pytest.approx(crop, abs=1e-9)


@quick
@given(CROPS)
def test_the_3d_estimate_turns_with_the_keypoints_and_points_outside_are_unseen(crop):
    points = np.array([[[0.5, 0.5], [0.8, 0.4], [20, 0.5]]])
    hints = np.concatenate([np.ones((1, 3, 1)), points - 0.5, np.ones((1, 3, 1))], axis=2)
    found = Detections(points, np.ones((1, 3)), hints, np.ones(1), np.zeros((1, 2, 2)))
    track = crops.place(found, crop[None], np.arange(1), 200, 200)
    assert track.detector_3d[0, :, 1:3] * crop[2] == pytest.approx(track.keypoints[0] - crop[:2], abs=1e-3)
    assert track.detector_3d[0, 0, 0] == pytest.approx(crop[2])
    assert track.confidence.tolist() == [[1, 1, 0]]


@quick
@given(CROPS)
def test_a_snapped_crop_stays_put_and_is_near_enough_for_the_detector(crop):
    snapped = crops.snapped(crop)
    assert (crops.snapped(snapped) == snapped).all()
    assert crops.mismatch(snapped.astype(float), crop) < 0.6
