"""The tracker's model of one person: a prediction of their crop, and a running mean of their appearance."""

import numpy as np

from mocap_app.detect import crops
from mocap_app.detect.tracking import appearance
from mocap_app.detect.tracking.config import TRACKER
from mocap_app.detect.tracking.detection import Detection
from mocap_app.detect.tracking.tracklets import Tracklet

_BASE_WEIGHT, _POSE_WEIGHT = 0.5, 0.75


class TrackState:
    """Time may run either way."""

    def __init__(self, tracklet: Tracklet, first: Detection, time: float, confident_score: float) -> None:
        self.tracklet, self.last, self._confident_score = tracklet, first, confident_score
        self.detected_at = self.sought_at = self.confirmed_at = time
        self._crop, self.side, self._appearance = first.fitted_crop, first.fitted_crop[2], first.appearance
        self._velocity, self._mean_velocity = np.zeros((2, 4))

    @property
    def lost(self) -> bool:
        return self.sought_at != self.detected_at

    def predict(self, time: float) -> np.ndarray:
        """The crop, by damped velocity: the mean velocity lasts about a second, and any departure from it much less."""
        spans = np.array([0.8, 0.2])
        long, short = spans * np.tanh(abs(time - self.detected_at) / spans)
        return self._crop + long * self._mean_velocity + short * (self._velocity - self._mean_velocity)

    def fallback_crops(self, time: float) -> list[np.ndarray]:
        """For when the prediction fails: the last crop, upright and larger, and the predicted one turned either way."""
        return [self._crop * (1, 1, 1.2, 0), *(crops.rotated(self.predict(time), by) for by in (-0.8, 0.8))]

    def pose_distance(self, detection: Detection, time: float) -> float:
        """One minus the OKS with the last pose, moved to the predicted place."""
        return 1 - detection.oks(self.last.keypoints + (self.predict(time) - self._crop)[:2])

    def is_glitch(self, detection: Detection, time: float) -> bool:
        """Whether the score drops and the pose jumps at once."""
        weaker = not self.lost and detection.score < self.last.score - TRACKER.glitch_score_drop
        return weaker and self.pose_distance(detection, time) > TRACKER.glitch_pose_distance

    def distance(self, detection: Detection, time: float) -> float:
        """By appearance and pose together. Above 1, the detection is of someone else."""
        weight = _BASE_WEIGHT + _POSE_WEIGHT * self.pose_distance(detection, time)
        return self._appearance_distance(detection) * weight

    def rejects(self, detection: Detection, time: float) -> bool:
        """Whether `distance` is above 1. Mostly the appearance alone rules that out, which is quicker."""
        possible = self._appearance_distance(detection) * (_BASE_WEIGHT + _POSE_WEIGHT) > 1
        return possible and self.distance(detection, time) > 1

    def same_clothes(self, detection: Detection) -> bool:
        return bool(appearance.distance(self._appearance, detection.appearance) < TRACKER.same_person_lab)

    def cost(self, detection: Detection, time: float) -> float:
        """For association. Pose and size decide between people who are dressed alike."""
        resized, moved = abs(np.log(detection.fitted_crop[2] / self.side)), self.pose_distance(detection, time)
        return self.distance(detection, time) + 0.5 * moved + 3 * resized - 2 * detection.score

    def update(self, detection: Detection, time: float) -> None:
        """By exponential smoothing, with four time constants in seconds."""
        step, fitted = abs(time - self.detected_at), detection.fitted_crop
        fastest, fast, slow, slowest = 1 - np.exp(-step / np.array([0.06, 0.15, 0.3, 1.0]))
        # Jitter in a crop's size and angle would pass into the keypoints.
        predicted = self.predict(time)
        self._crop = predicted + (1, 1, fastest, fastest) * crops.offset(predicted, fitted)
        velocity = crops.offset(self.last.fitted_crop, fitted) / step
        self._velocity += (fastest, fastest, 0, fast) * (velocity - self._velocity)
        self._mean_velocity[:2] += slow * (velocity - self._mean_velocity)[:2]
        self.side += slowest * (fitted[2] - self.side)
        self._appearance = self._appearance + min(slowest, 0.3) * (detection.appearance - self._appearance)
        self.last = detection
        self.detected_at = self.sought_at = time
        if detection.score >= self._confident_score:
            self.confirmed_at = time

    def restart(self) -> None:
        """Forget the motion, which says nothing of someone who is found again after a fall."""
        self._crop, self.confirmed_at = self.last.fitted_crop, self.detected_at
        self._velocity, self._mean_velocity = np.zeros((2, 4))

    def _appearance_distance(self, detection: Detection) -> float:
        return float(appearance.distance(self._appearance, detection.appearance)) / TRACKER.other_person_lab
