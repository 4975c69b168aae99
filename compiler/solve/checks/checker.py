"""Evaluates state formulas from the top down, and only in the states where their value matters.

The logic is Kleene's, with three values (Bruns and Godefroid, 1999), since a search for a strategy
with memory may end undecided. Every operator is monotone, so it is applied to the lower bounds of
its operands and, if they differ, to the upper ones. Searches are rationed, and the ration grows
until the answer is known: `<<>> G (<<a>> F p)` stops at the first class of states that is refuted.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from itertools import count
from typing import TYPE_CHECKING

from ...base.recursion import deeply_recursive
from ...game.game import Game
from ...logic.bdd import Bdd, meets
from ...logic.expr import Apply, Expr, Modal, Modality, Op, Var, children, negate, rewrite, walk
from ...logic.temporal import temporal_nodes
from ...logic.traversal import bottom_up
from ...model.results import Options
from .bounds import Bounds, exactly
from .branching import Coalition, on_every_path, on_some_path
from .space import space_of

if TYPE_CHECKING:
    from .ability import Ability

_RATION_GROWTH = 4
_numbers = count()


class _Cost(IntEnum):
    """The hardest work that a formula may need."""

    NONE = 0
    FIXPOINT = 1
    SEARCH = 2


class Checker:
    """Remembers what it has found, for later formulas on the same game."""

    def __init__(self, game: Game, options: Options) -> None:
        self.space = space_of(game)
        self.is_uniform = options.uniform or game.task.uniform_by_default
        self.refutations: dict[Expr, str] = {}
        self._gave_up: dict[Expr, str] = {}
        self._game = game
        self._max_memory = options.max_memory
        self._known: dict[Expr, Bounds] = {}
        self._costs: dict[Expr, _Cost] = {}
        self._atoms: dict[Bdd, Var] = {}
        self._coalitions: dict[tuple[str, ...], Coalition] = {}
        self._abilities: dict[tuple[tuple[str, ...], Expr], Ability] = {}
        self._tried: dict[Expr, Bdd] = {}  # Under the present ration.
        self._ration = 1
        self._wants_more = False

    def evaluate(self, formula: Expr, asked: Bdd, *, until_false: bool = False) -> Bounds:
        """Decides all the `asked` states that can be, or with `until_false`, until one is false."""
        self._ration = 1
        while True:
            self._tried, self._wants_more = {}, False
            bounds = self._bounds(formula, asked)
            is_enough = not meets(asked, bounds.open) or (until_false and meets(asked, ~bounds.upper))
            if is_enough or not self._wants_more:
                return bounds
            self._ration *= _RATION_GROWTH

    def known(self, formula: Expr) -> Bounds:
        """What has been found so far, without further work."""
        return self._bounds(formula, self._game.manager.false)

    def gave_up(self, formula: Expr) -> str:
        """The bounds that left the formula undecided."""
        reasons = (self._gave_up.get(node) for node in walk(formula))
        return "; ".join(dict.fromkeys(filter(None, reasons)))

    def weakened(self, body: Expr) -> Expr:
        """LTL over plain conditions that `body` implies, by what has been found so far."""
        atoms = {atom: self.known(atom) for atom in self._atoms_of(body)}
        return self._path_formulas(body, atoms, self.space.states)[1]

    def ability(self, team: tuple[str, ...], formula: Expr) -> "Ability":
        from .ability import Ability

        if (team, formula) not in self._abilities:
            self._abilities[team, formula] = Ability(self.space, team, formula, self._max_memory)
        return self._abilities[team, formula]

    def _cost(self, formula: Expr) -> _Cost:
        costs = self._costs
        for node in bottom_up(formula, children, costs):
            costs[node] = max([self._own_cost(node), *(costs[child] for child in children(node))])
        return costs[formula]

    def _searches(self, formula: Expr) -> bool:
        """Then it is evaluated only where it matters. Any other is as cheap in all states at once."""
        return self._cost(formula) is _Cost.SEARCH

    def _own_cost(self, node: Expr) -> _Cost:
        if not isinstance(node, Modal):
            return _Cost.NONE
        is_searched = self.is_uniform and node.modality is Modality.CAN and node.agents
        return _Cost.SEARCH if is_searched else _Cost.FIXPOINT

    @deeply_recursive
    def _bounds(self, formula: Expr, asked: Bdd) -> Bounds:
        states, false = self.space.states, self._game.manager.false
        if isinstance(formula, Apply) and formula.op is Op.NOT:
            return self._bounds(formula.args[0], asked).negated(states)
        if formula not in self._known and not self._cost(formula):
            self._known[formula] = exactly(self._game.encoder.condition(formula) & states)
        known = self._known.get(formula, Bounds(false, states))
        tried = self._tried.get(formula, false)
        asked &= known.open
        if meets(asked, ~tried):
            self._tried[formula] = tried | asked
            try:
                found = (
                    self._modal(formula, asked)
                    if isinstance(formula, Modal)
                    else self._joined(formula, asked)
                )
            except RecursionError:  # The call will be made again.
                self._tried[formula] = tried
                raise
            known = self._known[formula] = known.tightened(found)
        return known

    def _joined(self, formula: Expr, asked: Bdd) -> Bounds:
        states = self.space.states
        match formula:
            case Apply(Op.AND, members):
                return self._all(members, asked)
            case Apply(Op.OR, members):
                return self._all([*map(negate, members)], asked).negated(states)
            case Apply(Op.IMPLIES | Op.IFF | Op.IF):
                return self._bounds(_with_and_or(formula), asked)
            case _:
                return self._compared(formula, asked)

    def _all(self, members: Sequence[Expr], asked: Bdd) -> Bounds:
        lower = upper = self.space.states
        for member in sorted(members, key=self._cost):
            bounds = self._bounds(member, asked & upper)
            lower, upper = lower & bounds.lower, upper & bounds.upper
        return Bounds(lower, upper)

    def _compared(self, formula: Expr, asked: Bdd) -> Bounds:
        """State formulas that are compared or counted. The result is open wherever one of them is."""
        undecided: list[Bdd] = []

        def as_atom(node: Expr) -> Expr | None:
            if not isinstance(node, Modal):
                return None
            bounds = self._bounds(node, asked)
            undecided.append(bounds.open)
            return self._atom(bounds.lower)

        states = self._game.encoder.condition(rewrite(formula, as_atom)) & self.space.states
        unknown = self._game.manager.any_of(undecided)
        return Bounds(states & ~unknown, states | unknown)

    def _modal(self, formula: Modal, asked: Bdd) -> Bounds:
        space, agents, body = self.space, formula.agents, formula.body
        if formula.modality is Modality.KNOWS:
            inner = self._bounds(body, space.alike(agents, asked) if self._searches(body) else space.states)
            return _monotone([inner], lambda sets: exactly(space.known(agents, sets[0])))
        if formula.modality is Modality.COMMON:
            inner = self._bounds(body, space.states)
            return _monotone([inner], lambda sets: exactly(space.commonly_known(agents, sets[0])))
        if formula.modality is Modality.CAN and (self.is_uniform or not agents):
            return self._over_runs(formula, asked)
        assert isinstance(body, Apply)
        inside = space.future(asked) if self._searches(body) else space.states
        operands = [self._bounds(operand, inside) for operand in body.args]
        if formula.modality is Modality.CAN:
            coalition = self._coalitions.setdefault(agents, Coalition(space, agents))
            return _monotone(operands, lambda sets: coalition.can(body.op, sets, asked))
        quantifier = on_every_path if formula.modality is Modality.CTL_ALL else on_some_path
        return _monotone(operands, lambda sets: quantifier(space, body.op, sets, asked))

    def _over_runs(self, modal: Modal, asked: Bdd) -> Bounds:
        from .runs import JudgedRuns

        space, team, body = self.space, modal.agents, modal.body
        start = space.alike(team, asked) if team else asked
        inside = space.future(start) if self._searches(body) else space.states
        atoms = {atom: self._bounds(atom, inside) for atom in self._atoms_of(body)}

        def decided(formula: Expr, asked: Bdd) -> Bounds:
            if not team:
                return JudgedRuns(space, formula, asked).all_accepted()
            ability = self.ability(team, formula)
            self._wants_more |= ability.refine(asked, self._ration)
            if ability.refutation:
                self.refutations[modal] = ability.refutation
            if ability.gave_up:
                self._gave_up[modal] = ability.gave_up
            return ability.bounds

        strong, weak = self._path_formulas(body, atoms, inside)
        bounds = decided(strong, start)
        lower = bounds.lower
        if weak != strong and meets(start, ~lower):
            bounds = decided(weak, start & ~lower)
        elif weak != strong:
            return Bounds(lower, space.states)
        if not self._searches(body):
            return Bounds(lower, bounds.upper)
        # Runs from other states may pass where the atoms have not been decided.
        return Bounds(lower & start, bounds.upper | (space.states & ~start))

    def _atoms_of(self, body: Expr) -> list[Expr]:
        """The state formulas right below the temporal operators, other than plain conditions."""
        temporal = temporal_nodes(body)
        below = [operand for node in temporal.values() for operand in node.args] or [body]
        return [each for each in dict.fromkeys(below) if each not in temporal and self._cost(each)]

    def _path_formulas(self, body: Expr, atoms: dict[Expr, Bounds], inside: Bdd) -> tuple[Expr, Expr]:
        """LTL over plain conditions: one that implies `body` on runs `inside`, and one that it implies."""
        if not any(meets(bounds.open, inside) for bounds in atoms.values()):
            plain = {atom: self._atom(bounds.lower) for atom, bounds in atoms.items()}
            formula = rewrite(body, lambda node: plain.get(node) if self._cost(node) else node)
            return formula, formula
        pairs: dict[Expr, tuple[Expr, Expr]] = {
            atom: (self._atom(bounds.lower), self._atom(bounds.upper)) for atom, bounds in atoms.items()
        }

        def pair(node: Expr) -> tuple[Expr, Expr]:
            if node not in pairs:
                pairs[node] = _paired(node, pair) if self._cost(node) else (node, node)
            return pairs[node]

        return pair(body)

    def _atom(self, states: Bdd) -> Expr:
        """A name for a set of states. No variable of a task has a space in its name."""
        if states not in self._atoms:
            self._atoms[states] = Var(f"set {next(_numbers)}")
            self._game.encoder.define(self._atoms[states], states)
        return self._atoms[states]


def _monotone(operands: Sequence[Bounds], operator: Callable[[Sequence[Bdd]], Bounds]) -> Bounds:
    lowers, uppers = [each.lower for each in operands], [each.upper for each in operands]
    bounds = operator(lowers)
    return bounds if lowers == uppers else Bounds(bounds.lower, operator(uppers).upper)


def _with_and_or(formula: Apply) -> Expr:
    condition, then, *rest = formula.args
    implied = Apply(Op.OR, (negate(condition), then))
    if formula.op is Op.IMPLIES:
        return implied
    return Apply(Op.AND, (implied, Apply(Op.OR, (condition, rest[0] if rest else negate(then)))))


def _paired(node: Expr, pair: Callable[[Expr], tuple[Expr, Expr]]) -> tuple[Expr, Expr]:
    """A stronger and a weaker formula, from those of the operands."""
    assert isinstance(node, Apply)
    if node.op in (Op.IMPLIES, Op.IFF, Op.IF):
        return pair(_with_and_or(node))
    strong, weak = zip(*map(pair, node.args), strict=True)
    if node.op is Op.NOT:
        strong, weak = weak, strong
    return Apply(node.op, strong), Apply(node.op, weak)
