"""Explains a check by descending to the part of it that is false, and to a state in which it is.

For `<<>> G (order -> <<cook>> F dish)`, that is a run to a state with an order, and then the reason
why the cook cannot win from there.
"""

from collections.abc import Iterator

from attrs import evolve

from ..game.game import Game
from ..game.traces import path_to
from ..logic.bdd import Bdd, meets
from ..logic.expr import (
    Apply,
    Expr,
    Modal,
    Modality,
    Op,
    has_state_formula,
    negate,
    negation_inwards,
    variables_of,
)
from ..logic.temporal import temporal_nodes
from ..model.ir import Run
from ..model.results import Result, Verdict
from ..solve.checks import settle
from ..solve.checks.verdicts import checker_of
from .blocked import blocked
from .case import Case
from .goals import not_won
from .observability import sights_added, smallest_sights
from .records import Cause, Confusion, Explanation, Finding
from .runs import breaking
from .steps import last_writes
from .trials import Trials
from .unsatisfiable import unsatisfiable
from .wording import labelled, listed, listed_values, quoted


def not_true(game: Game, trials: Trials, result: Result) -> Iterator[Finding]:
    descent, formula = _Descent(game, trials), trials.query.formula
    if result.verdict is Verdict.FAILS and (start := descent.false_in(formula, descent.space.initial)):
        yield from descent.findings(formula, start)
    elif isinstance(formula, Modal) and formula.modality is Modality.CAN:
        # It is unknown, or each starting state has a strategy but no one strategy serves all.
        yield from descent.unable(formula, descent.space.initial)


def _simplified(formula: Expr) -> Expr:
    """Moves a negation one level inwards, and writes every path quantifier as `<<>>` or its negation."""
    match formula:
        case Apply(Op.NOT, (Modal(Modality.CTL_SOME, _, Apply(Op.EVENTUALLY, (target,))),)):
            return Modal(Modality.CAN, (), Apply(Op.ALWAYS, (negate(target),)))
        case Apply(Op.NOT, (Modal(Modality.CTL_SOME, _, body),)):
            return Modal(Modality.CAN, (), negate(body))
        case Modal(Modality.CTL_SOME, _, body):
            return negate(Modal(Modality.CAN, (), negate(body)))
        case Modal(Modality.CTL_ALL, _, body):
            return Modal(Modality.CAN, (), body)
        case _:
            return negation_inwards(formula)


