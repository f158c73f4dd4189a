"""The examples in the docs, for tests to run."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def examples(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)
    assert blocks
    return blocks
