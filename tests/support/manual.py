"""Reads the code blocks of the README and the manual."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from support.places import ROOT

PAGES = {path.stem: path for folder in (ROOT, ROOT / "docs") for path in sorted(folder.glob("*.md"))}


class Block(NamedTuple):
    language: str
    text: str
    file: str | None  # The file that the sentence before it ends by naming.


def parse(page):
    """Every block, whether it is fenced, indented or inside a list."""
    lead = ""
    for token in MarkdownIt().parse(page):
        if token.type == "inline":
            lead = token.content
        elif token.type in ("fence", "code_block"):
            named = re.search(r"`([\w-]+\.\w+)`:$", lead)
            yield Block(token.info, token.content, named and named[1])
            lead = ""


def fenced(page):
    """Each block's language and text. `page` is a file's name without `.md`."""
    return [block[:2] for block in parse(PAGES[page].read_text(encoding="utf-8"))]


def blocks(page, language):
    found = [text for kind, text in fenced(page) if kind == language]
    assert found
    return found
