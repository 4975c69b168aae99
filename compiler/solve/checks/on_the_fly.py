"""Checks a model whose reachable states are too many to find, where a formula does not need them.

Two searches take turns. One looks near the start, since a fair cycle or a trap among some reachable states
is real whatever lies beyond. The other works backward over all states, reachable or not, and meets only the
variables that bear on the formula. `G !crash` holds if the start cannot lead to a crash.
"""

from collections.abc import Callable, Iterator, Sequence

from attrs import evolve

from ...base.budget import OUT_OF_WORK, LimitError, time_limit
from ...base.context import current, remembered
from ...game.cycles import Cycles
from ...game.game import Game
from ...game.goal_product import Goal, watch
from ...game.predecessor import Predecessor
from ...game.relation import Conjunct
from ...game.system import System
from ...game.traces import lasso, path_to
from ...logic.bdd import Bdd, and_exists, meets, within
from ...logic.expr import FALSE, Apply, Expr, Modal, Modality, Op, has_state_formula
from ...logic.ltl.acceptance import complement
from ...logic.ltl.translate import translate
from ...model.ir import Query
from ...model.results import Options, Result, Verdict
from ..solver import Refutation
from .dead_ends import faults

_Search = Iterator[Result | Bdd]  # After a step that settles nothing, the set that it has come to.
_GROWTH = 2  # Of the nodes of the states near the start, from one try to the next.


@remembered
def surely_runs(game: Game) -> bool:
    """Whether it can be shown that the model has fair runs, and that no run stops."""
    if has_state_formula(*(each.condition for each in game.task.fairness)):
        return False
    if not _first([_avoiding(game, game.system, _stops(game), "")]):
        return False
    some_run = _first([_rejected_run(game, *_watched(game, FALSE), "")]) if game.system.fairness else None
    return not game.system.fairness or bool(some_run and some_run.run)


def on_the_fly(game: Game, query: Query, options: Options) -> Result | None:
    """For one quantifier over plain conditions. None if the formula needs the reachable states after all."""
    formula = query.formula
    if not isinstance(formula, Modal) or has_state_formula(formula.body):
        return None
    if formula.modality in (Modality.CAN, Modality.CTL_ALL) and not formula.agents:
        system, goal = _watched(game, formula.body)
        searches = [_rejected_run(game, system, goal, query.name)]
        if goal.kind == "safety":
            searches.append(_avoiding(game, system, goal.lost, query.name))
        return _first(searches)
    if formula.modality is not Modality.CAN or options.uniform or game.system.fairness:
        return None
    assert isinstance(formula.body, Apply)
    contest = _Forcing(game, query.name, formula.agents, formula.body)
    return _first([contest.near_the_start(), contest.backward()])


def _first(searches: Sequence[_Search]) -> Result | None:
    """The one whose sets have had fewest nodes goes next."""
    meter, work = current().meter, current().effort.on_the_fly_work
    most, spent = meter.work + work, dict.fromkeys(searches, 0)
    try:
        with time_limit(None, work=work):
            while spent:
                found = next(search := min(spent, key=spent.__getitem__), None)
                if isinstance(found, Result):
                    return found
                if found:
                    spent[search] += found.node_count()
                else:
                    del spent[search]
    except LimitError as error:
        if str(error) != OUT_OF_WORK or meter.work <= most:
            raise
    return None


def _stops(game: Game) -> Bdd:
    """The states in which an agent has no action, or in which some line may overflow."""
    manager = game.manager
    steps = manager.any_of(fault for _, _, fault in faults(game))
    stuck = manager.false
    for player in game.players.values():
        own = manager.cube(player.action.now)
        steps = and_exists(steps, player.enabled.diagram, own)
        stuck |= ~player.enabled.diagram.exists(own)
    return steps | stuck


def _watched(game: Game, formula: Expr) -> tuple[System, Goal]:
    return watch(game.system, game.encoder, translate(formula))


def _steps_into(system: System, states: Bdd) -> Bdd:
    """Whether or not their actions are enabled. An update that the states do not read is left out."""
    manager, steps = system.manager, system.primed(states)
    for part in system.conjuncts:
        manager.checkpoint()
        if steps.exists(written := manager.cube(part.reads & system.next)) != steps:
            steps = and_exists(steps, part.diagram, written)
    return steps


