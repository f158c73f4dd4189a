"""The arguments of `mocap train`, `evaluate` and `ablate`. It imports nothing heavy, so that `--help` is quick."""

import argparse
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.settings import DEVICES
from mocap_app.train.progress_bar import TrainingBar

GROUPS = ("mott", "app", "hosts")
_DATA = "a folder of BVH files, or the .npz file of Human3.6M's or MPI-INF-3DHP's 3D joints"


def add_arguments(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    train = commands.add_parser("train", help="train a lifter, or APP on one")
    add = train.add_argument
    add("data", type=Path, metavar="DATA", help=_DATA)
    add("-o", "--out", type=Path, required=True, metavar="DIR", help="for the weights, the checkpoint and the curves")
    add("--validation", type=Path, metavar="DATA", help="held out (default: one BVH file in 20, or the test split)")
    add("--model", default="mott", help="mott, transformer, app, or a plugin's network (default: mott)")
    add("--preset", default="default", help="such as small or paper-243 for mott (default: the shipped size)")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="change one setting of the preset")
    add("--host", metavar="WEIGHTS", help="the lifter that APP is trained on (default: the bundled mott)")
    add("--start-from", type=Path, metavar="WEIGHTS", help="continue from these weights of the same network")
    _add_training(train, steps=6000)
    add(
        "--repeats",
        type=_whole(1, 16),
        default=1,
        metavar="N",
        help="steps that see each batch, for a GPU (default: 1)",
    )
    add(
        "--images",
        type=_whole(2, 10_000),
        default=64,
        metavar="N",
        help="APP's keyframes in each of --videos (default: 64)",
    )
    _add_data_sets(train)
    _add_shared(train, "mocap_app.train.commands:train")

    evaluate = commands.add_parser("evaluate", help="measure models on held-out motion or a data set")
    add = evaluate.add_argument
    add("data", type=Path, metavar="DATA", help=_DATA)
    add("--model", action="append", metavar="NAME|WEIGHTS", help="may be given several times (default: mott and app)")
    add("--renders", type=_CLIPS, default=120, metavar="N", help="how many clips to render and detect (default: 120)")
    _add_data_sets(evaluate)
    _add_shared(evaluate, "mocap_app.train.commands:evaluate")

    ablate = commands.add_parser("ablate", help="train and measure the models with each part left out")
    add = ablate.add_argument
    add("data", type=Path, metavar="MOTION", help="a folder of BVH files")
    add("-o", "--out", type=Path, required=True, metavar="DIR", help="for a folder for each run, and the tables")
    add("--validation", type=Path, metavar="MOTION", help="held-out motion (default: one file in 20)")
    add("--group", action="append", choices=GROUPS, help="may be given several times (default: all)")
    add("--host", metavar="NAME|WEIGHTS", help="the lifter of the group app (default: a MOTT trained here)")
    _add_training(ablate, steps=1000)
    add("--app-steps", type=_STEPS, metavar="N", help="the length of APP's runs (default: as --steps)")
    _add_shared(ablate, "mocap_app.train.ablation:ablate")


def _add_training(parser: argparse.ArgumentParser, steps: int) -> None:
    add = parser.add_argument
    add("--steps", type=_STEPS, default=steps, metavar="N", help=f"the length of a run (default: {steps})")
    add("--batch", type=_whole(1, 4096), default=48, metavar="N", help="windows or APP's images a step (default: 48)")
    add("--rate", type=_rate, default=4e-3, metavar="X", help="the highest learning rate (default: 0.004)")
    add("--renders", type=_CLIPS, default=900, metavar="N", help="how many clips to render and detect (default: 900)")
    add("--validation-renders", type=_CLIPS, default=120, metavar="N", help="and of held-out motion (default: 120)")


def _add_data_sets(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("Human3.6M and MPI-INF-3DHP (see docs/research.md)").add_argument
    add("--keypoints", type=Path, metavar="FILE.npz", help="Human3.6M's 2D points (default: the one file beside DATA)")
    add("--cameras", type=Path, metavar="FILE.json", help="the calibration, which Human3.6M needs")
    add("--videos", type=Path, metavar="DIR", help="the footage, which APP needs")


def _add_shared(parser: argparse.ArgumentParser, target: str) -> None:
    add = parser.add_argument
    add("--detector", default="blazepose", metavar="NAME", help="see `mocap plugins` (default: blazepose)")
    add("--bodies", type=_whole(1, 10_000), default=500, metavar="N", help="how many bodies to shape (default: 500)")
    add("--seed", type=_whole(0, 2**32 - 1), default=0, metavar="N", help="of every random choice (default: 0)")
    add("--device", choices=DEVICES, default="auto", help="where the networks run (default: auto)")

    def run(arguments: argparse.Namespace) -> None:
        if missing := [name for name in ("anny", "matplotlib", "moderngl") if not find_spec(name)]:
            raise MocapError(f"training needs {', '.join(missing)}: install the app with its `train` extra")
        with TrainingBar() as progress:
            result = pkgutil.resolve_name(target)(arguments, progress)
        if result:
            print(result)

    parser.set_defaults(run=run)


def _whole(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"must be a whole number from {lowest} to {highest}, not {text!r}")
        return int(text)

    return number


_STEPS, _CLIPS = _whole(1, 10**8), _whole(1, 100_000)


def _rate(text: str) -> float:
    with suppress(ValueError):
        if 0 < (rate := float(text)) <= 1:
            return rate
    raise argparse.ArgumentTypeError(f"must be a number above 0 and at most 1, not {text!r}")
