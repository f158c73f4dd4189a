"""The data and models that the commands' arguments name."""

from argparse import Namespace
from pathlib import Path

from mocap_app import registry
from mocap_app.errors import MocapError
from mocap_app.lift.lifter import NetworkLifter
from mocap_app.progress import Progress
from mocap_app.train.data.corpus import bvh_files
from mocap_app.train.datasets.source import DatasetSource
from mocap_app.train.datasets.splits import Files
from mocap_app.train.motion_cache import MotionCache
from mocap_app.train.sources import BvhSource, DataSource, Renders


def is_dataset(arguments: Namespace) -> bool:
    """Whether the data is Human3.6M or MPI-INF-3DHP, and not a folder of BVH files."""
    if arguments.data.suffix.lower() == ".npz":
        return True
    for option in ("keypoints", "cameras", "videos"):
        if getattr(arguments, option):
            raise MocapError(f"--{option} goes with the .npz file of a data set, which {arguments.data} is not")
    return False


def check_detector(name: str) -> None:
    if name not in registry.detectors():
        raise MocapError(f"detector must be {' or '.join(registry.detectors())}, not {name!r}")


def host(name: str, device: str) -> NetworkLifter:
    lifter, refiner = registry.model(name, device)
    if refiner or not isinstance(lifter, NetworkLifter):
        raise MocapError(f"{name}: APP's host must be the weights of a lifter without APP")
    return lifter


def renders(files: list[Path], count: int, arguments: Namespace, device: str, progress: Progress) -> Renders:
    try:
        data = MotionCache(files, arguments.bodies, arguments.seed, arguments.detector, progress, device)
    except OSError as error:
        raise MocapError(f"{error.filename}: {error.strerror}") from error
    return Renders(data, count, progress)


def bvh_source(arguments: Namespace, device: str, progress: Progress) -> BvhSource:
    files = bvh_files(arguments.data)
    held_out = bvh_files(arguments.validation) if arguments.validation else files[::20]
    taken = {path.resolve() for path in held_out}
    if not (files := [path for path in files if path.resolve() not in taken]):
        raise MocapError(f"{arguments.data}: no file is left to train on once some are held out; add more")
    training = renders(files, arguments.renders, arguments, device, progress)
    validation = renders(held_out, arguments.validation_renders, arguments, device, progress)
    return BvhSource(training, validation, arguments.seed)


def dataset_source(arguments: Namespace, device: str, progress: Progress) -> DataSource:
    files = Files(arguments.data, arguments.keypoints, arguments.cameras)
    progress("Reading the data set", 0, 2)
    training = files.training()
    progress("Reading the data set", 1, 2)
    test = Files(arguments.validation or files.held_out(), arguments.keypoints, arguments.cameras).test()
    return DatasetSource(training, test, arguments.videos, arguments.images, arguments.detector, device, progress)
