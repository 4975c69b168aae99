"""Reads the code blocks of the README and the manual."""

import re

from support.places import ROOT


def fenced(page):
    """Each block's language and text. `page` is a name under `docs/`, or `README`."""
    path = ROOT / "README.md" if page == "README" else ROOT / "docs" / f"{page}.md"
    return re.findall(r"^```(\w*)\n(.*?)^```", path.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def blocks(page, language):
    found = [text for kind, text in fenced(page) if kind == language]
    assert found
    return found
