"""From BVH files through the renderer and the real detector to weights that the app runs."""

import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from mocap_app import runtime
from mocap_app.detect import blazepose
from mocap_app.errors import Cancelled
from mocap_app.formats import project
from mocap_app.lift import weights
from mocap_app.system.cache import cache_dir
from mocap_app.system.files import digest
from mocap_app.train import ablation, distributed, loop
from mocap_app.train.progress_bar import TrainingBar
from tests.disks import full_disk, lose_a_block
from tests.lift.test_weights import without_checksum
from tests.train.commands import TINY_APP, TINY_MOTT, TINY_RENDERS, attempt, refusal, run, tables


@pytest.fixture
def no_curves(monkeypatch):
    """Drawing them takes longer than the rest of a tiny run."""
    monkeypatch.setattr(loop, "draw_curves", lambda log, path: None)


def test_a_run_leaves_weights_a_log_and_curves(lifter):
    folder = Path(lifter).parent
    assert weights.describe(Path(lifter))["config"]["width"] == 32
    last = json.loads((folder / "log.jsonl").read_text().splitlines()[-1])
    assert last["step"] == 3 and last["loss"] > 0 and last["mpjpe"] > 0
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_training_lowers_the_error_on_held_out_motion(motion, lifter, tmp_path, no_curves):
    run("train", motion, *TINY_RENDERS, *TINY_MOTT, "--steps=60", "--batch=4", "--rate=0.02", "-o", tmp_path)
    before, after = (
        json.loads((folder / "log.jsonl").read_text().splitlines()[-1]) for folder in (Path(lifter).parent, tmp_path)
    )
    assert after["mpjpe"] < 0.6 * before["mpjpe"] and after["loss"] < 0.7 * before["loss"]


@pytest.mark.parametrize("command", ["train", "evaluate", "ablate"])
def test_every_network_runs_on_the_device_that_was_named(command, motion, app, tmp_path, monkeypatch, no_curves):
    """`auto` would take a GPU, so nothing may ask for it."""
    asked, load = {}, runtime.load

    def watch(build, example, device, *, name, **others):
        asked.setdefault(name, set()).add(device)
        return load(build, example, device, name=name, **others)

    monkeypatch.setattr(runtime, "load", watch)
    blazepose._load.cache_clear()
    host = shutil.copy(weights.host_of(Path(app)), tmp_path)  # A new file is loaded anew.
    words = {
        "train": [*TINY_RENDERS, *TINY_APP, "--host", host, "-o", tmp_path / "out"],
        "evaluate": ["--bodies=1", "--renders=1", "--model", shutil.copy(app, tmp_path)],
        "ablate": [*TINY_RENDERS, "--steps=1", "--batch=2", "--group=app", "--host", host, "-o", tmp_path / "out"],
    }
    monkeypatch.setattr(ablation, "APP_PARTS", {"APP": ("", {"layers": 1})})
    run(command, motion, *words[command], "--device=cpu")
    assert asked == {"landmarks": {"cpu"}, "lifter": {"cpu"}}


def test_a_full_disk_and_a_damaged_checkpoint_are_named(motion, lifter, tmp_path):
    words = "train", motion, *TINY_RENDERS, *TINY_MOTT, "-o", tmp_path
    with full_disk(5000):
        status, _, errors = attempt(*words)
    assert status == 1 and f"{tmp_path}: cannot be written: File too large" in errors.splitlines()[-1]
    lose_a_block(Path(shutil.copy(Path(lifter).with_name("checkpoint.pt"), tmp_path)))
    assert "not a checkpoint" in refusal(*words)


def test_the_weights_are_evaluated(motion, lifter, app):
    printed = run("evaluate", motion, "--bodies=1", "--renders=1", "--model", lifter, "--model", app)
    alone, refined = tables(printed)["model"].values()
    assert 0 < alone["p-mpjpe"] < alone["mpjpe"] < 2000
    assert 0 < abs(refined["mpjpe"] - alone["mpjpe"]) < 50


def test_the_app_runs_the_weights(app, short_clip, tmp_path):
    run("run", short_clip, "--end=0.3", "--model", app, "-o", tmp_path / "take.mocap")
    take = project.load(tmp_path / "take.mocap")
    assert np.isfinite(take.people[0].positions).all()
    assert take.refinement.weights == digest(Path(app)) and take.refinement.shifts.any()


