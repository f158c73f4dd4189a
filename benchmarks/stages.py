"""Where the time of a minute's capture goes, and the least that each stage could take. A part of `benchmarks.speed`."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.peer import clip_path
from benchmarks.tables import heading, row

CLIP = "720p-1min"
_STAGES = {
    "landmarks": "Finding people",
    "faces": "Finding people",
    "lifter": "Lifting",
    "app": "Refining",
}
"""Where each network runs."""


def main(folder: Path) -> None:
    marks = {"Starting": time.perf_counter()}
    from mocap_app import capture, runtime
    from mocap_app.runtime.openvino_network import has_bf16

    items: Counter[str] = Counter()
    built: dict[str, tuple] = {}
    load = runtime.load

    def counting_load(build: Callable, example: list[np.ndarray], device: str, **options: object) -> runtime.Network:
        name, network = options["name"], load(build, example, device, **options)
        built[name] = build, example, bool(options.get("rough")) and has_bf16()

        def counted(*arrays: np.ndarray) -> list[np.ndarray]:
            items[name] += len(arrays[0])
            return network(*arrays)

        counted.tensor_device = None
        return counted

    def progress(stage: str, done: int, total: int) -> None:
        if stage != "Reading the video":
            marks.setdefault(stage, time.perf_counter())

    runtime.load = counting_load
    take = capture(clip_path(CLIP), model="app", device="cpu", progress=progress)
    progress("Writing BVH", 0, 1)
    take.export(folder / "out.bvh")
    progress("", 0, 1)

    peaks = {half: peak(half) for half in {half for _, _, half in built.values()}}
    floors = Counter({"Finding people": decoding()})
    heading(f"The floors of {CLIP}", "work", "runs", "MFLOP each", "the CPU's peak, GFLOP/s", "seconds at least")
    row("decoding alone", len(take.times), "", "", floors["Finding people"])
    for name, (build, example, half) in built.items():
        flops = arithmetic(build, example)
        floors[_STAGES[name]] += (seconds := items[name] * flops / peaks[half])
        row(f"{name}, {'bf16' if half else 'fp32'}", items[name], flops / 1e6, peaks[half] / 1e9, seconds)

    total = marks[""] - marks["Starting"]
    heading(f"The stages of {CLIP}", "stage", "seconds", "share, %", "floor, seconds")
    for (stage, start), (_, stop) in pairwise(marks.items()):
        row(stage, stop - start, 100 * (stop - start) / total, floors.get(stage, ""))
    row("all", total, 100.0, floors.total())


def decoding() -> float:
    """Seconds for FFmpeg alone, on every core."""
    import av

    from mocap_app.system.machine import cores

    start = time.perf_counter()
    with av.open(clip_path(CLIP)) as file:
        file.streams.video[0].thread_type, file.streams.video[0].thread_count = "AUTO", cores()
        for _ in file.decode(video=0):
            pass
    return time.perf_counter() - start


def arithmetic(build: Callable, example: list[np.ndarray]) -> int:
    """The operations in a network's convolutions and matrix products, for one item."""
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    with FlopCounterMode(display=False) as counter:
        build().eval()(*map(torch.tensor, example))
    return counter.get_total_flops()


def peak(half: bool) -> float:
    """Operations a second, on every core, in the best of some large matrix products."""
    import torch

    side = 2048
    # A 1 x 1 convolution is such a product, and torch gives it to oneDNN, which suits every maker's CPU.
    maps, weights = (
        torch.randn(shape).to(torch.bfloat16 if half else torch.float32, memory_format=torch.channels_last)
        for shape in ((8, side, 32, 32), (side, side, 1, 1))
    )
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        torch.conv2d(maps, weights)
        seconds.append(time.perf_counter() - start)
    return 2 * maps.numel() * side / min(seconds)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
