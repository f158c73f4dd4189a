"""The examples in the docs, for tests to run."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n", re.M | re.S)


def examples(page, language, heading=None):
    """A page's blocks, or those between that heading and the next."""
    text = (DOCS / page).read_text(encoding="utf-8")
    if heading:
        text = re.split(r"^##+ ", re.split(rf"^##+ {re.escape(heading)}\n", text, flags=re.M)[1], flags=re.M)[0]
    blocks = [code for kind, code in BLOCK.findall(text) if kind == language]
    assert blocks
    return blocks


def commands(page, heading=None):
    return lines("".join(examples(page, "sh", heading)))


def lines(script):
    return list(filter(None, script.replace("\\\n", "").splitlines()))
