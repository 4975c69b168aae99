"""The gaps between the parts of each construct of the grammar."""

from collections.abc import Sequence
from itertools import pairwise

from lark import Token

from ..base.diagnostics import Source, Span
from ..syntax.team.spellings import spellings
from .boxes import Box, Breaks, Gap, Remarks, box_of, joined, width

_CHAINS = {"iff", "implies", "disjunction", "xor", "conjunction", "until", "comparison", "sum", "product"}
_LISTS = {"names", "effects", "set", "parameters", "binders"}
_OPENERS, _CLOSERS = {"(", "[", "<<", "⟨⟨", "⟪"}, {")", "]", ">>", "⟩⟩", "⟫"}
_CLOSE_PREFIXES = spellings("! -") - {"not"}
_WITH_FORMULA = {"const", "define", "wants", "assume", "query", "coalition"}

_NONE, _SPACE = Gap(""), Gap(" ")
_FILL = Gap(" ", Breaks.IF_FULL)


class BoxMaker:
    def __init__(self, source: Source, tokens: Sequence[Token]) -> None:
        self._end = len(source.text)
        starts = [*(token.start_pos or 0 for token in tokens), self._end]
        ends = [0, *(token.end_pos or 0 for token in tokens)]
        # By the start of the token after them.
        self._remarks = {
            start: _remarks(between, is_first=not end)
            for end, start in zip(ends, starts, strict=True)
            if "#" in (between := source.text[end:start]) or between.count("\n") > 1
        }

    def token(self, token: Token) -> Box:
        text = "".join(token.split()) if token.type == "BAR" else str(token)
        return Box(token.start_pos or 0, "NAME" if token.type == "NAME" else "", text, width(text))

    def file(self, statements: Sequence[Box]) -> Box:
        parts = [Box(0, "start", "", 0), *statements, Box(self._end, "start", "", 0)]
        return box_of("start", parts, [self._between_statements(*pair, 0) for pair in pairwise(parts)])

    def construct(self, rule: str, parts: list[Box], span: Span) -> Box:
        if rule == "bracketed" and parts[0].sign == '"':  # No line may end inside quotes.
            return Box(span.start, rule, span.text, width(span.text))
        if len(parts) == 1:
            return parts[0] if parts[0].rule not in ("", "NAME") else parts[0]._replace(rule=rule)
        self._keep_signs_in_place(rule, parts)
        gaps: list[Gap] = []
        is_in_block = False
        for at, (left, right) in enumerate(pairwise(parts), 1):
            is_in_block |= rule == "loop" and left.sign == "{"
            if is_in_block:
                gaps.append(self._between_statements(left, right, 1))
                continue
            gap = _gap(rule, left, right, is_last=at == len(parts) - 1)
            trailing, lines = self._remarks.get(right.start, Remarks())
            gaps.append(gap._replace(remarks=Remarks(trailing, tuple(filter(None, lines)))))
            if right.rule in _CHAINS and (right.rule == rule or (gap.may_break and rule not in _LISTS)):
                parts[at] = _flush(right)
        if rule == parts[0].rule == "xor":
            parts[0] = _flush(parts[0])
        box = box_of(rule, parts, gaps, hangs=rule in _CHAINS or rule in _LISTS)
        return box._replace(cells=_cells(box)) if rule in ("action", "rule") and box.flat else box

    def _between_statements(self, left: Box, right: Box, indent: int) -> Gap:
        """One blank line is kept, but not at either end of a block."""
        trailing, lines = self._remarks.get(right.start, Remarks())
        is_first, is_last = (
            left.rule == "start" or left.sign == "{",
            right.rule == "start" or right.sign == "}",
        )
        lines = lines[1:] if is_first and lines[:1] == ("",) else lines
        lines = lines[:-1] if is_last and lines[-1:] == ("",) else lines
        if right.sign == ";" and not is_first:
            return Gap("", indent=indent, remarks=Remarks(trailing, tuple(filter(None, lines))))
        breaks = Breaks.NEVER if left.sign == "{" and is_last else Breaks.ALWAYS
        return Gap("", breaks, 0 if is_last else indent, Remarks(trailing, lines))

    def _keep_signs_in_place(self, rule: str, parts: Sequence[Box]) -> None:
        """A comma ends a line and an operator starts one, so a comment on the other side moves over."""
        for sign, after in pairwise(parts):
            if sign.sign == "," or (rule in _CHAINS and sign.sign):
                first, second = (self._remarks.pop(each.start, Remarks()) for each in (sign, after))
                if first.trailing or any(first.lines):
                    second = Remarks(first.trailing, (*first.lines, second.trailing, *second.lines))
                self._remarks[(after if sign.sign == "," else sign).start] = second


