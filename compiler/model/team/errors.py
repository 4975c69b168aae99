"""The wording of each error that the lowering can report. The passes supply the facts in braces."""

from collections.abc import Container
from typing import Any, Literal, NamedTuple

from ...base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ...base.findings import AbandonedError, Findings
from . import limits


class Problem(NamedTuple):
    code: str
    message: str
    hint: str | None = None
    other: str = "declared here"  # Marks the second place, if there is one.
    severity: Literal["error", "warning"] = "error"


class ErrorLog(Findings):
    """Words each `Problem`, and points into the `def`s through which it was met."""

    def __init__(self, library: Container[Source]) -> None:
        super().__init__()
        self.expansions: list[Span] = []  # The uses of the `def`s that are being expanded, outermost first.
        self._library = library

    def has(self, problem: Problem, span: Span) -> bool:
        return self.has_error(problem.code, span)

    def error(
        self,
        problem: Problem,
        span: Span,
        *,
        other: Span | None = None,
        hint: str | None = None,
        note: str | None = None,
        **facts: object,
    ) -> AbandonedError:
        """Raise the result to give up on the construct."""
        labels = self._labels(span)
        found = Diagnostic(
            problem.code,
            problem.message.format(**facts),
            (*labels, Label(other, problem.other)) if other else labels,
            (note,) if note else (),
            hint or (problem.hint and problem.hint.format(**facts)),
            problem.severity,
        )
        return self.add(found)

    def stop(self, problem: Problem, span: Span, **facts: Any) -> InputError:
        """Records an error after which no more work is done. Raise the result."""
        self.error(problem, span, **facts)
        return self.failure()

    def _labels(self, span: Span) -> tuple[Label, ...]:
        uses = [use for use in self.expansions if use.source not in self._library]
        if uses and span.source in self._library:  # The mistake is the caller's.
            return Label(uses[-1]), Label(span, "it is defined like this")
        if uses and not (span.source is uses[0].source and uses[0].start <= span.start < uses[0].end):
            return Label(span), Label(uses[0], "in this use of the `def`")
        return (Label(span),)


# Names
UNKNOWN_NAME = Problem("unknown-name", "`{name}` is not declared")
UNKNOWN_DEF = Problem("unknown-name", "there is no `def` called `{name}`")
UNKNOWN_QUANTIFIER = Problem(
    "unknown-name", "`{name}` is no quantifier", "the quantifiers are `all`, `any`, `count` and `sum`"
)
RESERVED = Problem("reserved-name", "`{name}` is built in, so it cannot be declared as {kind}")
CLASH = Problem("name-clash", "`{name}` cannot be {kind}, because it is {first}", "rename one of them")
DECLARED_TWICE = Problem("duplicate", "`{name}` is declared twice", other="first here")
DECLARED_EACH_ROUND = Problem(
    "duplicate", "`{name}` is declared in each round of the loop", "give it the loop's index, as in `go[i]`"
)
QUERY_TWICE = Problem(
    "duplicate",
    "two goals or checks are called `{name}`",
    "give each a name of its own, as in `goal safe: ...`",
    "first here",
)
DEF_CYCLE = Problem("def-cycle", "a `def` cannot use itself: {cycle}")
TOO_EARLY = Problem("const-order", "`{name}` is used before it has a value", "declare it earlier")
WRONG_KIND = Problem("wrong-kind", "expected {kind}, but `{name}` is {actual}")
NOT_A_NAME = Problem("wrong-kind", "expected the name of {kind}")
ARGUMENTS = Problem("arguments", "`{name}` takes {wanted}, but has {given} here")
AMBIGUOUS = Problem("ambiguous", "`{name}` could be your name or the language's word here", "rename it")

JOINED_COMPARISON = Problem(
    "ambiguous",
    "it is not clear how far `{operator}` reaches here",
    "write each operator on its own, as in `X F (p == q)`",
)

# What Spot and `teamc ltl` read another way
MIXED_ARROWS = Problem(
    "precedence",
    "a task reads `a -> b <-> c` as `(a -> b) <-> c`",
    "Spot and `teamc ltl` read `a -> (b <-> c)`; add brackets to say which you mean",
    severity="warning",
)
NAME_OR_OPERATOR = Problem(
    "ambiguous",
    "`{name}` is read as your name, but Spot and `teamc ltl` read `{operator} {operand}`",
    'write "{name}" in quotes for the name, or put a space after the operator',
    severity="warning",
)

# Families
ARITY = Problem("indices", "`{name}` takes {wanted}, but has {given} here")
INDEXED_TWICE = Problem("indices", "`{name}` stands for a name that already has its indices")
WHOLE_FAMILY = Problem(
    "family", "a family or a slice has no single value", "name one member, or use `all`, `any` or `count`"
)
NOT_ONE = Problem("family", "expected {kind}, but this names {count} of them")
NO_MEMBER = Problem("no-member", "there is no `{name}`")
NOT_ITS_ACTION = Problem("not-its-action", "`{action}` is no action of `{agent}`")

