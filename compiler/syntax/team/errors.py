"""Words for the syntax errors of a `.team` file."""

from collections.abc import Iterator, Sequence, Set
from itertools import islice

from attrs import evolve
from lark import Lark, Token

from ...base.diagnostics import Diagnostic, Label, Source
from ..parsing import END, in_words, one_of, syntax_error, token_span
from ..past import is_past_binary, is_past_unary, past_hint
from .spellings import spellings


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


RESERVED = _set("true false if then else and or not")
STATEMENT_WORDS = _set(
    "action agents assume check const def events exclusive for goal init memory props rule timing use var"
)
_CLAUSE_WORDS = _set("by together pre post when where sees wants must in equilibrium")
_PREFIXES = spellings("! X F G GF FG")
_LOOSEST = _set("<< ⟨⟨ ⟪ if")
_COMPARISONS = spellings("== != < <= > >=")
_OPERATORS = _COMPARISONS | spellings("<-> -> | xor & U R W + - * / %")
_BRANCHES = "branches have spaces or `;` between them, as in `chance { 0.8: p, q  0.2: r }`"
_WORDS = {
    "STRING": "a file name in double quotes",
    "_CLOSE_QUOTE": '`"`',
    **dict.fromkeys(("XOR", "V_OR_M", "BAR"), "`*`"),
    **dict.fromkeys(("DECIMAL", "BOUNDED", "JOINED", "_OPEN_QUOTE", "TRUTH_SIGN"), "a number"),
}

# Where the first is expected, the second stands for all of the third.
_GROUPS = (
    ("a number", "an expression", {"a number", "a name", "(", "-", "true", "false", *_PREFIXES, *_LOOSEST}),
    ("*", "an operator", _OPERATORS),
    ("agents", "a statement", {"a name", ";", "the end of the file", *STATEMENT_WORDS}),
    ("!", "an effect", {"a name", "all", "chance", *_PREFIXES}),
)


def explain(source: Source, parser: Lark, tokens: Sequence[Token], terminals: Set[str]) -> Diagnostic:
    """The error at the last of `tokens`, where the parser could have taken any of `terminals`."""
    expected = _expected(terminals, parser)
    hint = _past(tokens, expected.keys()) or _hint(tokens, expected.keys())
    error = syntax_error(token_span(source, tokens[-1]), _summary(expected), hint)
    causes = [Label(token_span(source, token), text) for token, text in islice(_causes(tokens), 1)]
    return evolve(error, labels=(*error.labels, *causes))


def explain_unfinished(
    source: Source, parser: Lark, tokens: Sequence[Token], terminals: Set[str]
) -> Diagnostic:
    """The last of `tokens` opens a statement, though the one before it needs one of `terminals`."""
    last, following = (token_span(source, token) for token in tokens[-2:])
    expected = _expected(terminals, parser)
    message = f"expected {one_of(_summary(expected))} after `{last.text}`"
    labels = Label(last), Label(following, "the next statement starts here")
    return Diagnostic("syntax", message, labels, hint=_past(tokens, expected.keys()))


def _expected(terminals: Set[str], parser: Lark) -> dict[str, str]:
    return {text.strip("`"): text for text in in_words(terminals, parser, _WORDS)}


def _causes(tokens: Sequence[Token]) -> Iterator[tuple[Token, str]]:
    """Earlier tokens that may be where the mistake really is, likeliest first."""
    depth = 0
    for token in reversed(tokens[:-1]) if tokens[-1].type == END or tokens[-1] in STATEMENT_WORDS else ():
        depth += (token in (")", "]", "}")) - (token in ("(", "[", "{"))
        if depth < 0:
            yield token, "this is still open"
            break
    last_statement = [token for token in tokens[:-1] if token.column == 1][-1:]
    for token in (*reversed(tokens[-4:-1]), *last_statement):
        if token.type == "NAME" and token in STATEMENT_WORDS | _CLAUSE_WORDS | _PREFIXES:
            yield token, "this was read as a name, not as the language's word"


def _summary(expected: dict[str, str]) -> list[str]:
    """Replaces each large group of tokens by what they begin."""
    rest = {text: shown for text, shown in expected.items() if text not in ("⟩⟩", "⟫")}
    summary: list[str] = []
    for sign, description, members in _GROUPS:
        if sign in rest:
            summary.append(description)
            rest = {text: shown for text, shown in rest.items() if text not in members}
    return [*summary, *rest.values()]


