"""PyInstaller's recipe for the system that it runs on. `python3 packaging/start.py bundle` runs it."""

import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.depend.bindepend import resolve_library_path
from PyInstaller.utils.hooks import collect_submodules
from PySide6.QtGui import QImageReader

sys.path.insert(0, SPECPATH)
import contents
import notices

from mocap_app.system.files import RESOURCES
from mocap_app.system.libraries import X11

UNUSED = """_curses _curses_panel _dbm _gdbm _tkinter antigravity curses dbm distutils ensurepip idlelib lib2to3 nis
pydoc_data readline setuptools shelve test this tkinter turtle turtledemo venv""".split()
scratch = Path(tempfile.mkdtemp(dir=workpath))

# The packages are not traced, so they may need any part of the standard library.
stdlib = Path(tempfile.__file__).parent
modules = sorted(filter(find_spec, sys.stdlib_module_names - {*UNUSED}))
modules += [inner for name in modules if (stdlib / name).is_dir() for inner in collect_submodules(name)]
# Desktops often lack these. The rest, such as OpenGL and the fonts, must be the user's own to fit their drivers.
xcb = [name for name in X11 if name.startswith("libxcb-") and sys.platform == "linux"]
python = Analysis(
    ["entry.py"],
    binaries=[(resolve_library_path(name), ".") for name in xcb],
    hiddenimports=modules,
    excludes=["mocap_app", *UNUSED],
)

libraries = contents.libraries()
files = contents.app(scratch) | {name: file for each in libraries for name, file in contents.files_of(each).items()}
files |= contents.compiled(files, scratch)
beside = scratch / "beside"
notices.write(beside / "licences", libraries, [name for name, _, kind in python.binaries if kind == "BINARY"])
if sys.platform == "linux":
    shutil.copytree(contents.ROOT / "packaging/linux", beside, dirs_exist_ok=True)
    shutil.copyfile(RESOURCES / "icon.svg", beside / "mocap-app.svg")
if sys.platform == "darwin":  # Nothing may be added to an app once it is signed.
    files |= {file.relative_to(beside).as_posix(): file for file in beside.rglob("*") if file.is_file()}

reader = QImageReader(str(RESOURCES / "icon.svg"))
reader.setScaledSize(reader.size() * (1024 / reader.size().width()))
icon = str(scratch / "icon.png")
reader.read().save(icon)

archive = PYZ(python.pure)


def program(name, console):
    looks = {} if sys.platform == "linux" else {"icon": icon, "argv_emulation": sys.platform == "darwin"}
    return EXE(archive, python.scripts, name=name, console=console, exclude_binaries=True, upx=False, **looks)


programs = [program("mocap", console=sys.platform != "darwin")]
if sys.platform == "win32":  # There a program either has a console or cannot print.
    programs.append(program("mocap-window", console=False))
data = [(name, str(file), "DATA") for name, file in files.items()]
folder = COLLECT(*programs, python.binaries, python.datas, data, name="mocap", upx=False)

if sys.platform == "darwin":
    project = {"CFBundleTypeName": "Mocap project", "CFBundleTypeExtensions": ["mocap"], "CFBundleTypeRole": "Editor"}
    BUNDLE(
        folder,
        name="Mocap.app",
        icon=icon,
        bundle_identifier="mocap-app",
        version=contents.PROJECT["version"],
        info_plist={"CFBundleDocumentTypes": [project], "NSHighResolutionCapable": True},
    )
else:
    shutil.copytree(beside, folder.name, dirs_exist_ok=True)
shutil.rmtree(scratch)