# Types and values
WRONG_TYPE = Problem("type", "expected {wanted}, but this is {actual}")
MIXED_COMPARISON = Problem("type", "this compares {left} with {right}")
WRONG_ASSIGNMENT = Problem("type", "`{name}` holds {wanted}, and cannot be given {actual}")
FOREIGN_VALUE = Problem("type", "`{value}` is not among {values}")
NOT_AN_ENUMERATION = Problem(
    "type",
    "an enumeration's values are plain names",
    "for numbers write `low..high`, and for `true` and `false` write `bool`",
)
NOT_CONSTANT = Problem("not-constant", "`{name}` is a variable, but this must be known at compile time")
VARIABLE_INDEX = NOT_CONSTANT._replace(
    hint="an index may vary only in a variable that is read or set, and in `did`"
)
EMPTY_RANGE = Problem("empty-range", "the range {domain} has no values")
BAD_START = Problem("out-of-range", "the starting value {value} is not in {domain}")
TWO_STARTS = Problem("duplicate", "`{name}` is given two starting values", other="first here")
OUT_OF_RANGE = Problem("out-of-range", "this can set `{name}` to {value}, outside {domain}")
INDEX_OUT_OF_RANGE = Problem(
    "out-of-range",
    "this can be `{name}`, which does not exist",
    "rule that state out first, as in `x < N & p[x + 1]`, or bound the index with `min`, `max` or `%`",
)
MIXED_FAMILY = Problem("type", "this can be `{one}` or `{other_one}`, which have different types")
NOT_A_COUNTER = Problem("type", "`{operator}` needs a number, but `{name}` holds {actual}")
LOST_UPDATE = Problem(
    "lost-update",
    "if `{first}` and `{second}` change `{name}` in the same step, only one of the changes counts",
    "write `{written} {operator} {amount}`, so that they add up; if only one can succeed, use `exclusive`",
    "this is the other change",
    severity="warning",
)
BAD_BOUNDS = Problem("bounds", "{fault}")
ZERO_DIVISOR = Problem("division-by-zero", "this divisor is zero")
MAYBE_ZERO_DIVISOR = Problem(
    "division-by-zero",
    "this divisor can be zero",
    "test it first, as in `y != 0 & x / y > 1` or `if y != 0 then x / y else 0`",
)

# Chance and assumptions
NOT_WHOLE = Problem("type", "only a probability can be a decimal", "numbers are whole, and a range is `1..3`")
NEGATIVE_PROBABILITY = Problem("probability", "a probability cannot be negative, and this is {value}")
PROBABILITIES_OVER_ONE = Problem(
    "probability",
    "these probabilities add up to {total}, which is over 1",
    "sums are exact, so write a third as `1 / 3`; with what is left of 1, nothing happens",
)
FINE_PROBABILITY = Problem("limit", f"this probability has more than {limits.MOST_DIGITS} digits")
NO_START = Problem(
    "assumption",
    "no starting state meets this assumption{others}",
    "a variable starts at one value, unless it is declared with `= unknown`",
)

# Where things may stand
CHANCE_AT_START = Problem(
    "misplaced",
    "`chance` cannot stand in `init`",
    "declare the variable with `= unknown`, or set it in a rule",
)
MISPLACED_TRY = Problem("misplaced", "`try` cannot stand in {place}", "it belongs in a goal for a team")
MISPLACED_DID = Problem(
    "misplaced", "only a rule may use `did`, not {place}", "let a rule record it in a variable"
)
DID_IN_FORMULA = MISPLACED_DID._replace(
    hint="declare `events happened`, add `happened` to the action's `post`, and write `happened` here"
)
INCREASE_AT_START = Problem("misplaced", "`{operator}` cannot stand in `init`", "give the value with `:=`")
MISPLACED_MODAL = Problem(
    "misplaced", "{operator} cannot stand in {place}", "it belongs in a check, or in a goal for a team"
)
MISPLACED_TEMPORAL = Problem("misplaced", "`{operator}` speaks of a run, but {place} is about one state")
UNQUANTIFIED_TEMPORAL = MISPLACED_TEMPORAL._replace(
    hint="put `<<>>` before the formula for every fair run, or `<<WHO>>` for what WHO can enforce"
)
TEMPORAL_VALUE = Problem("misplaced", "{type} cannot depend on the future")
DEF_IN_LOOP = Problem("misplaced", "a `def` cannot stand in a loop", "move it out, and give it a parameter")
USE_IN_LOOP = Problem("misplaced", "a `use` cannot stand in a loop")
EVERY_GOAL = Problem("misplaced", "`every equilibrium` gives nothing to build", "write `check` for `goal`")
ENVIRONMENT = Problem("environment", "the environment cannot {role}", "if it should, declare an agent for it")
UNKNOWN_SETTING = Problem("setting", "there is no `{key} {value}`", "write {allowed}")
TWO_SETTINGS = Problem("setting", "the {key} is both `{first}` and `{value}`", other="first set here")

# Limits
HUGE_NUMBER = Problem("limit", "this can pass the limit on numbers, which is 2^62 either way")
HUGE_DOMAIN = Problem("limit", f"a variable may have at most {limits.MOST_VALUES:,} values")
HUGE_RANGE = Problem(
    "limit", f"this range has {{count:,}} values, and the limit is {limits.MOST_STATEMENT_SIZE:,}"
)
TOO_DEEP = Problem("limit", f"this expression is nested more than {limits.MOST_DEPTH} deep")
TOO_MANY_AGENTS = Problem("limit", f"a task may have at most {limits.MOST_AGENTS:,} agents")
TOO_MANY_DECLARATIONS = Problem(
    "limit", f"written out, the task has more than {limits.MOST_DECLARATIONS:,} declarations"
)
TOO_LARGE = Problem("limit", "written out, {what} has more than {most:,} names, numbers and operators")