class _Descent:
    def __init__(self, game: Game, trials: Trials) -> None:
        self._game, self._trials = game, trials
        self._checker = checker_of(game, trials.options)
        self.space = self._checker.space

    def false_in(self, formula: Expr, states: Bdd) -> Bdd | None:
        """The nearest of the states in which the formula is false."""
        false = states & ~self._checker.evaluate(formula, states, until_false=True).upper
        return path_to(self._game.system, false).end if false.satisfiable() else None

    def findings(self, formula: Expr, state: Bdd) -> Iterator[Finding]:
        """The formula is false in the state."""
        if not has_state_formula(formula):
            yield self._plainly(formula, state)
            return
        # `EF p` counts paths into dead ends too, so it is no question about runs.
        match formula:
            case Modal(Modality.CTL_SOME, _, Apply(Op.EVENTUALLY, (target,))) if (
                self._game.task.is_always_fair
            ):
                yield self._from_the_start(blocked(self._case((), target, state), target))
            case _:
                yield from self._by_operator(formula, state)

    def _by_operator(self, formula: Expr, state: Bdd) -> Iterator[Finding]:
        match _simplified(formula):
            case Apply(Op.AND, members):
                yield from self.findings(next(m for m in members if self.false_in(m, state)), state)
            case Apply(Op.OR, members):
                for finding in self.findings(next(filter(has_state_formula, members)), state):
                    yield finding.noting("the other alternatives are false as well")
            case Apply(Op.IMPLIES, (premise, consequence)):
                for finding in self.findings(consequence, state):
                    note = f"{quoted(premise)} is true {self._where(state)}"
                    yield finding if note in finding.explanation.message else finding.noting(note)
            case Modal(Modality.CAN, (), body):
                yield from self._on_some_run(formula, body, state)
            case Modal(Modality.CAN) as ability:
                yield from self.unable(ability, state)
            case Modal(Modality.KNOWS, agents, body):
                yield from self._ignorant(agents, body, state)
            case Apply(Op.NOT, (Modal(Modality.CAN, (), body),)):
                case = self._case((), negate(body), state)
                if case.hopeless.satisfiable():
                    yield self._from_the_start(unsatisfiable(case))
                else:
                    yield self._plainly(formula, state)
            case _:
                yield self._plainly(formula, state)

    def unable(self, formula: Modal, states: Bdd) -> Iterator[Finding]:
        is_uniform = self._checker.is_uniform
        start = self.space.alike(formula.agents, states) if is_uniform else states
        case = self._case(formula.agents, formula.body, start)
        if formula == self._trials.query.formula:
            case = evolve(case, span=self._trials.query.span)
        for finding in not_won(case if is_uniform else case.informed(), self._trials):
            finding = self._from_the_start(finding)
            if not case.span:
                finding = finding.noting(f"so {quoted(formula)} is false")
            if meets(start, ~states):
                finding = finding.noting(
                    "in a check, the team must also win from each state that looks alike"
                )
            yield finding

    def _case(self, team: tuple[str, ...], body: Expr, start: Bdd) -> Case:
        settle(self._game, body, self._trials.options)
        return Case(self._game, team, body).starting(start)

    def _where(self, state: Bdd) -> str:
        steps = len(path_to(self._game.system, state).prefix)
        return f"after step {steps - 1}" if steps else "at the start"

    def _plainly(self, formula: Expr, state: Bdd) -> Finding:
        task, run = self._game.task, path_to(self._game.system, state).run(self._game)
        names, end = () if has_state_formula(formula) else variables_of(formula), run.prefix[-1].state
        numbers = [name for name in names if not isinstance(end[name], bool)]
        said = (
            f"{quoted(negate(formula))} is true" if _is_negation(formula) else f"{quoted(formula)} is false"
        )
        return Finding(
            Explanation(
                Cause.COUNTEREXAMPLE,
                f"{said} {self._where(state)}",
                labelled([(self._trials.query.span, ""), *last_writes(task, run, names)]),
                (f"there, {listed_values(end, numbers)}",) if numbers else (),
                run=run,
                caption="a shortest run to that state" if run.prefix[1:] else "the starting state",
            )
        )

    def _on_some_run(self, formula: Expr, body: Expr, state: Bdd) -> Iterator[Finding]:
        match body:
            case Apply(Op.ALWAYS, (invariant,)) if not temporal_nodes(invariant):
                is_ltl = isinstance(formula, Modal) and formula.modality is Modality.CAN
                # Unlike CTL, LTL takes no notice of paths that come to a dead end.
                later = self.space.future(state) & (self.space.live if is_ltl else self.space.states)
                if broken := self.false_in(invariant, later):
                    yield from self.findings(invariant, broken)
                    return
            case _:
                pass
        game = self._case((), body, state).game
        lost = breaking(game, game.system, body)
        if not lost:
            yield self._plainly(formula, state)
            return
        places = [(self._trials.query.span, ""), *last_writes(game.task, lost.run, variables_of(body))]
        message = f"not every run satisfies {quoted(body)}"
        caption = "a shortest run that breaks it"
        yield self._from_the_start(
            Finding(
                Explanation(Cause.COUNTEREXAMPLE, message, labelled(places), run=lost.run, caption=caption)
            )
        )

    def _ignorant(self, agents: tuple[str, ...], body: Expr, state: Bdd) -> Iterator[Finding]:
        game = self._game
        other = self.false_in(body, state) or self.false_in(body, self.space.alike(agents, state))
        if other and (other == state or not agents):
            yield from self.findings(body, other)
        elif other:
            states = game.step(state).state, game.step(other).state
            explanation = Explanation(
                Cause.VIEW,
                f"{quoted(body)} is true {self._where(state)}, but {listed(agents)} cannot be sure of it",
                labelled([(self._trials.query.span, "")]),
                run=path_to(game.system, state).run(game),
                caption="a shortest run to that state",
                confusion=Confusion(", ".join(agents), states, ("it is true", "it is false")),
            )
            case, task = Case(game, agents, body), game.task
            sights = sights_added(
                task, lambda: smallest_sights(case, self._trials, memoryless=task.memoryless)
            )
            yield Finding(explanation, (sights,))

    def _from_the_start(self, finding: Finding) -> Finding:
        """Puts a shortest way to the first state of the finding's run before that run."""
        game, explanation = self._game, finding.explanation
        if not (run := explanation.run):
            return finding
        first = run.steps[0].state
        state = game.manager.all_of(game.blocks[name].equals(value) for name, value in first.items())
        way = tuple(map(game.step, path_to(game.system, state).prefix))
        if not way:
            return finding
        marked = tuple(number + len(way) for number in explanation.marked)
        longer = evolve(explanation, run=Run((*way, *run.prefix), run.cycle), marked=marked)
        return evolve(finding, explanation=longer).noting(
            f"this is so from the state after step {len(way) - 1}"
        )


def _is_negation(formula: Expr) -> bool:
    return isinstance(formula, Apply) and formula.op is Op.NOT
