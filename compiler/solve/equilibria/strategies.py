"""The strategies of an equilibrium with losers: one that keeps to its run, and the punishments."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from attrs import evolve, field, frozen

from ...game.game import Game
from ...game.goal_product import watch
from ...logic.bdd import Bdd, and_exists
from ...logic.expr import any_of
from ...logic.ltl.acceptance import both, complement, substitute
from ...logic.ltl.automaton import Acceptance, Inf, Monitor, Part
from ..search import Search
from ..strategy import Strategy
from ..symbolic.arena import Arena, arena_for
from .cone import cone_of
from .contest import Contest, with_goal

Progress = tuple[int, ...]  # The state of each automaton of a goal.


@frozen(eq=False, repr=False, slots=False)
class _Confined(Arena):
    forbidden: Bdd = field(kw_only=True)

    @cached_property
    def dead_ends(self) -> Bdd:
        return self.forbidden


def deterring_arena(contest: Contest, losers: Collection[str], monitor: Monitor, avoided: Bdd) -> Arena:
    """All agents pursue the monitor's goal by moves that deter the losers, and that are not `avoided`."""
    game = contest.game
    system = game.system
    for name in losers:
        system = with_goal(system, contest.goals[name])
    system, goal = watch(system, game.encoder, monitor)
    memories = (*goal.memories, *(each for name in losers for each in contest.goals[name].memories))
    forbidden = avoided | ~game.manager.all_of(contest.threat(name).deterring for name in losers)
    team = tuple(game.players[name] for name in contest.goals)
    return _Confined(game, team, evolve(goal, memories=memories), system, memories, None, forbidden=forbidden)


def concealing_moves(game: Game, losers: Iterable[str]) -> Bdd:
    """The moves from which two losers can each deviate to the same state."""
    manager, system = game.manager, game.system
    planned = system.steps.product(system.reachable, frozenset())
    planned = planned.exists(manager.cube(bit for c in game.task.choices for bit in game.blocks[c.name].now))
    by_one = by_two = manager.false
    for name in losers:
        by_this = planned.exists(manager.cube(game.players[name].action.now))
        by_one, by_two = by_one | by_this, by_two | (by_one & by_this)
    return and_exists(by_two, ~planned, manager.cube(system.next))


def punishment(
    game: Game,
    start: Bdd,
    suspects: Mapping[str, Sequence[Progress]],
    wants: Mapping[str, Monitor],
    max_memory: int,
) -> Strategy | None:
    """How the others make all the suspects lose from `start`, however far each has come with its goal.

    It has rules only for those agents that can make a difference.
    """
    manager = game.manager
    cone = cone_of(game, any_of(game.task.agent[name].wants for name in suspects))
    team = [
        name for name in cone.players if name not in suspects and not game.task.agent[name].is_environment
    ]
    arena = arena_for(cone, team, _none_of(wants[name] for name in suspects))
    blocks = (each.block for each in arena.goal.memories)
    initial = start.exists(game.system.all_but(cone.system.state))
    for name, options in suspects.items():
        own = [next(blocks) for _ in wants[name].parts]
        initial &= manager.any_of(
            manager.all_of(block.at(state) for block, state in zip(own, progress, strict=True))
            for progress in options
        )
    search = Search(evolve(arena, system=evolve(arena.system, initial=initial)), max_memory)
    return next(map(Strategy.trimmed, search), None)


def _none_of(monitors: Iterable[Monitor]) -> Monitor:
    """It keeps their parts as they are, one monitor's after another's."""
    parts: list[Part] = []
    conditions: list[Acceptance] = []
    for monitor in monitors:
        moved = {mark: Inf(len(parts) + mark) for mark in range(len(monitor.parts))}
        conditions.append(complement(substitute(monitor.acceptance, moved)))
        parts += monitor.parts
    return Monitor(tuple(parts), both(conditions))
