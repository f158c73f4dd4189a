"""A movie to watch or share: the video with the 2D skeletons on it, beside a 3D view."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mocap_app.errors import MocapError
from mocap_app.formats import project
from mocap_app.formats.common.drawing import BACKGROUND, SceneRenderer, draw_overlay
from mocap_app.formats.common.motion import shown_people, steady_times
from mocap_app.formats.options import ExportOptions
from mocap_app.observations import Clip
from mocap_app.progress import Progress
from mocap_app.solve.shown_floor import on_shown_floor
from mocap_app.take import Take
from mocap_app.video import Video
from mocap_app.video.writer import VideoWriter

HEIGHT, MAX_WIDTH = 720, 1920
"""Of the video's half. The 3D view is square."""


def write(take: Take, path: Path, options: ExportOptions, progress: Progress) -> None:
    take = on_shown_floor(take)
    clip, people = project.recheck(take).clip, shown_people(take, path)
    first, last = min(int(p.frames[0]) for p in people), max(int(p.frames[-1]) for p in people)
    times, fps = steady_times(replace(take, times=clip.times))  # Slow motion stays slow.
    fps = options.fps or fps
    row_times = times[first] + np.arange(round((times[last] - times[first]) * fps) + 1) / fps
    repeats = np.bincount(np.interp(row_times, times, np.arange(len(times))).round().astype(int), minlength=last + 1)

    scale = min(HEIGHT / clip.height, MAX_WIDTH / clip.width)
    width, height = (2 * max(1, round(side * scale / 2)) for side in (clip.width, clip.height))
    scene = SceneRenderer(take, people, height)
    with (
        VideoWriter(path, width + height, height, fps) as writer,
        closing(_pictures(clip, first, last + 1, (width, height))) as pictures,
    ):
        for frame, picture in zip(range(first, last + 1), pictures, strict=False):
            progress("Exporting", frame - first, last + 1 - first)
            draw_overlay(picture, people, frame, scale)
            both = np.hstack([picture, scene.draw(frame)])
            for _ in range(repeats[frame]):
                writer.write(both)


def _pictures(clip: Clip, start: int, stop: int, size: tuple[int, int]) -> Generator[np.ndarray, None, None]:
    try:
        video = Video(clip.path)
    except MocapError:
        # Keypoints from elsewhere, and projects that lost their video, still have skeletons to show.
        blank = np.full((*size[::-1], 3), BACKGROUND, np.uint8)
        cv2.putText(blank, "No video", (16, 32), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (150, 150, 150), 1, cv2.LINE_AA)
        yield from (blank.copy() for _ in range(start, stop))
        return
    with video:
        for frame in video.frames(start, stop):
            yield cv2.resize(frame.rgb(max(size)), size)
