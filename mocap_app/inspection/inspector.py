"""Finds what the networks were given for a frame, and runs them on it again."""

from contextlib import AbstractContextManager
from functools import cache, lru_cache

import numpy as np

from mocap_app import registry
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.inspection import networks
from mocap_app.inspection.models import models_of
from mocap_app.inspection.values import Attention, Inspection
from mocap_app.lift.segments import LiftedSegment
from mocap_app.lift.windows import window_starts
from mocap_app.pipeline import stages
from mocap_app.progress import Progress, silent
from mocap_app.refine.keyframes import Keyframe, keyframes_of
from mocap_app.refine.protocol import Refiner
from mocap_app.take import Take
from mocap_app.video import Video


class _LiftedTake:
    """One take, lifted again. The lifter's windows are cached, so after a capture this costs little."""

    def __init__(self, take: Take, progress: Progress) -> None:
        self.take = take
        self.models = models_of(take)
        self._clip = stages.lift(take.observations, take.settings, take.edits, progress)
        self._keyframes = cache(self._find_keyframes)
        self._run_host = lru_cache(maxsize=2)(networks.run_host)

    def find(self, person: int, frame: int) -> tuple[LiftedSegment, int] | None:
        """The person's segment, and its row nearest to the frame."""
        for segment in self._clip.segments:
            if segment.person == person and segment.frames[0] <= frame <= segment.frames[-1]:
                return segment, int(abs(segment.times - self._clip.times[frame]).argmin())
        return None

    def host_attention(self, segment: LiftedSegment, row: int) -> dict[str, Attention]:
        """In the window that has the row nearest its middle, and so counts most."""
        if not (host := self.models.host):
            return {}
        starts = window_starts(len(segment.times), host)
        start = int(starts[abs(starts + host.window // 2 - row).argmin()])
        maps = self._run_host(host.path, segment, start)
        return networks.host_attention(maps, self.models.host_name, host.window, row - start)

    def keyframe(self, app: Refiner, segment: LiftedSegment, frame: int) -> tuple[Keyframe, bool] | None:
        """The nearest keyframe at stride 1, and whether it is also one at the take's stride."""
        keyframes, frames = self._keyframes(segment, 1, app.run)
        if not keyframes:
            return None
        nearest = keyframes[abs(frames - frame).argmin()]
        return nearest, nearest.frame in self._keyframes(segment, self.take.settings.stride, app.run)[1]

    def _find_keyframes(self, segment: LiftedSegment, stride: int, run: int) -> tuple[list[Keyframe], np.ndarray]:
        keyframes = keyframes_of(self._clip, segment, stride, run)
        return keyframes, np.array([each.frame for each in keyframes])


class Inspector(AbstractContextManager["Inspector"]):
    """Keeps the video, the detector and the last take's poses between calls, so that the next frame is quick."""

    def __init__(self) -> None:
        self._lifted: _LiftedTake | None = None
        self._footage: Video | None = None
        self._detectors: dict[tuple[str, str], Detector] = {}

    def inspect(self, take: Take, person: int, frame: int, progress: Progress = silent) -> Inspection:
        if not self._lifted or self._lifted.take is not take:
            self._lifted = _LiftedTake(take, progress)
        lifted, models = self._lifted, self._lifted.models
        if not (found := lifted.find(person, frame)):
            name = next((each.name for each in take.people if each.number == person), f"Person {person}")
            return Inspection(person, frame, notes=(f"{name} is not in frame {frame}.",))
        segment, row = found
        attention, notes = lifted.host_attention(segment, row), list(models.notes)
        if models.host and not attention:
            notes.append(f"{models.host_name} has no attention maps to show.")
        if not models.app:
            return Inspection(person, frame, None, attention, tuple(notes))
        if not (nearest := lifted.keyframe(models.app, segment, frame)):
            notes.append("APP reads the detector's crops, and these keypoints came without any.")
            return Inspection(person, frame, None, attention, tuple(notes))

        keyframe, taken = nearest
        video, detector = self._video(take, progress), self._detector(take, progress)
        image = keyframe.image(Picture(video.frame(keyframe.frame), video.clip), detector.size)[0]
        index = int(abs(keyframe.rows - row).argmin())
        sampling, own = networks.run_app(models.app.path, keyframe, index, image, detector.features(image[None]))
        if keyframe.frame != frame:
            notes.append(f"APP has no image of its own for this frame. The nearest is frame {keyframe.frame}.")
        if models.own_app and not taken:
            notes.append(f"The take has APP read 1 image in {take.settings.stride}; this one is read only to show it.")
        if networks.module(models.app.path).config.blank:
            notes.append("This APP is the control: it takes the feature maps to be empty.")
        if not own:
            notes.append("This APP has no cross-attention.")
        return Inspection(person, frame, sampling, ({"app": own} if own else {}) | attention, tuple(notes))

    def _video(self, take: Take, progress: Progress) -> Video:
        if self._footage and self._footage.clip.path != take.clip.path.absolute():
            self._footage.close()
            self._footage = None
        self._footage = self._footage or Video(take.clip.path, progress)
        return self._footage

    def _detector(self, take: Take, progress: Progress) -> Detector:
        key = take.settings.detector, take.settings.device
        if key not in self._detectors:
            self._detectors = {key: registry.detector(*key, progress)}
        return self._detectors[key]

    def close(self) -> None:
        """Release the take and its video. The inspector can be used again."""
        if self._footage:
            self._footage.close()
        self._lifted = self._footage = None

    def __exit__(self, *exception: object) -> None:
        self.close()
