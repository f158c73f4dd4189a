"""The app's side: a Detector that hands crops to the child process."""

import os
import subprocess
import weakref
from contextlib import suppress
from pathlib import Path

import numpy as np

from mocap_app.detect.protocol import Detections
from mocap_app.errors import MocapError
from mocap_app.keypoints import KEYPOINTS, pairs
from mocap_app.progress import Progress, silent
from mocap_mmpose import environment
from mocap_mmpose.messages import receive, send

HRNET_W32 = "td-hm_hrnet-w32_8xb64-210e_coco-256x192"
_ALIASES = {"index": "forefinger1", "pinky": "pinky_finger1"}
_STAND_INS = {"heel": "ankle", "big_toe": "ankle", "index": "wrist", "pinky": "wrist"}
"""Where to put a point that the model lacks. Any other goes to the shoulder."""
_SEEN = 0.3
"""The score at which mmpose's own tools draw a point."""


class MMPose:
    def __init__(self, device: str = "auto", progress: Progress = silent) -> None:
        config = os.environ.get("MOCAP_MMPOSE_CONFIG") or HRNET_W32
        checkpoint = os.environ.get("MOCAP_MMPOSE_CHECKPOINT")
        if not environment.python().exists():
            raise MocapError(f"{environment.folder()}: no mmpose environment; run mocap-mmpose-setup")
        if not checkpoint:
            raise MocapError(f"{config}: needs its weights; set MOCAP_MMPOSE_CHECKPOINT to their file")
        if not Path(checkpoint).is_file():
            raise MocapError(f"{checkpoint}: no such file")
        progress("Starting mmpose", 0, 1)
        self._log = environment.folder() / "worker.log"
        worker = Path(__file__).with_name("worker.py")
        command = [str(environment.python()), "-E", "-s", str(worker), config, checkpoint, device]
        with self._log.open("wb") as log:
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        weakref.finalize(self, _stop, self._child)
        model = self._ask()
        width, height = int(model["width"]), int(model["height"])
        self.size = max(width, height)
        # The model reads the middle of the square crop.
        self._margin = (self.size - np.array([width, height])) // 2
        self._columns, self._known = _match(model["names"].tolist(), config)

    def detect(self, crops: np.ndarray) -> Detections:
        answer = self._ask(detect=self._middle(crops))
        keypoints = (answer["keypoints"][:, self._columns] + 0.5 + self._margin) / self.size
        confidence = answer["scores"][:, self._columns].clip(0, 1) * self._known
        return Detections(
            keypoints=keypoints.astype(np.float32),
            confidence=confidence.astype(np.float32),
            hints=np.full((*confidence.shape, 4), np.nan, np.float32),
            # A top-down model has no presence score, so the confidence of its clearest points stands in.
            presence=np.sort(confidence)[:, -5:].mean(axis=1),
            anchors=anchors(keypoints, confidence, 1 - 2 * self._margin / self.size),
        )

    def features(self, crops: np.ndarray) -> list[np.ndarray]:
        """Padded with zeros to cover the whole crop."""
        pyramid = []
        for maps in self._ask(features=self._middle(crops)).values():
            spare = [max(maps.shape[2:]) - side for side in maps.shape[2:]]
            pyramid.append(np.pad(maps, [(0, 0), (0, 0), *((n // 2, n - n // 2) for n in spare)]))
        return pyramid

    def _middle(self, crops: np.ndarray) -> np.ndarray:
        x, y = self._margin
        return crops[:, y : self.size - y, x : self.size - x]

    def _ask(self, **request: np.ndarray) -> dict[str, np.ndarray]:
        assert self._child.stdin and self._child.stdout
        if request:
            with suppress(BrokenPipeError):
                send(self._child.stdin, **request)
        answer = receive(self._child.stdout)
        if not answer or "error" in answer:
            raise MocapError(f"{answer.get('error', 'mmpose stopped')} (more in {self._log})")
        return answer


def anchors(keypoints: np.ndarray, confidence: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Anchors (B, 2, 2) that stand the trunk upright and fit the seen points into the model's share of the crop."""
    shoulders, hips = pairs("shoulder"), pairs("hip")
    trunk = keypoints[:, shoulders].mean(axis=1) - keypoints[:, hips].mean(axis=1)
    has_trunk = (confidence[:, shoulders + hips] > _SEEN).all(axis=1) & trunk.any(axis=1)
    up = np.where(has_trunk[:, None], trunk, (0, -1))
    up /= np.linalg.norm(up, axis=1, keepdims=True)
    axes = np.stack([up[:, ::-1] * (-1, 1), up], axis=1)
    seen = confidence >= np.minimum(_SEEN, confidence.max(axis=1, keepdims=True))
    along = np.where(seen[..., None], keypoints @ axes.mT, np.nan)
    low, high = np.nanmin(along, axis=1), np.nanmax(along, axis=1)
    centre = ((low + high)[:, None] / 2 @ axes)[:, 0]
    # The model was trained on boxes round the whole body, which reaches beyond its joints.
    radius = 1.15 * ((high - low) / window).max(axis=1, keepdims=True) / 2
    return np.stack([centre, centre + radius * up], axis=1)


def _match(names: list[str], config: str) -> tuple[np.ndarray, np.ndarray]:
    """For each of the app's keypoints, the model's point to use, and whether it is really that one."""
    if missing := [KEYPOINTS[i] for i in pairs("shoulder", "hip", "wrist", "ankle") if KEYPOINTS[i] not in names]:
        raise MocapError(f"{config}: not a model of the human body, since it has no {missing[0]}")
    columns, known = [], []
    for name in KEYPOINTS:
        side, _, part = name.partition("_")
        same = [name, f"{side}_{_ALIASES.get(part)}"]
        chosen = next(n for n in (*same, f"{side}_{_STAND_INS.get(part, 'shoulder')}", "left_shoulder") if n in names)
        columns.append(names.index(chosen))
        known.append(chosen in same)
    return np.array(columns), np.array(known)


def _stop(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    child.communicate()
