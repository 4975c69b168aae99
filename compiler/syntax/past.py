"""Recognises the operators of past-time LTL, which no language here has, so that an error can say so."""

import re

_UNARY = re.compile(r"[XFG]*[YZOH][XFGYZOH]*|once|historically|previous(ly)?|yesterday")
_BINARY = ("S", "T", "since", "triggered")


def is_past_unary(word: str) -> bool:
    return bool(_UNARY.fullmatch(word))


def is_past_binary(word: str) -> bool:
    return word in _BINARY


def past_hint(word: str) -> str:
    return (
        f"`{word}` looks like a past operator, and formulas speak only of the future; "
        "record what has happened in a variable, or write `!a W b` for `G (a -> O b)`"
    )
