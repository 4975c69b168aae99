"""A strategy for a team that sees everything, in which each agent remembers as little as it can.

A counter says which recurring duty the team is after. Then each agent in turn forgets whatever it can choose
a winning move without, as Bloem et al. ("Specify, Compile, Run", 2007) drop the inputs of a circuit. So does
the counter. Twelve clients of an arbiter have 4,096 sets of open requests, but whoever grants to one of them
need only know whose turn it is.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from math import prod

from ...base.budget import checkpoint
from ...base.context import current
from ...game.block import Block, now_bits
from ...game.game import Player
from ...game.goal_product import Goal, memory
from ...game.knowledge import followable_parts
from ...game.relation import Relation
from ...game.weak_marks import folded
from ...logic.bdd import Bdd, and_exists, meets, within
from ...logic.ltl.acceptance import leaves_of
from ...logic.ltl.automaton import Fin, Inf
from ..solver import Refutation, Solver
from ..strategy import FrugalStrategy, Strategy, preferred
from .arena import Arena, Rule
from .prospects import prospects_of
from .regions import Regions, Subgame
from .shares import has_alternatives, own_parts, plain_mark, shares_of, without_premises


class FrugalSolver(Solver):
    """The game must have no fairness and no chance."""

    @property
    def patience(self) -> int:
        """Its machines offer less than others do, and may pay for less, so it waits where those may come."""
        arena, effort = self.problem.arena, current().effort
        if not has_alternatives(arena):
            if not shares_of(arena):
                return effort.unshared_patience
            return 0 if _is_too_long_to_follow(arena) else effort.frugal_patience
        if len(arena.goal.memories) > effort.parts_of_a_small_goal:
            return 0
        may_be_complete = not any(isinstance(leaf, Fin) for leaf in arena.goal.recurring)
        return effort.completing_patience if may_be_complete else effort.frugal_patience

    def strategies(self) -> Iterator[Strategy]:
        if self._strategy:
            yield self._strategy
        else:
            self.refutation = Refutation.FULL_VIEW

    @cached_property
    def _strategy(self) -> FrugalStrategy | None:
        """One that relies on fewer premises has simpler machines."""
        arena = self.problem.arena
        if shares_of(arena) or not shares_of(promises := without_premises(arena)):
            return frugal_strategy(arena)
        arenas = dict.fromkeys((promises, without_premises(arena, keeps_safety=True), arena))
        return next(filter(None, map(frugal_strategy, arenas)), None)


def _is_too_long_to_follow(arena: Arena) -> bool:
    """Then only machines that follow their own shares can be complete."""
    goal = arena.goal
    if prod(len(each.block.values) for each in goal.memories) <= current().effort.goal_states_followed:
        return False
    return followable_parts(arena.system, goal, arena.team[0].view, prospects_of(arena).seen) is None


def frugal_strategy(arena: Arena) -> FrugalStrategy | None:
    """None if the team cannot win."""
    goal, system = arena.goal, arena.system
    # Breaking a guarantee in order to break an assumption is seldom needed, and leads to many more states.
    broken = arena.manager.any_of(
        goal.sinking[leaf.mark][False] for leaf in goal.met if Fin(leaf.mark) not in goal.met
    )
    for avoided in dict.fromkeys((goal.lost | broken, goal.lost)):
        region = system.graph.closure(system.initial, ~goal.won & ~avoided)
        for marks in dict.fromkeys((_marks(goal, plain=True), _marks(goal, plain=False))):
            if strategy := _solved(arena, region, marks):
                return strategy
    return None


def _solved(arena: Arena, region: Bdd, marks: Sequence[Bdd]) -> FrugalStrategy | None:
    goal, control = arena.goal, arena.control
    moves = control.enabled & region

    def ensuring(targets: Bdd) -> Bdd:
        return control.into(targets, moves)

    weak = {leaf.mark for leaf in goal.met if leaf not in goal.recurring}
    acceptance, marks = folded(arena.manager, goal.acceptance, marks, weak)
    # A transition is known by the state that it leads to.
    regions = Regions(arena.manager, marks, lambda states: states, lambda to: control.states(ensuring(to)))
    game = Subgame(acceptance, region, goal.won, arena.manager.true)
    if not within(arena.system.initial, regions.won(game) | goal.won):
        return None
    counters = _Counters(arena)
    return _forgetful(counters, regions.moves(game, ensuring, counters.turns))


def _marks(goal: Goal, *, plain: bool) -> tuple[Bdd, ...]:
    """`plain` ones ask more, but need no memory."""
    marks = list(goal.marks)
    for leaf in dict.fromkeys(leaves_of(goal.acceptance)):
        if leaf not in goal.recurring:
            marks[leaf.mark] = goal.met[leaf] if isinstance(leaf, Inf) else ~goal.met[leaf]
        elif (
            plain and Fin(leaf.mark) not in goal.met and (surely := plain_mark(goal, leaf.mark)).satisfiable()
        ):
            marks[leaf.mark] &= surely
    return tuple(marks)


class _Counters:
    """Each goes on by one when the state serves its turn."""

    def __init__(self, arena: Arena) -> None:
        self.arena, self.system = arena, arena.system
        self.served: dict[Block, Sequence[Bdd]] = {}

    def turns(self, served: Sequence[Bdd]) -> Sequence[Bdd]:
        if served not in self.served.values():
            self.system, (block,) = self.system.with_blocks([(f"turn {len(self.served)}", len(served), -1)])
            self.served[block] = served
        return _turns(next(block for block in self.served if self.served[block] == served), served)

    def kept(self, cue: Callable[[Bdd, Bdd], Bdd] = lambda _, served: served) -> Arena:
        """`cue` may give other states in which to go on, from those of a turn and those that serve it."""
        cues = {b: [cue(b.at(n), each) for n, each in enumerate(served)] for b, served in self.served.items()}
        return self.arena.remembering(self.system, [memory(b, enumerate(_turns(b, cues[b]))) for b in cues])


def _turns(block: Block, served: Sequence[Bdd]) -> list[Bdd]:
    leaving = [block.at(turn) & states for turn, states in enumerate(served)]
    return [leaving[turn - 1] | (block.at(turn) & ~leaving[turn]) for turn in range(len(served))]


def _forgetful(counters: _Counters, best: Bdd) -> FrugalStrategy:
    arena = counters.kept()
    manager, control = arena.manager, arena.control
    memories = [each for each in arena.memories if each.block.now]
    view = [manager.cube(block.now) for block in arena.game.system.state]
    # An action follows from the memories' next values.
    reading = Relation(manager, [each.update for each in memories])
    old = now_bits(each.block for each in memories)
    moves = safe = reading.product(best & _visited(arena, best), old)
    actions: dict[Player, Bdd] = {}
    for player in arena.team:
        own = [arena.goal.memories[part] for part in own_parts(arena, player)]
        by_use = sorted(memories, key=lambda each: (each not in arena.goal.memories, each in own))
        options = moves.exists(manager.cube(control.action_bits.difference(player.action.now)))
        actions[player] = _choice(
            arena, player, options, [*(manager.cube(m.block.next) for m in by_use), *view]
        )
        moves &= actions[player]

    def strategy(arena: Arena) -> FrugalStrategy:
        rules = {player.name: Rule(action, arena.memories) for player, action in actions.items()}
        return FrugalStrategy(arena, rules, counters.arena, safe).trimmed()

    first = strategy(arena)
    if first.arena.memories == arena.goal.memories:
        return first
    states = first.system.graph.closure(first.system.initial, ~arena.goal.won)
    pasts = [manager.cube(each.block.now) for each in memories]

    def cue(turn: Bdd, served: Bdd) -> Bdd:
        ahead = states & turn & served
        return ~_forgetting(states & turn & ~served, [*pasts, *view], lambda held: not meets(held, ahead))

    return strategy(counters.kept(cue))


def _visited(arena: Arena, moves: Bdd) -> Bdd:
    reached, frontier = arena.manager.false, arena.system.initial
    while frontier.satisfiable():
        reached |= frontier
        frontier = arena.control.after(frontier & moves) & ~reached & ~arena.goal.won
    return reached


def _choice(arena: Arena, player: Player, options: Bdd, cubes: Sequence[Bdd]) -> Bdd:
    """One of the options wherever there are any."""
    own, enabled = arena.manager.cube(player.action.now), player.enabled.diagram
    states = options.exists(own)
    barred = _forgetting(
        states & enabled & ~options, cubes, lambda bad: within(states, and_exists(enabled, ~bad, own))
    )
    allowed = enabled & ~barred
    return preferred(player, allowed | (enabled & ~allowed.exists(own)), arena.idle(player))


def _forgetting(diagram: Bdd, cubes: Sequence[Bdd], is_harmless: Callable[[Bdd], bool]) -> Bdd:
    """Quantifies each cube, first to last, if the result is still harmless. Most are, so it tries halves."""
    if not cubes:
        return diagram
    wider = diagram.exists(reduce(Bdd.__and__, cubes))
    checkpoint()
    if wider == diagram or is_harmless(wider):
        return wider
    if len(cubes) == 1:
        return diagram
    middle = len(cubes) // 2
    return _forgetting(_forgetting(diagram, cubes[:middle], is_harmless), cubes[middle:], is_harmless)
