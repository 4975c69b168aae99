"""Spot's spellings that read as one name: `GFa`, `XF(a)`, `True`, and `a` with a bar over it.

They can be told from names only once the declarations are known, and a declared name always wins.
"""

import re
import unicodedata
from collections.abc import Callable

from ...base.diagnostics import Span
from ...syntax.team import tree
from ...syntax.team.spellings import joined_operators

_JOINED = re.compile(r"([XFG](?!\d))*")  # As in Spot, `F1` is a name.
_BARS = "\u0304\u0305"


def spell_out(
    node: tree.Name | tree.Call, is_declared: Callable[[str], bool]
) -> tree.Prefix | tree.Truth | None:
    """What `node` would mean if its own name were not declared."""
    source, start, end = node.span.source, node.span.start, node.span.end

    def under(operators: str, operand: tree.Expression) -> tree.Prefix:
        return tree.Prefix(
            node.span, tree.Word(Span(source, start, start + len(operators)), operators), operand
        )

    def atom(text: str, at: int) -> tree.Name | tree.Truth | None:
        indices = node.indices if isinstance(node, tree.Name) else ()
        if is_declared(text):
            return tree.Name(Span(source, at, end), text, indices)
        is_truth = text.lower() in ("true", "false") and not indices
        return tree.Truth(Span(source, at, end), text.lower() == "true") if is_truth else None

    if isinstance(node, tree.Call):
        operators = joined_operators(node.function.text)
        return under(operators, node.arguments[0]) if operators and len(node.arguments) == 1 else None
    word = node.text
    if word.lower() in ("true", "false") and not node.indices:
        return tree.Truth(node.span, word.lower() == "true")

    plain = node.span.text.rstrip(_BARS)
    negations = "!" * (len(node.span.text) - len(plain)) if plain.isidentifier() else ""
    word = unicodedata.normalize("NFC", plain) if negations else word
    letters = found[0] if (found := _JOINED.match(word)) else ""
    for cut in range(0 if negations else 1, len(letters) + 1):
        if operand := atom(word[cut:], start + cut):
            return under(word[:cut] + negations, operand)
    return None
