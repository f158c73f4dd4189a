"""Once the detector is downloaded, nothing in the app or its libraries goes to the network.

strace watches the system calls, so native code and child processes count too. It also makes each of them fail.
"""

import os
import socket
import subprocess
import sys

from mocap_app.detect import weights
from mocap_app.progress import silent
from tests.command import MOCAP


def network_sockets(command, folder, environment):
    log = folder / "calls.log"
    watch = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=socket", "--inject=socket:error=EACCES", "-o", log]
    result = subprocess.run([*watch, *command], cwd=folder, env=environment, capture_output=True, text=True)
    return result, [line for line in log.read_text().splitlines() if "AF_INET" in line]


def test_the_watch_sees_a_child_that_connects(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()})"
        _, sockets = network_sockets(["sh", "-c", '"$0" -c "$1" & wait', sys.executable, code], tmp_path, os.environ)
    assert sockets


def test_a_first_capture_opens_no_connection(short_clip, tmp_path):
    # With an empty cache the networks are converted, which is when OpenVINO would report. It holds back where the
    # environment says CI or the home folder holds a refusal, so there is neither.
    (home := tmp_path / "home").mkdir()
    models = weights.weights_file(weights.LANDMARKS, silent).parent
    environment = {"PATH": os.environ["PATH"], "HOME": home, "MOCAP_MODELS": models, "MOCAP_CACHE": tmp_path / "cache"}
    command = [MOCAP, "run", short_clip, "--end=0.2", "-o", "a.bvh", "-o", "a.glb", "-o", "a.mp4"]
    result, sockets = network_sockets(command, tmp_path, environment)
    assert result.returncode == 0, result.stderr
    assert sockets == []
    assert not (home / "intel").exists()
