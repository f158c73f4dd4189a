"""Each feature of the Python API, once its libraries are loaded. A part of `benchmarks.speed`."""

import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import mocap_app
from benchmarks.peer import clip_path
from benchmarks.tables import heading, row, timed
from mocap_app import pipeline
from mocap_app.edits import Drag
from mocap_app.inspection.inspector import Inspector
from mocap_app.pipeline import outputs
from mocap_app.video import Video


def scrubbing() -> None:
    heading("Scrubbing in Python, medians", "clip", "the next frame, ms", "any frame, ms")
    for clip in ("480p-10s", "720p-10min", "1080p-10s", "4k-5s"):
        with Video(clip_path(clip)) as video:
            jumps = np.random.default_rng(0).integers(len(video.clip.times), size=9).tolist()
            waits = ([timed(lambda i=i: video.frame(i).rgb()) for i in frames] for frames in (range(30), jumps))
            row(clip, *(1000 * median(each) for each in waits))


def main(folder: Path) -> None:
    capture = partial(mocap_app.capture, model="app")
    short, start = capture(clip_path("720p-2s")), time.perf_counter()
    take = capture(clip_path("720p-10min"))
    heading("A take of ten minutes, in Python", "what", "seconds")
    row("capture", time.perf_counter() - start)
    for name, exporter in outputs.formats().items():
        path = folder / f"take{exporter.suffix}"
        if name != "mp4":
            short.export(path)
            row("save" if name == "mocap" else f"export {name}", timed(partial(take.export, path)))
    row("open", timed(partial(mocap_app.capture, folder / "take.mocap")))

    take = capture(clip_path("720p-1min"))
    drag = Drag(1, 900, "left_wrist", *(take.people[0].track.keypoints[900].mean(axis=0).tolist()))
    heading("A take of a minute, in Python", "what", "seconds")
    row("a dragged joint, lifted again", timed(lambda: pipeline.revise(take, take.settings, [drag], refine=False)))
    row("the same, with APP caught up", timed(lambda: pipeline.revise(take, take.settings, [drag])))
    with Inspector() as inspector:
        row("inspect a first frame", timed(partial(inspector.inspect, take, 1, 0)))
        row("inspect the next", median(timed(partial(inspector.inspect, take, 1, frame)) for frame in range(1, 10)))
    row("render 2 seconds of MP4", timed(partial(short.export, folder / "take.mp4")))
    scrubbing()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