def _hint(tokens: Sequence[Token], expected: Set[str]) -> str | None:
    found = tokens[-1]
    before = tokens[-2] if len(tokens) > 1 else ""
    wants_operand = "a number" in expected
    two_back = tokens[-3] if len(tokens) > 2 else ""
    lacks_type = (".." in expected and two_back == ":") or (found == "=" and two_back == "var")
    in_chance = _opener(tokens) == "chance"
    hints = (
        (found in ("=", "==") and ":=" in expected, "an effect assigns with `:=`"),
        ("try" in (before, two_back), "`try` stands just after `:`, as in `goal: try <<a>> F p`"),
        (in_chance and before == "%", "write a probability as `0.8` or `4 / 5`"),
        (in_chance and found == ":" and two_back == "-", "a probability cannot be negative"),
        (in_chance and (before == "," or found == ":"), _BRANCHES),
        (found in ("+", "-") and "+=" in expected, f"to count, write `{found}= 1`"),
        (found == "=" and "==" in expected, "compare with `==`"),
        (found in (":=", "==") and "=" in expected, "a declaration gives its value with `=`"),
        (found in _COMPARISONS and "&" in expected, "comparisons do not chain: write `a < b & b < c`"),
        (found in _LOOSEST and wants_operand, f"as an operand, `{found} ...` needs brackets"),
        (found in _PREFIXES and wants_operand, f"put brackets round `{found} ...`"),
        (found in ("&", "&&", "and") and "," in expected, "separate these with commas"),
        (found == "," and "post" in expected, "join conditions with `&`"),
        (found == "pre" and "when" in expected, "a rule's condition is called `when`"),
        (found == "pre" and "}" in expected, "an action has one `pre`, before its `post`"),
        (found == "when" and "pre" in expected, "an action's condition is called `pre`"),
        (found == "." and before.isdigit(), "numbers are whole, and a range is written `1..3`"),
        ((found == "/" and "agents" in expected) or found == before == "/", "a comment starts with `#`"),
        (lacks_type, "a variable's type is `bool`, `low..high` or `{one, other}`, as in `var x: 0..3 = 1`"),
        (
            "equilibrium" in (before, two_back) and "sees" in expected,
            "`equilibrium` stands only just after `:`",
        ),
        (found == "<>" and "!=" in expected, "write `!=` for what is not equal"),
        (found in RESERVED and "a name" in expected and not wants_operand, f"`{found}` cannot be a name"),
    )
    return next((hint for applies, hint in hints if applies), None) or _misspelling(tokens, expected)


def _opener(tokens: Sequence[Token]) -> str | None:
    """The word before the innermost brace that is open at the last token."""
    depth = 0
    for at in range(len(tokens) - 2, 0, -1):
        depth += (tokens[at] == "}") - (tokens[at] == "{")
        if depth < 0:
            return tokens[at - 1]
    return None


def _past(tokens: Sequence[Token], expected: Set[str]) -> str | None:
    """A past operator is read as a name, and what follows it may be read as the start of a `sees`."""
    late = "sees" in expected and "*" not in expected
    read = tokens[:-1] if late else tokens
    if len(read) < 3 or not (late or "*" in expected) or read[-2].line != read[-1].line:
        return None
    earlier, before, found = read[-3:]
    if is_past_binary(found):
        return past_hint(found)
    opens_operand = found.isidentifier() or found in (*_PREFIXES, '"')
    in_formula = earlier in (*_OPERATORS, *_PREFIXES, "(", ":", "=", ">>", "⟩⟩", "⟫", "wants", "equilibrium")
    return past_hint(before) if opens_operand and in_formula and is_past_unary(before) else None


def _misspelling(tokens: Sequence[Token], expected: Set[str]) -> str | None:
    from difflib import get_close_matches

    # A misspelt statement word is read as the agent of a `sees`, so the error comes one token late.
    suspects: list[tuple[Token, Set[str]]] = [(tokens[-2], STATEMENT_WORDS)] if "sees" in expected else []
    for token, words in [*suspects, (tokens[-1], expected)]:
        spelled = [word for word in words if word.isidentifier() and word != token]
        if matches := get_close_matches(token[:20].lower(), spelled, n=1, cutoff=0.7):
            return f"did you mean `{matches[0]}` for `{token}`?"
    return None
