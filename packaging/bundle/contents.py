"""The files that go into the bundle beside Python itself.

Packages are copied as pip installed them, not traced import by import. That takes seconds where tracing torch takes
minutes, and it keeps what the app reads at run time: modules that are named in text, sources and metadata.
"""

import py_compile
import re
import tomllib
from importlib.metadata import Distribution, distribution
from importlib.util import cache_from_source
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mocap_app.detect import weights
from mocap_app.progress import silent

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
Files = dict[str, Path]
"""Each file, by its path in the bundle."""

UNUSED_PACKAGES = {"pip", "setuptools", "openvino-telemetry"}
UNUSED_FILES = re.compile(
    r"""^\.\./ | (^|/)(__pycache__|tests|examples)/ | \.(pyi|pxd|pyx|h|hpp|cmake|a|lib)$
    | \.dist-info/(RECORD|direct_url\.json)$
    | ^torch/(include/|test/|bin/(?!torch_shm_manager))
    | openvino_intel_[gn]pu""",
    re.VERBOSE,
)
# Only these parts of Qt, since some of the others are under the GPL alone.
USED_OF_QT = re.compile(
    r"""^PySide6/(\w+\.py|support/.*|(msvc|vcruntime|concrt|opengl32sw)\w*\.dll)$ | pyside6\.abi3 | libicu
    | Qt6?(Core|DBus|Gui|Network|OpenGL|OpenGLWidgets|Svg|Test|WaylandClient|Widgets|WlShellIntegration|XcbQpa)\.
    | plugins/(iconengines|platformthemes|styles|wayland-(shell-integration|.*-client)|xcbglintegrations)/
    | plugins/.*/(lib)?(q(cocoa|jpeg|offscreen|svg|wayland|windows|xcb)|(compose|ibus)platforminputcontextplugin)\.""",
    re.VERBOSE,
)


def libraries() -> list[Distribution]:
    """The installed packages that the app needs, and those that they need."""
    found: dict[str, Distribution] = {}
    waiting = [(line, {""}) for line in PROJECT["dependencies"]]
    for line, extras in waiting:
        wanted = Requirement(line)
        name = canonicalize_name(wanted.name)
        applies = not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in extras)
        if applies and name not in UNUSED_PACKAGES and (name not in found or wanted.extras):
            found[name] = distribution(name)
            waiting += [(need, {"", *wanted.extras}) for need in found[name].requires or ()]
    return [found[name] for name in sorted(found)]


def files_of(library: Distribution) -> Files:
    files = {file.as_posix(): Path(file.locate()) for file in library.files or ()}
    return {
        name: file
        for name, file in files.items()
        if not UNUSED_FILES.search(name) and (not name.startswith("PySide6/") or USED_OF_QT.search(name))
    }


def app(scratch: Path) -> Files:
    """The app, with its detector."""
    resources = [*(ROOT / "resources").glob("*.*"), *(ROOT / "resources/style").iterdir()]
    metadata = scratch / "METADATA"
    metadata.write_text(f"Metadata-Version: 2.1\nName: {PROJECT['name']}\nVersion: {PROJECT['version']}\n")
    return (
        {file.relative_to(ROOT).as_posix(): file for file in (ROOT / "mocap_app").rglob("*.py")}
        | {f"mocap_app/{file.relative_to(ROOT).as_posix()}": file for file in resources}
        | {f"models/{name}": weights.weights_file(name, silent) for name in weights.SHA256}
        | {f"mocap_app-{PROJECT['version']}.dist-info/METADATA": metadata}
    )


def compiled(files: Files, scratch: Path) -> Files:
    """Bytecode that holds whatever the sources' dates, which copying changes. A bundle never writes its own."""
    mode, found = py_compile.PycInvalidationMode.UNCHECKED_HASH, {}
    for name, file in files.items():
        if name.endswith(".py"):
            cached = cache_from_source(name)
            # A few of torch's files are for a later Python, and do not compile.
            if py_compile.compile(str(file), str(scratch / cached), name, invalidation_mode=mode, quiet=2):
                found[cached] = scratch / cached
    return found
