"""The layout of `teamc fmt`, as edits to just the lines that change, so that cursors and marks stay put."""

from difflib import SequenceMatcher
from io import StringIO

from lsprotocol import types

from ..base.diagnostics import InputError
from ..formatter import format_text
from .document import Document


def formatting(document: Document, _: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    """Nothing for a file with syntax errors, which are on show already."""
    text = document.snapshot.buffers[document.key].text
    body = text.removeprefix("\ufeff")
    try:
        formatted = text[: len(text) - len(body)] + format_text(str(document.path), body)
    except InputError:
        return None
    old, new = (StringIO(each, newline="").readlines() for each in (text, formatted))
    # Where the last line has no ending, an edit of it still ends on the next, or Neovim adds a blank one.
    return [
        types.TextEdit(types.Range(types.Position(first, 0), types.Position(last, 0)), "".join(new[low:high]))
        for change, first, last, low, high in SequenceMatcher(None, old, new).get_opcodes()
        if change != "equal"
    ]
