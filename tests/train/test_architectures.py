"""MixSTE, and what the app does with any architecture that a plugin offers."""

import json
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from mocap_app.errors import MocapError
from mocap_app.lift import architectures, weights
from mocap_app.lift.inputs import FRAME_CHANNELS
from mocap_app.lift.lifter import NetworkLifter
from mocap_app.system.files import digest
from mocap_app.train.ablation import MOTT_PARTS
from mocap_app.train.configure import configure
from tests.manual import examples
from tests.train.commands import TINY_RENDERS, attempt, refusal, run

MIXSTE = Path(__file__).parents[2] / "plugins/mixste"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a package with these architectures and modules as pip would."""

    def install(entries, **modules):
        (info := tmp_path / "nets-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: nets\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(
            "\n".join(["[mocap_app.architectures]", *map("=".join, entries.items())])
        )
        for name, code in modules.items():
            (tmp_path / f"{name}.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


@pytest.fixture
def mixste(install, monkeypatch):
    monkeypatch.syspath_prepend(MIXSTE)
    project = tomllib.loads((MIXSTE / "pyproject.toml").read_text())["project"]
    install(project["entry-points"]["mocap_app.architectures"])
    return architectures.architecture("mixste")


def test_mixste_has_the_size_of_the_papers(mixste):
    with torch.device("meta"):
        model = mixste(mixste.PRESETS["paper"])
    assert sum(parameter.numel() for parameter in model.parameters()) == pytest.approx(33.7e6, rel=0.01)


def test_mixste_mixes_frames_and_keypoints_but_not_windows(mixste):
    points = torch.randn(2, 9, 25, 10, requires_grad=True)
    joints, _, _ = mixste(configure(mixste, "default", ["window=9"]))(points, torch.zeros(2, 9, FRAME_CHANNELS))
    joints[0, 0, -1].sum().backward()
    assert points.grad[0].abs().sum(-1).all() and not points.grad[1].any()


def test_mixste_loads_the_tensor_names_of_release_0_1(mixste, tmp_path):
    model = mixste(configure(mixste, "default", ["window=9"])).half()
    old = {"positional_embedding": "places", "temporal_embedding": "moments"}
    tensors = {old.get(name, name): values.numpy() for name, values in model.state_dict().items()}
    card = {"architecture": "mixste", "config": vars(model.config)}
    save_file(tensors, path := tmp_path / "old.safetensors", {"mocap_app": json.dumps(card)})
    torch.testing.assert_close(weights.load(path).state_dict(), model.float().state_dict())


def test_mixste_is_trained_and_hosts_app(mixste, motion, tmp_path):
    words = "train", motion, *TINY_RENDERS, "--steps=1", "--batch=2"
    host = run(*words, "--model=mixste", "--set=window=27", "--set=depth=1", "-o", tmp_path / "host")
    app = run(*words, "--model=app", "--set=layers=1", "--host", host, "-o", tmp_path / "app")
    assert weights.describe(Path(app))["host_sha256"] == digest(Path(host))


@pytest.mark.parametrize("part", MOTT_PARTS)
def test_each_ablation_of_mott_leaves_its_part_out(part):
    mott = architectures.architecture("mott")
    config = configure(mott, "default", [f"{name}={value}" for name, value in MOTT_PARTS[part][1].items()])
    present = {name.partition(".")[0].upper() for name, _ in mott(config).named_parameters()}
    assert {"STE", "HTT", "JTTT"} - present == set(part.split()[1:])


def test_the_example_is_compiled_again_when_its_code_changes(install, tmp_path):
    code = examples("research.md", "python")[0]
    install(
        tomllib.loads(examples("research.md", "toml")[0])["project"]["entry-points"]["mocap_app.architectures"],
        framewise=code,
    )
    kind = architectures.architecture("framewise")
    torch.manual_seed(0)
    weights.save(
        path := tmp_path / "weights.safetensors", "framewise", kind(replace(configure(kind, "default", []), window=3))
    )
    given = np.ones((1, 3, 25, 10), np.float32), np.ones((1, 3, FRAME_CHANNELS), np.float32)
    before = NetworkLifter(path, "cpu")(*given)[0]

    (tmp_path / "framewise.py").write_text(code.replace(".relu()", ".sigmoid()"))
    del sys.modules["framewise"]
    assert not np.allclose(NetworkLifter(path, "cpu")(*given)[0], before)


def test_broken_architectures_are_reported(install, motion, tmp_path):
    short = examples("research.md", "python")[0].replace("self.head(hidden)", "self.head(hidden[:, :1])")
    entries = {"gone": "absent:Net", "quits": "quits:Net", "number": "math:pi", "bare": "torch.nn:Linear"}
    install(entries | {"mott": "short:Framewise", "short": "short:Framewise"}, quits="raise SystemExit(3)", short=short)
    causes = {"gone": "No module", "quits": "SystemExit", "number": "not a torch", "bare": "Config", "short": "shapes"}
    for name, cause in causes.items():
        assert cause in refusal("train", motion, "--model", name, "-o", tmp_path)

    status, listed, said = attempt("plugins")
    assert status == 0 and "short" in listed and "gone" not in listed
    assert all(f"The plugin {name} from nets was left out" in said for name in [*entries, "mott"])
    assert architectures.architecture("mott").__name__ == "Mott"
    weights.save(
        path := tmp_path / "gone.safetensors", "gone", (kind := architectures.architecture("short"))(kind.Config())
    )
    with pytest.raises(MocapError, match="gone from nets"):
        NetworkLifter(path, "cpu")