@pytest.mark.parametrize("model", ["lifter", "app"])
def test_a_killed_run_resumes_to_the_same_weights(model, request, motion, lifter, tmp_path, monkeypatch, no_curves):
    whole = Path(request.getfixturevalue(model))
    words = "train", motion, *TINY_RENDERS, *(TINY_MOTT if model == "lifter" else [*TINY_APP, "--host", lifter])
    steps = {}

    def watch(bar, stage, done, total):
        if stage.startswith("Training"):
            if done == 2 and "killed" not in steps:
                steps["killed"] = stage
                raise Cancelled
            steps[done] = steps.get(done, 0) + 1

    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
    monkeypatch.setattr(TrainingBar, "__call__", watch)
    with pytest.raises(Cancelled):
        attempt(*words, "-o", tmp_path)
    assert not (tmp_path / whole.name).exists()
    assert Path(run(*words, "-o", tmp_path)).read_bytes() == whole.read_bytes()
    assert "held out" in steps.pop("killed")
    assert steps == {0: 1, 1: 1, 2: 1}


def test_the_seed_decides_the_weights(motion, lifter, tmp_path, monkeypatch, no_curves):
    """Even when everything is shaped, rendered and detected again."""
    shutil.rmtree(cache_dir() / "training" / weights.describe(Path(lifter))["data"])
    stages = []
    monkeypatch.setattr(TrainingBar, "__call__", lambda bar, stage, done, total: stages.append(stage))
    _, again, said = attempt("train", motion, *TINY_RENDERS, *TINY_MOTT, "-o", tmp_path)
    assert Path(again).read_bytes() == Path(lifter).read_bytes()
    assert "Shaping bodies" in stages and stages[-1].startswith("Training: loss ")
    assert str(tmp_path / "curves.png") in said


def test_a_folder_of_another_run_is_refused(motion, lifter, tmp_path):
    words = "train", motion, *TINY_RENDERS, *TINY_MOTT
    assert "other settings" in refusal(*words, "--seed=1", "-o", Path(lifter).parent)
    (tmp_path / "checkpoint.pt").write_text("cut sh")
    assert "not a checkpoint" in refusal(*words, "-o", tmp_path)


def test_app_is_no_host(motion, app, tmp_path):
    assert "without APP" in refusal("train", motion, "--model=app", "--host", app, "-o", tmp_path)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        *((f"--{option}=0", "whole number") for option in ("steps", "batch", "renders", "validation-renders")),
        *((words, "whole number") for words in ("--bodies=many", "--seed=-1", "--images=1", "--batch=99999")),
        *((f"--rate={rate}", "above 0") for rate in ("0", "nan", "-1", "inf", "fast")),
        ("--device=tpu", "invalid choice"),
        ("--model=lstm", "no network called lstm"),
        ("--preset=huge", "paper-243"),
        ("--detector=eye", "blazepose"),
        ("--host=mott", "--model app"),
        ("--model=app --host=absent.safetensors", "no such model"),
        ("--validation=absent", "no such folder"),
        ("--cameras=cameras.json", ".npz"),
        ("--set=depth=2", "no such setting"),
        ("--set=width", "like 256"),
        ("--set=width=-3", "from 0"),
        ("--set=dropout=nan", "from 0"),
        ("--set=dropout=2", "dropout"),
        ("--set=heads=5", "no Mott that works"),
        ("--set=window=1", "from 3 to 2048"),
        ("--set=output=centre --set=window=80", "strides"),
        ("--set=width=8192 --set=htt_layers=9", "million parameters"),
        ("--model=app --set=blank=perhaps", "like False"),
        ("--model=app --set=alpha=2", "alpha"),
        ("--model=app --set=channels=1,2", "no such setting"),
    ],
)
def test_bad_options_are_refused_and_leave_nothing(motion, tmp_path, words, cause):
    assert cause in refusal("train", motion, "-o", tmp_path / "out", *words.split())
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["train", "ablate"])
def test_bad_folders_are_refused(command, motion, tmp_path):
    assert "no BVH files" in refusal(command, tmp_path, "-o", tmp_path)
    assert "cannot be written" in refusal(command, motion, "-o", motion / "default.bvh" / "out")
    assert "no file is left" in refusal(command, motion, "--validation", motion, "-o", tmp_path)