def _remarks(between: str, *, is_first: bool) -> Remarks:
    """`between` may hold a `;` that was dropped."""
    pieces = between.split("\n")
    lines = ["".join(piece.partition("#")[1:]).rstrip() for piece in pieces]
    trailing = "" if is_first else lines[0]
    own = [
        line
        for at, (line, piece) in enumerate(zip(lines, pieces, strict=True))
        if (at or is_first) and (line or (at < len(lines) - 1 and not piece.strip()))
    ]
    return Remarks(trailing, tuple(line for before, line in pairwise(["#", *own]) if line or before))


def _gap(rule: str, left: Box, right: Box, *, is_last: bool) -> Gap:
    if right.sign in (",", ":", ";") or rule in ("name", "range", "bounds"):
        return _SPACE if left.sign == "," else _NONE
    if rule in _CHAINS:
        return Gap(" ", Breaks.WITH_BOX) if right.sign else _SPACE
    if rule in _LISTS:
        if left.sign == "," or right.sign == "where":
            return _FILL
        return _SPACE if left.sign == "where" else _NONE
    if rule in ("action", "rule", "chance"):
        return _in_braces(left, right)
    if rule in ("call", "quantified", "each", "bracketed"):
        return _in_brackets(rule, left, right)
    if rule in _WITH_FORMULA and is_last:
        return _FILL if right.rule in _CHAINS or right.rule == "conditional" else _SPACE
    if rule == "conditional" and right.sign in ("then", "else"):
        return _FILL if right.sign == "then" else Gap(" ", Breaks.WITH_BOX, 0)
    return _NONE if _is_close(rule, left, right) else _SPACE


def _is_close(rule: str, left: Box, right: Box) -> bool:
    if rule == "barred":  # After a letter, a bar would be part of the word.
        return left.rule == "bracketed"
    if rule in ("prefix", "make_false"):
        return left.sign in _CLOSE_PREFIXES
    return left.sign in _OPENERS or right.sign in _CLOSERS or right.rule in ("parameters", "bounds")


def _in_braces(left: Box, right: Box) -> Gap:
    if right.sign == "}":
        return Gap("" if left.sign == "{" else " ", Breaks.WITH_BOX, 0)
    if left.sign == "{":
        return Gap(" ", Breaks.WITH_BOX)
    return Gap("  ", Breaks.WITH_BOX) if right.sign == "post" or right.rule == "branch" else _SPACE


def _in_brackets(rule: str, left: Box, right: Box) -> Gap:
    if right.sign == ")":
        return Gap("", Breaks.NEVER if left.sign == "(" else Breaks.WITH_BOX, 0)
    if left.sign in (",", ":"):
        return Gap(" ", Breaks.WITH_BOX)
    return Gap("", Breaks.WITH_BOX) if left.sign == "(" and rule in ("call", "bracketed") else _NONE


def _flush(chain: Box) -> Box:
    """A chain that starts a line has its operators under its first operand."""
    gaps = [gap._replace(indent=0) if gap.breaks is Breaks.WITH_BOX else gap for gap in chain.gaps]
    return chain._replace(gaps=gaps, hangs=False)


def _cells(statement: Box) -> list[str]:
    """It is cut before `by`, an action's `{`, and a `post` that follows a condition."""
    parts, gaps = statement.parts, statement.gaps
    signs = ("by", "{", "post") if statement.rule == "action" else ("post",)
    cuts = [
        at
        for at, part in enumerate(parts)
        if part.sign in signs and not (part.sign == "post" and parts[at - 1].sign == "{")
    ]
    return [
        f"{gaps[first - 1].flat if first else ''}{joined(parts[first:last], gaps[first : last - 1])}"
        for first, last in pairwise([0, *cuts, len(parts)])
    ]
