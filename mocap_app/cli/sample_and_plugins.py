"""`mocap sample` and `mocap plugins`."""

import shutil
from pathlib import Path

from mocap_app import registry
from mocap_app.lift import architectures
from mocap_app.pipeline import outputs
from mocap_app.system.files import RESOURCES, atomic, writing
from mocap_app.system.terminal import say


def sample(out: Path) -> None:
    with writing(out), atomic(out) as draft:
        shutil.copyfile(RESOURCES / "sample.mp4", draft)
    print(out)


def plugins() -> None:
    trainable, broken = architectures.load_all()
    print("Detectors:", ", ".join(registry.detectors()))
    print("Models:", ", ".join(registry.models()))
    print("Architectures:", ", ".join(trainable))
    print("Formats:")
    for name, exporter in outputs.formats().items():
        print(f"  {name:<8} {exporter.suffix:<12} {exporter.title}")
    for line in (*registry.broken(), *broken):
        say(line)