def test_the_ablation_of_app(motion, lifter, tmp_path, no_curves):
    words = "ablate", motion, *TINY_RENDERS, "--steps=3", "--batch=2", "--group=app", "--host", lifter, "-o", tmp_path
    printed = run(*words)
    assert len(tables(printed)["Parts of APP"]) == 7
    assert (tmp_path / "app.md").read_text().strip() == printed

    files = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/app.safetensors")}
    cards = [weights.describe(path) for path in files]
    for path in files:  # The parts that an ablation leaves untrained must not pass for damage.
        weights.describe(without_checksum(path, tmp_path / "older.safetensors"))
    assert len({json.dumps(card["config"]) for card in cards}) == 6
    assert {card["schedule"]["steps"] for card in cards} == {3}
    assert run(*words) == printed
    assert all(path.stat().st_mtime_ns == changed for path, changed in files.items())
    assert "other settings" in refusal(*words, "--app-steps=4")


def test_a_run_can_start_from_earlier_weights(motion, lifter, app, tmp_path, no_curves):
    words = "train", motion, *TINY_RENDERS, *TINY_MOTT, "--rate=1e-6", "--start-from"
    before, after = (weights.load(Path(path)) for path in (lifter, run(*words, lifter, "-o", tmp_path / "more")))
    np.testing.assert_allclose(after.embed.weight.detach(), before.embed.weight.detach(), atol=1e-5)
    assert "not the one that is to be trained" in refusal(*words, app, "-o", tmp_path / "other")


def test_a_run_can_add_the_fast_motion_head_to_earlier_weights(motion, tmp_path, no_curves):
    words = "train", motion, *TINY_RENDERS, *TINY_MOTT
    earlier = run(*words, "--preset=large", "-o", tmp_path / "earlier")
    later = run(*words, "--preset=large-2d", "--rate=1e-6", "--start-from", earlier, "-o", tmp_path / "later")
    before, after = weights.load(Path(earlier)), weights.load(Path(later))
    np.testing.assert_allclose(after.embed.weight.detach(), before.embed.weight.detach(), atol=1e-5)
    assert (before.fast_motion, after.config.reads_3d) == (None, False)
    assert after.fast_motion.gates.weight.any()


def test_two_processes_under_torchrun_learn_from_the_mean_of_their_gradients(motion, lifter, tmp_path, monkeypatch):
    words = "train", motion, *TINY_RENDERS, *TINY_MOTT, "--steps=1", "--batch=4", "-o"
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        torchrun.append(f"--master-port={free.getsockname()[1]}")
    command = [*torchrun, "--no-python", Path(sys.executable).with_name("mocap"), *words, tmp_path / "together"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    # Some builds of torch report their connections first.
    assert [word for word in printed.split() if "/" in word] == [str(tmp_path / "together" / "mott.safetensors")]

    # Each process's half of the batch, here and in turn. The second is handed the first one's gradients.
    halves = []

    def average_then_clip(parameters, limit, clip=torch.nn.utils.clip_grad_norm_):
        parameters = list(parameters)
        halves.append([parameter.grad.clone() for parameter in parameters])
        for parameter, *each in zip(parameters, *halves, strict=True):
            parameter.grad = sum(each) / len(each)
        return clip(parameters, limit)

    monkeypatch.setattr(distributed, "local_batch", lambda total: total // 2)
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", average_then_clip)
    for rank in (1, 0):
        monkeypatch.setattr(distributed, "rank", lambda rank=rank: rank)
        attempt(*words, tmp_path / "alone")
    together, alone = (
        weights.load(tmp_path / name / "mott.safetensors").state_dict() for name in ("together", "alone")
    )
    assert not torch.equal(halves[0][0], halves[1][0])
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("model", ["mott", "app"])
def test_the_users_own_weights_in_the_folder_are_not_replaced(motion, lifter, tmp_path, model):
    (own := tmp_path / "mott.safetensors").write_text("from another run")
    words = [*TINY_APP, "--host", lifter] if model == "app" else TINY_MOTT
    assert f"{own}: would be replaced" in refusal("train", motion, "-o", tmp_path, *TINY_RENDERS, *words)
    assert own.read_text() == "from another run"
