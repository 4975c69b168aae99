"""Words for the syntax errors of a `.team` file."""

from collections.abc import Sequence, Set

from attrs import evolve
from lark import Lark, Token

from ..diagnostics import Diagnostic, Label, Source
from .parsing import END, in_words, syntax_error, token_span

STATEMENT_WORDS = tuple(
    [
        "action",
        "agents",
        "check",
        "const",
        "def",
        "exclusive",
        "for",
        "goal",
        "init",
        "memory",
        "props",
        "rule",
        "timing",
        "use",
        "var",
    ]
)
RESERVED = frozenset({"true", "false", "if", "then", "else", "and", "or", "not"})
_CLAUSE_WORDS = ("by", "together", "pre", "post", "when", "where", "sees", "wants", "must", "in")
_PREFIXES = ["!", "not", "¬", "X", "next", "○", "F", "eventually", "◇", "◊", "G", "always", "□", "GF", "FG"]
_OPENS_EXPRESSION = [*_PREFIXES, *["<<", "⟨⟨", "⟪", "if", "(", "-", "true", "false"]]
_OPERATORS = [
    "<->",
    "↔",
    "->",
    "→",
    "|",
    "||",
    "or",
    "∨",
    "&",
    "&&",
    "and",
    "∧",
    "U",
    "until",
    "R",
    "W",
    "==",
    "!=",
    "≠",
    "<",
    "<=",
    "≤",
    ">",
    ">=",
    "≥",
    "+",
    "-",
    "*",
    "/",
    "%",
]
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_WORDS = {"STRING": "a file name in double quotes"}


def explain(source: Source, parser: Lark, tokens: Sequence[Token], terminals: Set[str]) -> Diagnostic:
    """The error at the last of `tokens`, where the parser could have taken any of `terminals`."""
    found = tokens[-1]
    expected = {text.strip("`"): text for text in in_words(terminals, parser, _WORDS)}
    error = syntax_error(token_span(source, found), _summary(expected), _hint(tokens, expected.keys()))
    for earlier in reversed(tokens[-3:-1]):
        if earlier.type == "NAME" and earlier in (*STATEMENT_WORDS, *_CLAUSE_WORDS):
            label = Label(
                token_span(source, earlier), "this was read as a name; is something missing before it?"
            )
            return evolve(error, labels=(*error.labels, label))
    if opener := _unclosed(tokens) if found.type == END or found in STATEMENT_WORDS else None:
        return evolve(error, labels=(*error.labels, Label(token_span(source, opener), "this is still open")))
    return error


def _summary(expected: dict[str, str]) -> list[str]:
    """Replaces each large group of tokens by what they begin."""
    groups = (
        ("a number", "an expression", ["a number", "a name", *_OPENS_EXPRESSION]),
        ("*", "an operator", _OPERATORS),
        ("agents", "a statement", ["a name", ";", "the end of the file", *STATEMENT_WORDS]),
        ("!", "an effect", ["a name", "all", *_PREFIXES]),
    )
    rest = {text: shown for text, shown in expected.items() if text not in ("⟩⟩", "⟫")}
    summary: list[str] = []
    for sign, description, members in groups:
        if sign in rest:
            summary.append(description)
            rest = {text: shown for text, shown in rest.items() if text not in members}
    return [*summary, *rest.values()]


def _hint(tokens: Sequence[Token], expected: Set[str]) -> str | None:
    found = tokens[-1]
    before = tokens[-2] if len(tokens) > 1 else ""
    wants_operand = "a number" in expected
    hints = (
        (found in ("=", "==") and ":=" in expected, "an effect assigns with `:=`"),
        (found == "=" and "==" in expected, "compare with `==`"),
        (found in (":=", "==") and "=" in expected, "a declaration gives its value with `=`"),
        (found in _COMPARISONS and "&" in expected, "comparisons do not chain: write `a < b & b < c`"),
        (found in ("<<", "⟨⟨", "⟪", "if") and wants_operand, f"as an operand, `{found} ...` needs brackets"),
        (found in _PREFIXES and wants_operand, f"put brackets round `{found} ...`"),
        (found in ("&", "&&", "and") and "," in expected, "separate these with commas"),
        (found == "," and "post" in expected, "join conditions with `&`"),
        (
            found == "pre" and "}" in expected,
            "an action has one `pre`, before its `post`, and a rule has `when`",
        ),
        (found == "when" and "pre" in expected, "an action's condition is called `pre`"),
        (found == "." and before.isdigit(), "numbers are whole, and a range is written `1..3`"),
        ((found == "/" and "agents" in expected) or found == before == "/", "a comment starts with `#`"),
        (found == "~", "negate with `!`"),
        (found in RESERVED and "a name" in expected and not wants_operand, f"`{found}` cannot be a name"),
    )
    return next((hint for applies, hint in hints if applies), None) or _misspelling(tokens, expected)


def _misspelling(tokens: Sequence[Token], expected: Set[str]) -> str | None:
    from difflib import get_close_matches

    # A misspelt statement word is read as the agent of a `sees`, so the error comes one token late.
    suspects = [(tokens[-2], STATEMENT_WORDS)] if "sees" in expected else []
    suspects.append((tokens[-1], tuple(sorted(word for word in expected if word.isidentifier()))))
    for token, words in suspects:
        if matches := get_close_matches(token[:20].lower(), words, n=1, cutoff=0.65):
            return f"did you mean `{matches[0]}` for `{token}`?" if matches[0] != token else None
    return None


def _unclosed(tokens: Sequence[Token]) -> Token | None:
    depth = 0
    for token in reversed(tokens[:-1]):
        depth += (token in (")", "]", "}")) - (token in ("(", "[", "{"))
        if depth < 0:
            return token
    return None
