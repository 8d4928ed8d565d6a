"""The project's own documents, and the examples in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    """In order: the words after `facedouble` for each command, and the text of each block of Python."""
    for language, block in FENCED.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield block
        else:
            for command in re.findall(r"^(?:accelerate .* -m )?facedouble (.*)", block, re.MULTILINE):
                yield shlex.split(command, comments=True)
