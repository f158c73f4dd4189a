"""Finds what the networks were given for a frame, and runs them on it again."""

from contextlib import ExitStack
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from mocap_app import registry
from mocap_app.detect.pictures import Picture
from mocap_app.detect.protocol import Detector
from mocap_app.inspection import networks
from mocap_app.inspection.models import models_of
from mocap_app.inspection.values import Attention, Inspection
from mocap_app.lift.lifter import WithApp
from mocap_app.lift.windows import window_starts
from mocap_app.lifting import lift_clip
from mocap_app.progress import Progress, silent
from mocap_app.refine import Look, plan
from mocap_app.solve.shot import Part
from mocap_app.take import Take
from mocap_app.video import Video


class _Replay:
    """One take, lifted again. The lifter remembers its windows, so after a capture this costs little."""

    def __init__(self, take: Take, progress: Progress) -> None:
        self.take = take
        self.models = models_of(take)
        self.lifting = lift_clip(take.observations, take.settings, take.edits, progress)
        self._plan = cache(self._make_plan)
        self._run_host = lru_cache(maxsize=2)(networks.run_host)

    def find(self, person: int, frame: int) -> tuple[Part, int] | None:
        """The person's stretch, and its row nearest to the frame."""
        for part in self.lifting.parts:
            if part.number == person and part.stretch.frames[0] <= frame <= part.stretch.frames[-1]:
                return part, int(abs(part.stretch.times - self.lifting.times[frame]).argmin())
        return None

    def host_attention(self, part: Part, row: int) -> dict[str, Attention]:
        """In the window that has the row nearest its middle, and so counts most."""
        if not self.models.host:
            return {}
        window, starts = self.lifting.lifter.window, window_starts(len(part.stretch.times), self.lifting.lifter)
        start = int(starts[abs(starts + window // 2 - row).argmin()])
        maps = self._run_host(self.models.host, part.stretch, start, not self.lifting.camera.moved[part.stretch.shot])
        return networks.host_attention(maps, self.models.host_name, window, row - start)

    def look(self, app: WithApp, part: Part, frame: int) -> tuple[Look, bool] | None:
        """The nearest look that APP could take, and whether at the take's stride it does."""
        looks, frames = self._plan(part, 1, app.run)
        if not looks:
            return None
        look = looks[abs(frames - frame).argmin()]
        return look, look.frame in self._plan(part, self.take.settings.stride, app.run)[1]

    def _make_plan(self, part: Part, stride: int, run: int) -> tuple[list[Look], np.ndarray]:
        looks = plan(self.lifting, part, stride, run)
        return looks, np.array([look.frame for look in looks])


class Inspector:
    """Keeps the video, the detector and the last take's lifting between calls, so that the next frame is quick."""

    def __init__(self) -> None:
        self._replay: _Replay | None = None
        self._open = ExitStack()
        self._videos: dict[Path, Video] = {}
        self._detectors: dict[tuple[str, str], Detector] = {}

    def inspect(self, take: Take, person: int, frame: int, progress: Progress = silent) -> Inspection:
        if not self._replay or self._replay.take is not take:
            self._replay = _Replay(take, progress)
        replay, models = self._replay, self._replay.models
        if not (found := replay.find(person, frame)):
            name = next((each.name for each in take.people if each.number == person), f"Person {person}")
            return Inspection(person, frame, notes=(f"{name} is not in frame {frame}.",))
        part, row = found
        attention, notes = replay.host_attention(part, row), list(models.notes)
        if models.host and not attention:
            notes.append(f"{models.host_name} has no attention maps to show.")
        if not models.app:
            return Inspection(person, frame, None, attention, tuple(notes))
        if not (nearest := replay.look(models.app, part, frame)):
            notes.append("APP reads the detector's crops, and these keypoints came without any.")
            return Inspection(person, frame, None, attention, tuple(notes))

        look, taken = nearest
        video, detector = self._video(take, progress), self._detector(take, progress)
        image = look.image(Picture(video.frame(look.frame), video.clip), detector.size)[0]
        place = int(abs(look.rows - row).argmin())
        sampling, own = networks.run_app(models.app.path, look, place, image, detector.features(image[None]))
        if look.frame != frame:
            notes.append(f"APP has no image of its own for this frame. The nearest is frame {look.frame}.")
        if models.own_app and not taken:
            notes.append(f"The take has APP read 1 image in {take.settings.stride}; this one is read only to show it.")
        if networks.module(models.app.path).config.blank:
            notes.append("This APP is the control: it takes the feature maps to be empty.")
        if not own:
            notes.append("This APP has no cross-attention.")
        return Inspection(person, frame, sampling, ({"app": own} if own else {}) | attention, tuple(notes))

    def _video(self, take: Take, progress: Progress) -> Video:
        path = take.clip.path
        if path not in self._videos:
            self._open.close()
            self._videos.clear()
            self._videos[path] = self._open.enter_context(Video(path, progress))
        return self._videos[path]

    def _detector(self, take: Take, progress: Progress) -> Detector:
        key = take.settings.detector, take.settings.device
        if key not in self._detectors:
            self._detectors = {key: registry.detector(*key, progress)}
        return self._detectors[key]

    def close(self) -> None:
        """Let go of the take and its video. The inspector can be used again."""
        self._open.close()
        self._videos.clear()
        self._replay = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
