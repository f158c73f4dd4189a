"""Runs the tests at either end of the versions that the app supports.

python3 packaging/check_versions.py newest [...]    the newest Python, with the newest of every dependency
python3 packaging/check_versions.py lowest [...]    the oldest Python, with the lowest version stated of each

Further words go to pytest. Python and torch's CPU build come from conda-forge, by micromamba.
"""

import os
import shutil
import subprocess
import sys
import tomllib

import start


def lowest_versions() -> dict[str, str]:
    stated = tomllib.loads((start.ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    return dict(requirement.split(",")[0].split(">=") for requirement in stated)


def main(end: str, words: list[str]) -> int:
    if not shutil.which("micromamba"):
        sys.exit("micromamba is needed, to install another Python.")
    start.install_system_packages(start.lacking_packages("test"))
    folder = start.ROOT / "build" / end
    python = folder / "bin" / "python"
    if end == "lowest":
        pins = lowest_versions()
        version, torch = start.OLDEST_PYTHON, f"pytorch-cpu={pins.pop('torch')}"
        wanted = [f"{name}=={lowest}" for name, lowest in pins.items()]
    else:
        version, torch = start.NEWEST_PYTHON, "pytorch-cpu"
        # torch stays conda-forge's: the one that pip would take brings gigabytes of CUDA.
        wanted = ["--upgrade", *(lowest_versions().keys() - {"torch"})]
    if not python.exists():
        packages = ["python={}.{}".format(*version), torch, "pip"]
        start.run(["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", *packages], "micromamba failed.")
    start.run([python, "-m", "pip", "install", "-q", *wanted, "--editable", ".[dev,train]"], "pip failed; see above.")
    environment = os.environ | {"PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()])}
    command = [python, "-m", "pytest", *words]
    return subprocess.run(command, cwd=start.ROOT, env=environment).returncode


if __name__ == "__main__":
    if sys.argv[1:2] not in (["newest"], ["lowest"]):
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], sys.argv[2:]))
