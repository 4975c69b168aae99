"""Explains a formula that no run satisfies, however helpful everyone is."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from ..base.context import current
from ..base.diagnostics import Span
from ..logic.bdd import Bdd
from ..logic.expr import Apply, Const, Expr, Op, all_of, apply, has_value, operands, rewrite, variables_of
from ..logic.printing import show
from ..logic.temporal import temporal_nodes
from ..model.ir import BOOLEAN, Run
from . import text
from .blocked import blocked
from .case import Case
from .minimal import minimal
from .reach import is_never, varying
from .records import Cause, Explanation, Finding, Fix
from .runs import satisfying
from .steps import last_writes
from .wording import labelled, listed_values, quoted, value_text


def unsatisfiable(whole: Case, starts: Bdd | None = None) -> Finding:
    """From some starting state, no run satisfies the formula. `starts` are all, if the case has only some."""

    def is_hopeless(parts: Sequence[Expr]) -> bool:
        return evolve(whole, formula=all_of(parts)).hopeless.satisfiable()

    has_no_run = whole.game.task.may_have_dead_ends and is_hopeless(())
    core = [] if has_no_run else minimal(list(parts_of(whole.formula)), is_hopeless)
    case, places, system = evolve(whole, formula=all_of(core)), places_of(whole, core), whole.game.system
    starts = system.initial if starts is None else starts
    if case.hopeless == starts:
        return _from_start(case, core, places)
    start = system.one_of(case.hopeless)
    state = case.game.step(start).state
    unknown = varying(case.game, starts)
    finding = _from_start(case.starting(start), core, places)
    return finding.noting(f"this is so when starting with {listed_values(state, unknown)}")


def parts_of(formula: Expr) -> dict[Expr, Expr]:
    """The conjuncts, with `G (a & b)` as two, and for each the top-level conjunct that it comes from."""
    parts: dict[Expr, Expr] = {}
    for conjunct in operands(Op.AND, formula):
        if isinstance(conjunct, Apply) and conjunct.op is Op.ALWAYS:
            parts |= {apply(Op.ALWAYS, inner): conjunct for inner in operands(Op.AND, conjunct.args[0])}
        else:
            parts[conjunct] = conjunct
    return parts


def places_of(case: Case, core: Sequence[Expr]) -> list[Span]:
    """Where the parts are written, if each conjunct in the text gives just one of the formula."""
    body = text.body_at(case.game.task, case.span)
    spans, conjuncts = text.conjuncts(body) if body else [], operands(Op.AND, case.formula)
    if len(spans) != len(conjuncts):
        return []
    origins = parts_of(case.formula)
    return list(dict.fromkeys(spans[conjuncts.index(origins[part])] for part in core))


def _from_start(case: Case, core: Sequence[Expr], places: Sequence[Span]) -> Finding:
    if len(core) > 1:
        return _conflict(case, core, places)
    game = case.game
    lost = case.lost_in(game.system)
    if not core:
        message, caption = "every run comes to a dead end, or is unfair", "a shortest run into a dead end"
        return Finding(Explanation(Cause.IMPOSSIBLE, message, run=lost and lost.run, caption=caption))
    if lost and not lost.transitions:
        return _broken_at_start(case, lost.run, places)
    if need := _unmet_need(case):
        return blocked(case, need)
    blamed = last_writes(game.task, lost.run, variables_of(case.formula)) if lost else ()
    explanation = Explanation(
        Cause.IMPOSSIBLE,
        f"no run satisfies {quoted(case.formula)}, whatever anyone does",
        labelled([*((place, "") for place in places or [case.span]), *blamed]),
        run=lost and lost.run,
        caption="a shortest run that breaks it",
    )
    return Finding(explanation, (text.without_exclusive(game.task),))


def _conflict(case: Case, core: Sequence[Expr], places: Sequence[Span]) -> Finding:
    game = case.game
    explanation = Explanation(
        Cause.CONFLICT,
        "no run satisfies both of these parts, though some run satisfies each"
        if len(core) == 2
        else f"no run satisfies all {len(core)} of these parts, though any {len(core) - 1} can be met",
        labelled((place, "") for place in places or [case.span]),
        conflict=tuple(map(show, core)),
    )
    # The run in which most happens shows best what the other parts cost.
    others = {
        part: all_of(other for other in core if other != part)
        for part in core[: current().effort.parts_pursued]
    }
    runs = {part: found for part, rest in others.items() if (found := satisfying(game, game.system, rest))}
    if runs:
        part = max(runs, key=lambda part: len(runs[part].run.steps))
        caption = f"a run that satisfies the rest, and so breaks {quoted(part)}"
        explanation = evolve(explanation, run=runs[part].run, caption=caption)
    return Finding(explanation, (text.without_exclusive(game.task), dropping_a_part(case, places)))


def dropping_a_part(case: Case, places: Sequence[Span]) -> Iterator[Fix]:
    body = text.body_at(case.game.task, case.span)
    if body and len(text.conjuncts(body)) > 1:
        for place in reversed(places or text.conjuncts(body)):
            yield from text.dropping(case.game.task, body, place, "the formula")


def _broken_at_start(case: Case, run: Run, places: Sequence[Span]) -> Finding:
    task, state = case.game.task, run.prefix[0].state
    names = variables_of(case.formula)
    declared = ((task.variable[n].span, f"it starts with `{value_text(n, state[n])}`") for n in names)
    explanation = Explanation(
        Cause.START,
        f"{quoted(case.formula)} is already broken in the starting state",
        labelled([*((place, "") for place in places or [case.span]), *declared]),
        run=run,
        caption="the starting state",
    )
    flips = (value_text(name, not state[name]) for name in names if task.variable[name].domain == BOOLEAN)
    return Finding(explanation, ((mend for flip in flips for mend in text.adding(task, [f"init {flip}"])),))


def _unmet_need(case: Case) -> Expr | None:
    """A condition that is never true, where the formula would have a run if it were."""
    never = [
        (atom, wanted)
        for atom, wanted in _signed_atoms(case.formula)
        if not isinstance(atom, Const) and is_never(case.game, has_value(atom, wanted))
    ]

    def would_do(granted: Sequence[tuple[Expr, bool]]) -> bool:
        values = {atom: Const(wanted) for atom, wanted in granted}
        return not evolve(case, formula=rewrite(case.formula, values.get)).hopeless.satisfiable()

    if not never or not would_do(never):
        return None
    atom, wanted = minimal(never, would_do)[0]
    return has_value(atom, wanted)


def _signed_atoms(formula: Expr) -> list[tuple[Expr, bool]]:
    """The largest conditions without a temporal operator, each with the value that helps the formula."""
    temporal = temporal_nodes(formula)
    found = [(formula, True)]
    seen = set(found)
    for node, wanted in found:  # The list grows as operators are opened.
        for position, operand in enumerate(temporal[node].args if node in temporal else ()):
            op = temporal[node].op
            flips = op is Op.NOT or (op is Op.IMPLIES and position == 0)
            either = op in (Op.IFF, Op.EQ, Op.NE) or (op is Op.IF and position == 0)
            for sign in (True, False) if either else (wanted != flips,):
                if (operand, sign) not in seen:
                    seen.add((operand, sign))
                    found.append((operand, sign))
    return [(node, wanted) for node, wanted in found if node not in temporal]
