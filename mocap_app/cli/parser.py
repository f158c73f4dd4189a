"""The arguments of each command. A command's module is imported only when it runs."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from mocap_app.cli import training
from mocap_app.formats import EXPORTERS
from mocap_app.formats.options import SPACES
from mocap_app.formats.presets import PRESETS
from mocap_app.inspection.options import FORMATS, PANELS
from mocap_app.settings import DEVICES, Settings


def build() -> tuple[argparse.ArgumentParser, list[str]]:
    """The parser, and the names of its commands."""
    parser = argparse.ArgumentParser(
        prog="mocap",
        usage="mocap [CLIP | PROJECT]\n       mocap COMMAND ...",
        description="3D motion capture from one ordinary video. Without a command, the window opens.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="mocap", required=True)
    _add_run(commands)
    _add_inspect(commands)
    sample = commands.add_parser("sample", help="write the bundled clip")
    sample.add_argument("out", type=Path, metavar="OUT.mp4")
    sample.set_defaults(run=_lazily("sample_and_plugins:sample"))
    commands.add_parser("plugins", help="list the detectors, models and formats").set_defaults(
        run=_lazily("sample_and_plugins:plugins")
    )
    training.add_arguments(commands)
    return parser, list(commands.choices)


def _add_run(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    # An option that is not given stays out of the namespace, so that a project keeps its own setting.
    run = commands.add_parser(
        "run",
        help="capture without the window",
        usage="mocap run CLIP -o OUT [-o OUT ...] [options]\n"
        "       mocap run CLIP... --out-dir DIR --format NAME [options]",
        argument_default=argparse.SUPPRESS,
    )
    run.set_defaults(
        run=_lazily("run:run"), out=[], out_dir=None, format=[], again=False, scheduler=None, video=None, size=None
    )
    kinds = "a video, a folder of numbered images, a photo, a .mocap project or a file of 2D keypoints"
    run.add_argument("clips", nargs="+", type=Path, metavar="CLIP", help=kinds)

    add = run.add_argument_group("outputs").add_argument
    suffixes = " ".join(exporter.suffix for exporter in EXPORTERS.values())
    add("-o", "--out", action="append", type=Path, help=f"the suffix picks the format: {suffixes} .mocap")
    add("--out-dir", type=Path, metavar="DIR", help="write DIR/<clip's name>.<suffix> for each clip")
    add("--format", action="append", metavar="NAME", help=f"with --out-dir: {', '.join(EXPORTERS)} or mocap")
    add("--again", action="store_true", help="with --out-dir: also do the clips that are finished")
    add("--scheduler", metavar="ADDRESS", help="send the footage to this Dask cluster, and capture it there")

    add = run.add_argument_group("whom and when").add_argument
    add("--person", metavar="all|main|N", help="whom to capture (default: all)")
    add("--start", type=float, metavar="S", help="seconds into the clip at which to start")
    add("--end", type=float, metavar="S", help="seconds into the clip at which to stop")
    _add_settings(run)

    add = run.add_argument_group("export options").add_argument
    add("--space", choices=SPACES, help="the axes of CSV positions (default: world)")
    add("--preset", choices=list(PRESETS), help="the bone names and unit of BVH, glTF and FBX")
    add("--fps", type=float, metavar="N", help="resample to this frame rate")
    add("--in-place", action="store_true", help="keep the hips above the origin")
    add("--character", type=Path, metavar="FILE.glb", help="put the motion on your own humanoid")


def _add_inspect(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    inspect = commands.add_parser(
        "inspect",
        help="save what the networks looked at in one frame",
        usage="mocap inspect CLIP --frame N [-o OUT ...] [options]",
        argument_default=argparse.SUPPRESS,
    )
    inspect.set_defaults(
        run=_lazily("inspect:run"), out=[], out_dir=None, format=[], panel=[], person=None, video=None, size=None
    )
    inspect.add_argument("source", type=Path, metavar="CLIP", help="footage, a .mocap project or a file of keypoints")
    inspect.add_argument("--frame", type=int, required=True, metavar="N", help="counted from 0")

    add = inspect.add_argument_group("outputs").add_argument
    add("-o", "--out", action="append", type=Path, help="one panel's .png, .svg or .npz (default panel: sampling)")
    add("--out-dir", type=Path, metavar="DIR", help="without -o, write DIR/<clip's name>.<N>.<panel>.<format>")
    add("--format", action="append", choices=FORMATS, help="without -o (default: png and npz)")

    add = inspect.add_argument_group("what to show").add_argument
    add("--panel", action="append", choices=PANELS, help="without -o the default is all of them")
    add("--layers", type=_numbers, metavar="N,N", help="counted from 1 (default: all)")
    add("--joint", metavar="NAME", help="sampling: one joint's points alone, such as left_wrist")
    add("--part", metavar="NAME", help="attention: app (the default), ste, htt or jttt")
    add("--head", type=int, metavar="N", help="attention: counted from 1 (default: their mean)")
    add("--scale-each", action="store_true", help="attention: scale each map to run from 0 to 1")

    add = inspect.add_argument_group("whom and when").add_argument
    add("--person", type=int, metavar="N", help="default: the first who is in the frame")
    add("--start", type=float, metavar="S", help="seconds at which to start detecting (default: just before the frame)")
    add("--end", type=float, metavar="S", help="seconds at which to stop (default: just after it)")
    _add_settings(inspect)


def _add_settings(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("about the footage").add_argument
    add("--height", type=float, metavar="METRES", help="the main or chosen person's height, which sets the scale")
    add("--focal", type=float, metavar="MM", help="the lens, as 35 mm equivalent")
    add("--mirrored", action=argparse.BooleanOptionalAction, help="the picture is mirrored, as in a selfie")
    add("--capture-fps", type=float, metavar="N", help="the true rate of slow motion, images or bare keypoints")
    add("--video", type=Path, metavar="FILE", help="the footage of a keypoint file, or of a project that lost it")
    add("--size", type=_size, metavar="WxH", help="the picture's size, for keypoints without --video")

    add = command.add_argument_group("motion").add_argument
    add("--model", metavar="NAME|FILE", help="the 3D model, or a weights file (default: the most accurate)")
    stride = f"APP reads one image in N, counted at 30 a second (default: {Settings.stride})"
    add("--stride", type=int, metavar="N", help=stride)
    add("--detector", metavar="NAME", help="the 2D detector (default: blazepose); see `mocap plugins`")
    add("--smoothing", type=float, metavar="X", help="0 is none, 1 the default, 2 twice as much")
    add("--floor", type=float, metavar="METRES", help="raise the floor that was found")
    add("--device", choices=DEVICES, help="where the networks run (default: auto)")


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"([1-9]\d{0,4})[xX]([1-9]\d{0,4})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1920x1080")
    return int(sides[1]), int(sides[2])


def _numbers(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,4}(,\d{1,4})*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list such as 1,6")
    return tuple(dict.fromkeys(map(int, text.split(","))))


def _lazily(name: str) -> Callable[[argparse.Namespace], Any]:
    def call(arguments: argparse.Namespace) -> Any:
        return resolve_name(f"mocap_app.cli.{name}")(**{key: v for key, v in vars(arguments).items() if key != "run"})

    return call
