"""The pages of the manual, and what a reader would take from them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "runs/README.md", *sorted(ROOT.glob("docs/*.md")))
}
_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def prose(text):
    return _BLOCK.sub("", text)


def commands(text):
    """Each line of a block that starts with the command's name, with its continuations."""
    lines = (line.strip() for _, body in _BLOCK.findall(text) for line in body.replace("\\\n", " ").splitlines())
    return [line for line in lines if re.match(r"brainless-console( |$)", line)]


def files(text):
    """The blocks that follow words like "Save this as `NAME`:", by that name."""
    return dict(re.findall(r"[Ss]ave \w+ as `([\w.-]+)`[^\n]*\n\n```\w*\n(.*?)```", text, re.DOTALL))


def scripts(text):
    """The blocks that follow "Run this in Python", which make the files that a page's commands read."""
    return re.findall(r"Run this in Python[^\n]*\n\n```python\n(.*?)```", text, re.DOTALL)


def anchors(text):
    """Of the headings, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(text):
    """Those that stay within the project, as (path, anchor)."""
    found = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(text)))
    return [link.partition("#")[::2] for link in found if "://" not in link]
