"""The tree of a `.team` file. Named tuples, because there are many and they must import fast."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ...base.diagnostics import Span


class Word(NamedTuple):
    """A name that is being declared, a setting, or an operator in its main spelling."""

    span: Span
    text: str


class Number(NamedTuple):
    span: Span
    digits: str


class Decimal(NamedTuple):
    span: Span
    digits: str


class Truth(NamedTuple):
    span: Span
    value: bool


class Range(NamedTuple):
    span: Span
    low: "Expression"
    high: "Expression"


class Set(NamedTuple):
    span: Span
    elements: tuple["Expression", ...]


class Name(NamedTuple):
    span: Span
    text: str
    indices: tuple["Expression | Range | Set", ...]


class Call(NamedTuple):
    span: Span
    function: Word
    arguments: tuple["Expression", ...]


class Prefix(NamedTuple):
    span: Span
    operator: Word
    operand: "Expression"


class Window(NamedTuple):
    """`[3]`, or the range `[2:5]` or `[2:]`."""

    span: Span
    low: "Expression"
    is_range: bool
    high: "Expression | None"


class Bounded(NamedTuple):
    """`operator` is `X`, `F` or `G`."""

    span: Span
    operator: Word
    bounds: Window
    operand: "Expression"


class Infix(NamedTuple):
    """A chain of operators of one level, with one operand more than it has operators."""

    span: Span
    operators: tuple[Word, ...]
    operands: tuple["Expression", ...]


class Conditional(NamedTuple):
    span: Span
    condition: "Expression"
    then: "Expression"
    otherwise: "Expression"


class Coalition(NamedTuple):
    span: Span
    who: tuple[Name, ...]
    body: "Expression"


class Binder(NamedTuple):
    variable: Word
    values: Range | Set


class Binders(NamedTuple):
    span: Span
    each: tuple[Binder, ...]
    where: "Expression | None"


class Quantified(NamedTuple):
    span: Span
    quantifier: Word
    binders: Binders
    body: "Expression"


Expression = (
    Number | Decimal | Truth | Name | Call | Prefix | Bounded | Infix | Conditional | Coalition | Quantified
)


class Assign(NamedTuple):
    """`p` and `!p` assign a `Truth`."""

    span: Span
    target: Name
    value: Expression


class Increase(NamedTuple):
    """`operator` is `+=` or `-=`."""

    span: Span
    target: Name
    operator: Word
    value: Expression


class Each(NamedTuple):
    span: Span
    binders: Binders
    body: tuple["Effect", ...]


class Branch(NamedTuple):
    span: Span
    probability: Expression
    effects: tuple["Effect", ...]


class Chance(NamedTuple):
    span: Span
    branches: tuple[Branch, ...]


Effect = Assign | Increase | Each | Chance


class Const(NamedTuple):
    span: Span
    name: Word
    value: Expression


class Agents(NamedTuple):
    span: Span
    names: tuple[Name, ...]


class Variables(NamedTuple):
    """`props`, `events` or `var`. No `type` means `bool`, and a `Word` as `start` is `unknown`."""

    span: Span
    names: tuple[Name, ...]
    type: Range | Set | None
    start: Expression | Word | None
    are_events: bool = False


class Init(NamedTuple):
    span: Span
    effects: tuple[Effect, ...]


class Def(NamedTuple):
    span: Span
    name: Word
    parameters: tuple[Word, ...]
    body: Expression


class Action(NamedTuple):
    span: Span
    name: Name
    who: tuple[Name, ...]
    together: bool
    pre: Expression | None
    post: tuple[Effect, ...]


class Exclusive(NamedTuple):
    span: Span
    actions: tuple[Name, ...]


class Rule(NamedTuple):
    span: Span
    when: Expression | None
    post: tuple[Effect, ...]


class Sees(NamedTuple):
    """A `Word` as `what` is `everything`."""

    span: Span
    who: tuple[Name, ...]
    what: tuple[Name, ...] | Word


class MustAct(NamedTuple):
    span: Span
    who: tuple[Name, ...]


class Wants(NamedTuple):
    span: Span
    who: tuple[Name, ...]
    formula: Expression


class Assume(NamedTuple):
    span: Span
    formula: Expression


class Loop(NamedTuple):
    span: Span
    binders: Binders
    body: tuple["Statement", ...]


class Use(NamedTuple):
    span: Span
    target: Word
    is_file: bool


class Setting(NamedTuple):
    span: Span
    key: Literal["timing", "memory"]
    value: Word


class Query(NamedTuple):
    span: Span
    is_goal: bool
    name: Word
    equilibria: Literal["some", "every"] | None
    formula: Expression
    try_word: Span | None = None


Statement = (
    Const
    | Agents
    | Variables
    | Init
    | Def
    | Action
    | Exclusive
    | Rule
    | Sees
    | MustAct
    | Wants
    | Assume
    | Loop
    | Use
    | Setting
    | Query
)


def walk(root: object) -> Iterator[tuple[object, frozenset[str]]]:
    """Every node in the order of the text, with the local names that are bound around it."""
    pending: list[tuple[Any, frozenset[str]]] = [(root, frozenset())]
    while pending:
        node, bound = pending.pop()
        yield node, bound
        if isinstance(node, Def):
            bound |= {parameter.text for parameter in node.parameters}
        elif isinstance(node, (Quantified, Each, Loop)):
            bound |= {binder.variable.text for binder in node.binders.each}
        if isinstance(node, Loop):
            bound |= {statement.name.text for statement in node.body if isinstance(statement, Const)}
        pending += [(child, bound) for child in reversed(node) if issubclass(child.__class__, tuple)]
