from dataclasses import replace

import numpy as np
import torch

from mocap_app import registry
from mocap_app.keypoints import KEYPOINT, KEYPOINTS
from mocap_app.lift import inputs, protocol, weights
from mocap_app.lift.fast_motion import FastMotion
from mocap_app.lift.mott import Mott
from mocap_app.skeleton import JOINT, JOINTS
from tests.lift.test_networks import windows

LENGTH = 81
WRIST = JOINT["right_wrist"]


def missed_motion(metres):
    """A wrist's keypoint that moves across the view by these metres (B, T), and a lifter's outputs that stay still."""
    lead = metres.shape
    points = torch.zeros(*lead, len(KEYPOINTS), inputs.POINT_CHANNELS)
    points[..., [inputs.CONFIDENCE, inputs.SEEN]] = 1
    points[:, :, KEYPOINT["right_wrist"], 0] = metres / protocol.RADIUS
    shapes = (inputs.FRAME_CHANNELS,), (len(JOINTS), protocol.JOINT_CHANNELS), (protocol.BODY_CHANNELS,)
    return points, *(torch.zeros(*lead, *shape) for shape in shapes)


def swings(hertz):
    return 0.1 * torch.sin(2 * np.pi * hertz[:, None] * torch.arange(LENGTH) / inputs.RATE)


def test_an_untrained_head_changes_nothing():
    given = missed_motion(swings(torch.tensor([3.0])))
    assert torch.equal(FastMotion(8)(*given), given[2])


def test_open_gates_pass_fast_motion_of_seen_keypoints_and_no_steady_offset():
    head, swing = FastMotion(8), swings(torch.tensor([3.0, 6.0]))
    torch.nn.init.ones_(head.gates.bias)
    points, *others = missed_motion(swing + 0.2)
    moved = head(points, *others).detach()
    np.testing.assert_allclose(moved[:, 10:-10, WRIST, 0], swing[:, 10:-10], atol=0.003)
    moved[:, :, WRIST, 0] = 0
    assert not moved.any()
    points[:, :, KEYPOINT["right_wrist"], inputs.SEEN] = 0
    assert not head(points, *others).any()


def test_the_head_learns_to_follow_a_swing_and_to_ignore_jitter_of_the_same_size():
    torch.manual_seed(0)
    head = FastMotion(8)
    optimiser = torch.optim.Adam(head.parameters(), 0.02)
    for _ in range(80):
        swing = swings(2 + 2 * torch.rand(2))
        found = head(*missed_motion(torch.cat([swing, swing.std() * torch.randn_like(swing)])))[:, :, WRIST, 0]
        errors = (found - torch.cat([swing, 0 * swing])).abs().mean(1)
        optimiser.zero_grad()
        errors.mean().backward()
        optimiser.step()
    assert errors.max() < 0.3 * swing.abs().mean()


def test_a_compiled_lifter_with_the_head_agrees_with_torch(tmp_path):
    torch.manual_seed(0)
    model = Mott(replace(Mott.PRESETS["large-2d"], width=32, hidden=32, htt_layers=1, jttt_width=16))
    torch.nn.init.normal_(model.fast_motion.gates.weight, std=0.1)
    weights.save(path := tmp_path / "own.safetensors", "mott", model)
    points, frames = windows(LENGTH, 2)
    points[..., inputs.SEEN] = points[..., inputs.SEEN] > -1
    compiled = registry.model(str(path), "cpu").lifter(points.numpy(), frames.numpy())
    with torch.no_grad():
        np.testing.assert_allclose(compiled[0], weights.load(path)(points, frames)[0], atol=1e-3)
