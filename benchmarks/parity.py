"""How far a whole capture on this machine's quick path lies from one by plain torch in fp32.

python -m benchmarks.parity [CLIP]
"""

import sys

import numpy as np

import mocap_app
from mocap_app.files import RESOURCES
from tests.devices import on_torch
from tests.test_devices import poses

if __name__ == "__main__":
    clip = sys.argv[1] if sys.argv[1:] else RESOURCES / "sample.mp4"
    quick = mocap_app.capture(clip)
    with on_torch():
        plain = mocap_app.capture(clip, device="cpu")
    print(f"{1000 * np.linalg.norm(poses(quick) - poses(plain), axis=-1).mean():.1f} mm, from the hips")
