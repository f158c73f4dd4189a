"""The arguments of `mocap train` and `mocap evaluate`. It imports nothing heavy, so that `--help` is quick."""

import argparse
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from mocap_app.errors import MocapError
from mocap_app.terminal import ProgressBar
from mocap_app.validation import DEVICES


def add_arguments(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    train = commands.add_parser("train", help="train a lifter, or APP on one")
    add = train.add_argument
    add("data", type=Path, metavar="MOTION", help="a folder of BVH files")
    add("-o", "--out", type=Path, required=True, metavar="DIR", help="for the weights, the checkpoint and the curves")
    add("--validation", type=Path, metavar="MOTION", help="held-out motion (default: one file in twenty)")
    add("--model", default="mott", help="mott, transformer, app, or a plugin's network (default: mott)")
    add("--preset", default="default", help="such as paper-243 for mott, or paper for app")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="change one setting of the preset")
    add(
        "--host", default="mott", metavar="WEIGHTS", help="the lifter that APP is trained on (default: the bundled one)"
    )
    add("--steps", type=_count, default=6000)
    add("--batch", type=_count, default=48, help="windows a step for a lifter, images for APP")
    add("--rate", type=float, default=4e-3, help="the highest learning rate")
    add("--renders", type=_count, default=900, metavar="N", help="how many clips to render and detect")
    add("--validation-renders", type=_count, default=120, metavar="N")
    _add_shared(train, "mocap_app.train.run:train")

    evaluate = commands.add_parser("evaluate", help="measure models on held-out motion")
    add = evaluate.add_argument
    add("data", type=Path, metavar="MOTION", help="a folder of BVH files")
    add("--model", action="append", metavar="NAME|WEIGHTS", help="may be given several times (default: mott and app)")
    add("--renders", type=_count, default=120, metavar="N", help="how many clips to render and detect")
    _add_shared(evaluate, "mocap_app.train.run:evaluate")


def _add_shared(parser: argparse.ArgumentParser, target: str) -> None:
    parser.add_argument("--detector", default="blazepose")
    parser.add_argument("--bodies", type=_count, default=500, metavar="N", help="how many bodies to shape")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", choices=DEVICES, default="auto")

    def run(arguments: argparse.Namespace) -> None:
        if missing := [name for name in ("anny", "matplotlib", "moderngl") if not find_spec(name)]:
            raise MocapError(f"training needs {', '.join(missing)}: install the app with its `train` extra")
        module, function = target.split(":")
        with ProgressBar() as progress:
            result = getattr(import_module(module), function)(arguments, progress)
        print(result)

    parser.set_defaults(run=run)


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 up, not {text!r}")
    return int(text)
