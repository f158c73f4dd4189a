"""What `mocap train` and `mocap evaluate` do."""

from argparse import Namespace
from pathlib import Path

from mocap_app import registry, runtime
from mocap_app.errors import MocapError
from mocap_app.lift import weights
from mocap_app.lift.architectures import architecture
from mocap_app.progress import Progress, silent
from mocap_app.system.files import digest
from mocap_app.train import distributed, options
from mocap_app.train.app_task import figures, refined
from mocap_app.train.configure import configure
from mocap_app.train.data.corpus import bvh_files
from mocap_app.train.datasets import scores
from mocap_app.train.datasets.splits import Files
from mocap_app.train.datasets.videos import find_videos
from mocap_app.train.loop import CURVES, Schedule
from mocap_app.train.progress_bar import say_above_bar
from mocap_app.train.runs import Run, check_writable
from mocap_app.train.sources import Renders
from mocap_app.train.tables import table


def train(arguments: Namespace, progress: Progress) -> Path | None:
    """Gives the weights file, in the process of rank 0."""
    device = runtime.choose_device(arguments.device)
    check_writable(arguments.out)
    options.check_detector(arguments.detector)
    config = configure(architecture(arguments.model), arguments.preset, arguments.set)
    if arguments.host and arguments.model != "app":
        raise MocapError("--host is the lifter that APP is trained on, so it goes with --model app")
    read = options.dataset_source if options.is_dataset(arguments) else options.bvh_source
    source = read(arguments, device, progress)
    seed = arguments.seed
    if arguments.start_from:  # Other batches than those that it has already seen.
        weights.describe(arguments.start_from)
        seed += int(digest(arguments.start_from)[:6], 16)
    schedule = Schedule(arguments.steps, arguments.batch, arguments.rate, seed, arguments.repeats)
    announced = False

    def report(stage: str, done: int, total: int) -> None:
        nonlocal announced
        if stage.startswith("Training") and not announced:
            say_above_bar(f"the curves are in {arguments.out / CURVES}, drawn again every minute")
            announced = True
        progress(stage, done, total)

    with distributed.process_group(device):  # First, as it gives each process its own GPU.
        host = options.host(arguments.host or "mott", device) if arguments.model == "app" else None
        run = Run(arguments.model, config, schedule, arguments.out, host, arguments.detector, arguments.start_from)
        run.train(source, device, silent if distributed.rank() else report)
        return None if distributed.rank() else run.path


def evaluate(arguments: Namespace, progress: Progress) -> str:
    """Gives Markdown: for renders a row for each model, and for a data set a table for each."""
    device = runtime.choose_device(arguments.device)
    options.check_detector(arguments.detector)
    if options.is_dataset(arguments):
        return _evaluate_dataset(arguments, device, progress)
    renders = options.renders(bvh_files(arguments.data), arguments.renders, arguments, device, progress)
    models = _models(arguments.model or ["mott", "app"], arguments.detector, device)
    return table("model", {name: measure(model, renders, device) for name, model in models.items()})


def measure(model: registry.Model, renders: Renders, device: str) -> dict[str, float]:
    if model.refiner:
        data = renders.app_data(model.lifter, model.refiner.run)
        return figures(refined(weights.load(model.refiner.path).to(device), data, device), data[0])
    keyframes = renders.keyframes(model.lifter, 1)
    return figures(keyframes.host, keyframes)


def _models(names: list[str], detector: str, device: str) -> dict[str, registry.Model]:
    models = {name: registry.model(name, device) for name in names}
    for name, (_, refiner) in models.items():
        if refiner and refiner.detector != detector:
            raise MocapError(f"{name}: this APP reads {refiner.detector}'s feature maps, not {detector}'s")
    return models


def _evaluate_dataset(arguments: Namespace, device: str, progress: Progress) -> str:
    split = Files(arguments.data, arguments.keypoints, arguments.cameras).test()
    models = _models(arguments.model or ["mott", *["app"] * bool(arguments.videos)], arguments.detector, device)
    if any(model.refiner for model in models.values()):
        videos = find_videos(split.recordings, arguments.videos)
        detector = registry.detector(arguments.detector, device, progress)
    parts = [f"{split.title}. Errors in mm, MPJVE in mm a frame, PCK and AUC in percent."]
    for name, (lifter, refiner) in models.items():
        poses = []
        for done, recording in enumerate(split.recordings):
            progress(f"Measuring {Path(name).name}", done, len(split.recordings))
            if refiner:
                poses.append(scores.refined_poses(lifter, refiner, recording, videos[recording], detector))
            else:
                poses.append(scores.lifted_poses(lifter, recording))
        parts.append(table(name, scores.score(split, poses)))
    return "\n\n".join(parts)
