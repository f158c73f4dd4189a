"""Gathers the licence texts of what is really in the bundle."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, distribution
from pathlib import Path

from contents import ROOT, files_of

_NOTICE = re.compile(r"(licen[cs]e|copying|notice|third-party|authors)[^/]*(?<!\.py)$|\.dist-info/licenses/", re.I)
_SHARED = Path("/usr/share")
_COMMON = ("Apache-2.0", "CC0-1.0", "GPL-2", "GPL-3", "LGPL-2.1", "LGPL-3", "MPL-2.0")


def write(folder: Path, libraries: list[Distribution], binaries: Iterable[str]) -> None:
    """`binaries` are the shared libraries that PyInstaller took from this system."""
    texts = {
        "README.md": ROOT / "docs/licences.md",
        "mocap-app/LICENSE": ROOT / "LICENSE",
        "mocap-app/MODEL_CARD.md": ROOT / "resources/MODEL_CARD.md",
        "Python/LICENSE.txt": _python_licence(),
    }
    lines, bare = [f"Python {sys.version.split()[0]}: PSF-2.0"], list(binaries)
    for library in (*libraries, distribution("pyinstaller")):
        files = files_of(library)
        texts |= {f"{library.name}/{name}": file for name, file in files.items() if _NOTICE.search(name)}
        lines.append(f"{library.name} {library.version}: {_terms(library)}")
        # These wheels carry other projects' libraries without their texts.
        bare += (name for name in files if name.startswith(("av.libs/", "pi_heif.libs/", "PySide6/Qt/lib/libicu")))
    if shutil.which("dpkg"):
        texts |= {f"common/{name}.txt": _SHARED / "common-licenses" / name for name in _COMMON}
        lines += ["", "Shared libraries, and the notice of Debian's build of the same project:"]
        for stem, package in _debian_packages(bare).items():
            notice = _SHARED / "doc" / package / "copyright"
            lines.append(f"{stem}: debian/{package}.txt" if notice.is_file() else f"{stem}: none here; see README.md")
            if notice.is_file():
                texts[f"debian/{package}.txt"] = notice
    for name, file in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)
    (folder / "CONTENTS.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _terms(library: Distribution) -> str:
    """The package's own statement, which is about its own code and not what its wheel carries."""
    stated = library.metadata.get("License-Expression") or library.metadata.get("License") or ""
    classes = [line.split(" :: ")[-1] for line in library.metadata.get_all("Classifier", []) if "License ::" in line]
    return stated if stated and "\n" not in stated else ", ".join(classes) or "see its folder"


def _python_licence() -> Path:
    places = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    return next(file for place in places if (file := place / "LICENSE.txt").is_file())


def _debian_packages(libraries: list[str]) -> dict[str, str]:
    """By each library's name, without the hash that a wheel adds: the installed package that has one, or nothing."""
    stems = sorted({re.sub(r"(-[0-9a-f]{8})?\.so.*", "", Path(name).name) for name in libraries})
    listing = subprocess.run(["dpkg", "-S", *(f"*/{stem}.so.*" for stem in stems)], capture_output=True, text=True)
    owners = {stem: package for package, stem in re.findall(r"^([\w.+-]+):.*/(.+?)\.so\.", listing.stdout, re.M)}
    return {stem: owners.get(stem, "") for stem in stems}
