"""The spellings of the operators. The tree holds only the main one of each."""

import re

JOINED = re.compile(
    "([XFG]+)(not|next|eventually|always)?"
)  # As in Spot, these letters need no space after them.

_OTHER_SPELLINGS = {
    "<->": "↔ <=> <--> ⇔",
    "->": "→ => --> ⇒",
    "|": r"|| or ∨ \/",
    "xor": "^ ⊕",
    "&": "&& and ∧ /\\",
    "U": "until",
    "R": "V",
    "!": "not ¬ ~",
    "X": "next ○ ◯",
    "F": "eventually ◇ ◊ <>",
    "G": "always □ []",
    "!=": "≠",
    "<=": "≤",
    ">=": "≥",
}
MAIN_SPELLING = {other: main for main, others in _OTHER_SPELLINGS.items() for other in others.split()}


def joined_operators(word: str) -> str | None:
    """One letter or sign for each operator in a word such as `XF` or `Gnot`."""
    found = JOINED.fullmatch(word)
    return found and found[1] + MAIN_SPELLING.get(found[2], "")


def spellings(operators: str) -> frozenset[str]:
    """Every spelling of these operators, which are separated by spaces."""
    return frozenset(
        text for main in operators.split() for text in (main, *_OTHER_SPELLINGS.get(main, "").split())
    )
