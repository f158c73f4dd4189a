"""Runs `mocap` in this process, which saves importing torch for every command."""

import io
from contextlib import redirect_stderr, redirect_stdout

from mocap_app import cli

TINY_RENDERS = ["--bodies=1", "--renders=1", "--validation-renders=1"]
SMALL = [f"--set={change}" for change in ("width=32", "hidden=32", "htt_layers=1", "jttt_width=16")]
TINY_MOTT = ["--steps=3", "--batch=2", "--set=window=27", *SMALL]
TINY_APP = ["--steps=3", "--batch=4", "--model=app", "--set=layers=1", "--set=width=32"]


def attempt(*words):
    """The status, stdout and stderr."""
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with redirect_stdout(out), redirect_stderr(io.StringIO()) as errors:
        try:
            status = cli.main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
    return status, out.buffer.getvalue().decode().strip(), errors.getvalue()


def run(*words):
    status, out, errors = attempt(*words)
    assert status == 0, errors
    return out


def refusal(*words):
    """The one line that the command is refused with, after its usage if it was the parser that refused."""
    status, out, errors = attempt(*words)
    assert not out
    assert status == 2 or (status == 1 and len(errors.splitlines()) == 1), errors
    return errors.splitlines()[-1]


def tables(text):
    """{title: {row: {column: number}}} for printed tables."""
    found = {}
    for block in text.split("\n\n"):
        if block.startswith("|"):
            (title, *columns), _, *rows = (line.strip("| ").split(" | ") for line in block.splitlines())
            found[title] = {name: dict(zip(columns, map(float, cells), strict=True)) for name, *cells in rows}
    return found