def _chosen(game: Game, steps: Bdd, agents: Sequence[str]) -> Bdd:
    """Where these agents have enabled actions that make one of the steps."""
    for player in map(game.players.__getitem__, agents):
        game.manager.checkpoint()
        steps = and_exists(steps, player.enabled.diagram, game.manager.cube(player.action.now))
    return steps


def _avoiding(game: Game, system: System, bad: Bdd, name: str) -> _Search:
    """It can only show that no run leads there."""
    valid = game.manager.all_of(block.valid for block in system.state)
    while not meets(system.initial, bad := bad & valid):
        more = _chosen(game, _steps_into(system, bad), list(game.players)) & valid
        yield Result(name, Verdict.HOLDS) if within(more, bad) else more
        bad |= more


def _balls(system: System, start: Bdd, inside: Bdd) -> Iterator[tuple[Bdd, bool]]:
    """The states ever further from the start, and whether they have grown enough for a try, or are all."""
    tried, states = 0, start
    for states in system.graph.growing(start, inside):
        if is_due := states.node_count() >= _GROWTH * tried:
            tried = states.node_count()
        yield states, is_due
    yield states, True


def _rejected_run(game: Game, system: System, goal: Goal, name: str) -> _Search:
    """The runs from one starting state are far fewer, so they come first."""
    for start in dict.fromkeys((system.one_of(system.initial) & system.initial, system.initial)):
        for states, is_due in _balls(system, start, ~goal.won):
            hull = is_due and Cycles(system, states).find(complement(goal.acceptance), goal.marks)
            if not hull:
                yield states
                continue
            # A run is shown only as far as nothing that follows could mend it.
            lost = system.graph.closure(hull.states, states & goal.lost, backward=True)
            trace = path_to(system, lost, start) if lost.satisfiable() else lasso(system, hull, start)
            yield Result(name, Verdict.FAILS, "a run breaks it", run=trace.run(game))
    yield Result(name, Verdict.HOLDS)


class _Forcing:
    """`<team> X p`, `<team> F p`, `<team> G p` or `<team> (p U q)`, with a full view."""

    def __init__(self, game: Game, name: str, team: Sequence[str], body: Apply) -> None:
        self._game, self._name, self._team, self._op = game, name, team, body.op
        *self._through, self._last = map(game.encoder.condition, body.args)

    def backward(self) -> _Search:
        game, system = self._game, self._game.system
        others = [name for name in game.players if name not in self._team]

        def forced(states: Bdd) -> Bdd:
            return _chosen(game, ~_chosen(game, _steps_into(system, ~states), others), self._team)

        for states, is_last in self._iterates(forced):
            if is_last or within(system.initial, states) is not (self._op is Op.ALWAYS):
                yield self._result(states)
            yield states

    def near_the_start(self) -> _Search:
        """The team fails if it does so even when it wins by leaving these states, and the reverse."""
        game, system = self._game, self._game.system
        for ball, is_due in _balls(system, system.initial, game.manager.true):
            if is_due and (steps := system.steps.in_one_piece(ball)):
                near = evolve(system, conjuncts=(Conjunct(steps, system.step_bits | system.next),))
                control = Predecessor(near, [game.players[name] for name in self._team])
                if not within(system.initial, upper := self._within(control, ball, ~ball)):
                    yield self._result(upper)
                if within(system.initial, lower := self._within(control, ball, game.manager.false)):
                    yield self._result(lower)
            yield ball

    def _within(self, control: Predecessor, ball: Bdd, beyond: Bdd) -> Bdd:
        def forced(states: Bdd) -> Bdd:
            return control.states(control.into((states & ball) | beyond, control.enabled & ball))

        *_, (states, _) = self._iterates(forced)
        return states

    def _iterates(self, forced: Callable[[Bdd], Bdd]) -> Iterator[tuple[Bdd, bool]]:
        """Each set on the way to the fixpoint, and whether it is that."""
        states, through = self._last, self._game.manager.all_of(self._through)
        if self._op is Op.NEXT:
            yield forced(states), True
            return
        while True:
            step = forced(states)
            old, states = states, states & step if self._op is Op.ALWAYS else states | (through & step)
            yield states, states == old
            if states == old:
                return

    def _result(self, winning: Bdd) -> Result:
        if within(self._game.system.initial, winning):
            return Result(self._name, Verdict.HOLDS)
        return Result(self._name, Verdict.FAILS, Refutation.FULL_VIEW)
