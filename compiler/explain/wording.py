"""Phrases that several explanations share."""

from collections.abc import Iterable

from ...runtime.display.text import names_text
from ..base.diagnostics import Diagnostic, Label, Span
from ..logic.expr import Expr, Value, Var, has_value
from ..logic.printing import show
from ..model.ir import State

_LONGEST_FORMULA = 100


def listed(names: Iterable[str]) -> str:
    return names_text([f"`{name}`" for name in dict.fromkeys(names)])


def quoted(formula: Expr) -> str:
    text = show(formula)
    return f"`{text}`" if len(text) <= _LONGEST_FORMULA else f"`{text[: _LONGEST_FORMULA - 4]} ...`"


def value_text(name: str, value: Value) -> str:
    return show(has_value(Var(name), value))


def listed_values(state: State, names: Iterable[str]) -> str:
    return listed(value_text(name, state[name]) for name in names)


def labelled(places: Iterable[tuple[Span | None, str]], most: int = 4) -> tuple[Label, ...]:
    """One label for each place that is known. The members of a family share theirs."""
    texts: dict[Span, str] = {}
    for span, text in places:
        if span and len(texts) < most:
            texts.setdefault(span, text)
    return tuple(Label(span, text) for span, text in texts.items())


def warning(
    code: str, message: str, *spans: Span | None, label: str = "", hint: str | None = None
) -> Diagnostic:
    return Diagnostic(code, message, labelled((span, label) for span in spans), hint=hint, severity="warning")
