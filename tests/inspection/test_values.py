"""What the inspector reports is what the networks compute."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from mocap_app import pipeline
from mocap_app.edits import Discard, Split
from mocap_app.inspection import networks
from mocap_app.inspection.compare import Comparator
from mocap_app.keypoints import KEYPOINT, KEYPOINTS
from mocap_app.lift.lifter import NetworkLifter
from mocap_app.refine import app
from mocap_app.skeleton import JOINT, JOINTS
from tests.inspection import ramp
from tests.inspection.models import make_app, make_host

J, K = len(JOINTS), len(KEYPOINTS)


def using(take, model, **settings):
    return pipeline.revise(take, replace(take.settings, model=str(model), **settings), take.edits, refine=False)


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_points_are_those_sampled_on_a_turned_crop(short_take, app_file, tmp_path, inspect, monkeypatch, mirrored):
    take, reads, sample = ramp.ramp_take(short_take, tmp_path, app_file, mirrored), [], app.sample
    monkeypatch.setattr(app, "sample", lambda level, points: reads.append((level, points)) or sample(level, points))
    found = inspect(take, 1, ramp.FRAME).sampling

    points = np.concatenate([found.start[None], found.learned])
    assert len(reads) == 4 * len(points)
    for index, (level, read) in enumerate(reads):
        np.testing.assert_array_equal(read[0, 0], points[index // 4])
        np.testing.assert_array_equal(level[0], found.maps[index % 4])

    # APP's own sampler, reading the crop at those points, finds the colours that the video has at their pixels.
    image = torch.tensor(found.image).permute(2, 0, 1)[None].float()
    inside = ((points > 0.01) & (points < 0.99)).all(-1)
    pixels = np.concatenate([found.start_pixels[None], found.learned_pixels])
    assert inside.mean() > 0.9
    assert abs(ramp.pixels_of(sample(image, torch.tensor(points)[None])[0]) - pixels)[inside].max() < 3
    wrist = take.people[0].track.keypoints[0, KEYPOINT["right_wrist" if mirrored else "left_wrist"]]
    np.testing.assert_allclose(found.start_pixels[JOINT["left_wrist"]].mean(0), wrist, atol=0.01)
    np.testing.assert_allclose(found.offset_lengths, np.linalg.norm(pixels[1:] - pixels[0], axis=-1), atol=0.01)


def test_the_correction_is_the_one_that_went_into_the_take(take, inspect):
    kept = take.refinement
    assert abs(kept.shifts).max() > 0.01
    for frame, shifts in zip(kept.frames[::4], kept.shifts[::4], strict=True):
        found = inspect(take, 1, frame)
        np.testing.assert_allclose(found.sampling.shift, shifts[0], atol=2e-4)
        assert not found.notes
    between = inspect(take, 1, kept.frames[0] + 1)
    assert between.sampling.frame == kept.frames[0] + 1
    assert "1 image in 3" in between.notes[0]


def test_the_lifter_s_maps_are_of_the_window_that_it_was_given(short_take, inspect, monkeypatch):
    given, lift, record = [], NetworkLifter.__call__, networks._record
    monkeypatch.setattr(NetworkLifter, "__call__", lambda self, *arrays: given.append(arrays) or lift(self, *arrays))
    monkeypatch.setattr(networks, "_record", lambda model, *arrays: given.append(arrays) or record(model, *arrays))
    found = inspect(using(short_take, "mott", focal=41.5), 1, 7).attention
    for lifted, shown in zip(given[0], given[1], strict=True):
        np.testing.assert_allclose(shown[0], lifted[0], atol=1e-5)
    assert list(found) == ["app", "ste", "htt", "jttt"]
    assert [found[part].layers[0].shape[1] for part in ("app", "ste", "jttt")] == [J, K, K]
    seconds = found["htt"].seconds[0]
    assert seconds[(len(seconds) - 30) // 2 + 7 + (len(seconds) % 2)] == pytest.approx(0)
    for part in found.values():
        for layer in part.layers:
            np.testing.assert_allclose(layer.sum(-1), 1, atol=1e-5)


def test_the_shipped_points_move_and_differ_by_layer_and_frame(short_take, inspect):
    take = using(short_take, "mott")
    first, later = (inspect(take, 1, frame) for frame in (2, 27))
    assert "bundled APP" in first.notes[0]
    offsets, others = (256 * each.sampling.offsets for each in (first, later))  # In the crop's pixels.
    assert np.linalg.norm(offsets, axis=-1).mean((1, 2)).min() > 1
    assert np.linalg.norm(np.diff(offsets, axis=0), axis=-1).mean((1, 2)).min() > 1
    assert np.linalg.norm(offsets - others, axis=-1).mean((1, 2)).min() > 0.25


def test_the_paper_s_preset_shares_an_image_among_nine_frames(short_take, tmp_path, inspect):
    take = pipeline.revise(short_take, replace(short_take.settings, model=str(make_app(tmp_path, "paper"))), ())
    own, beside = inspect(take, 1, 9), inspect(take, 1, 11)
    [shifts] = take.refinement.shifts[take.refinement.frames == 9]
    np.testing.assert_allclose([own.sampling.shift, beside.sampling.shift], shifts[[4, 6]], atol=1e-3)
    assert own.sampling.learned.shape == (6, J, 9, 2)
    assert [layer.shape for layer in own.attention["app"].layers] == [(8, J, J)] * 6
    assert beside.sampling.frame == 9
    assert "nearest is frame 9" in beside.notes[0]
    wrist = take.people[0].track.keypoints[11, KEYPOINT["left_wrist"]]
    np.testing.assert_allclose(beside.sampling.start_pixels[JOINT["left_wrist"]].mean(0), wrist, atol=0.01)


def test_every_ablation_at_once(short_take, tmp_path, inspect):
    off = dict.fromkeys(("cross_attention", "weights", "pose_aware", "convolution"), False)
    found = inspect(using(short_take, make_app(tmp_path, kernel=5, blank=True, **off)), 1, 0)
    assert list(found.attention) == ["ste", "htt", "jttt"]
    assert ["control" in found.notes[0], "no cross-attention" in found.notes[1]] == [True, True]
    origins = found.sampling.learned - found.sampling.offsets
    assert origins.shape == (6, J, 25, 2)
    np.testing.assert_allclose(origins.mean(2), 0.5, atol=1e-5)


def test_a_centre_output_mott_without_app(short_take, tmp_path, inspect):
    sizes = {"width": 16, "hidden": 16, "heads": 2, "ste_layers": 0, "htt_layers": 1, "jttt_layers": 0}
    take = using(short_take, make_host(tmp_path, "mott", "paper-27", **sizes))
    found = inspect(take, 1, 4)
    assert found.sampling is None
    assert "no APP comes with" in found.notes[0]
    assert list(found.attention) == ["htt", "strided"]
    assert [len(seconds) for seconds in found.attention["strided"].seconds] == [27, 9, 3]
    np.testing.assert_allclose(found.attention["strided"].seconds[2], [-0.3, 0, 0.3], atol=1e-9)
    assert Comparator().compare(take) == ({}, found.notes)


def test_another_host_s_maps_are_told_apart_by_shape():
    window, rng = 9, np.random.default_rng(0)
    maps = {"spatial.0.attention": rng.random((window, 2, K, K)), "temporal.0.attention": rng.random((K, 2, 9, 9))}
    found = networks.host_attention(maps, "MixSTE", window, 3)
    assert (found["space"].names, found["time"].labels(1)[3]) == (KEYPOINTS, "+0.00 s")
    np.testing.assert_array_equal(found["space"].layers[0], maps["spatial.0.attention"][3])
    np.testing.assert_allclose(found["time"].layers[0], maps["temporal.0.attention"].mean(0))


def test_without_the_video_the_lifter_s_maps_and_the_comparison_remain(take, tmp_path, inspect):
    lost = replace(take, observations=replace(take.observations, clip=replace(take.clip, path=tmp_path / "gone.mp4")))
    found = inspect(lost, 1, 3)
    assert (found.sampling, list(found.attention)) == (None, ["ste", "htt", "jttt"])
    assert "video is missing" in found.notes[0]
    assert Comparator().compare(lost)[0][1].distances.mean() > 1


def test_people_gaps_and_absence(take, inspect):
    edited = pipeline.revise(take, take.settings, [Split(1, 20, 2), Discard(1, 8, 11)], refine=False)
    assert inspect(edited, 1, 25).notes == ("Person 1 is not in frame 25.",)
    assert inspect(edited, 2, 25).sampling.frame == 25
    assert inspect(edited, 1, 8).sampling.frame == 7


def test_the_comparison_is_with_the_host_alone(take, short_take):
    alone = using(short_take, "mott")
    [comparison] = Comparator().compare(take)[0].values()

    def from_hips(source, person):
        points = source.camera.from_world(person.positions, person.frames)
        return points - points[:, :1]

    assert comparison.with_app is take.people[0]
    assert comparison.ghost is comparison.alone
    np.testing.assert_allclose(from_hips(take, comparison.alone), from_hips(alone, alone.people[0]), atol=1e-4)
    assert comparison.distances[:, 0].max() == 0 < comparison.distances.mean()

    comparisons, notes = Comparator().compare(alone)
    assert comparisons[1].alone is alone.people[0]
    assert comparisons[1].distances.mean() > 0.1
    assert "bundled APP" in notes[0]


def test_the_bundled_app_s_points_move_and_differ_by_layer_joint_and_frame(short_take, inspect):
    first, last = (inspect(short_take, 1, frame).sampling.offsets for frame in short_take.people[0].frames[[0, -1]])
    lengths = np.linalg.norm(first, axis=-1)  # (layers, J, k²), in the crop's units
    assert lengths.mean((1, 2)).min() > 0.005 and lengths.mean((1, 2)).max() < 0.25
    assert (lengths.std((1, 2)) > 0.1 * lengths.mean((1, 2))).all()
    assert abs(np.diff(first, axis=0)).mean((1, 2, 3)).min() > 0.005
    assert abs(first - last).mean() > 0.002
