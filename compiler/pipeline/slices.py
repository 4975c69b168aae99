"""`Slice`: the game in which a query is solved, and the way back to the whole one."""

from collections.abc import Collection

from attrs import evolve, fields_dict, frozen

from ..base.budget import stage
from ..base.context import remembered
from ..base.recursion import deeply_recursive
from ..game.block import now_bits
from ..game.game import Game, encode
from ..logic.bdd import Bdd, split
from ..logic.expr import has_state_formula
from ..model.ir import Query, Task
from ..model.results import Result
from ..model.slicing import sliced


@frozen(eq=False, repr=False)
class Slice:
    whole: Game
    game: Game
    team: tuple[str, ...]  # In the whole game.
    query: Query

    @property
    def is_whole(self) -> bool:
        return self.game is self.whole

    def restored(self, result: Result) -> Result:
        """With the whole task's run, winners and count of states. Machines need a new certificate."""
        if self.is_whole:
            return result
        from ..model.restoring import restored_run

        whole = self.whole
        if result.winners or result.losers:
            result = evolve(result, winners=tuple(name for name in self.team if name not in result.losers))
        if result.reachable_states is not None:
            result = evolve(result, reachable_states=whole.system.count(whole.system.reachable))
        return evolve(result, run=result.run and restored_run(whole.task, result.run))

    def widened(self, states: Bdd) -> Bdd:
        """The same states in the whole game, whose bits have other numbers and may have another manager."""
        source, target = self.game.manager, self.whole.manager
        bits = {
            old: new
            for block in self.game.system.state
            for old, new in zip(block.now, self.whole.blocks[block.name].now, strict=True)
        }
        known = {source.true: target.true, source.false: target.false}

        @deeply_recursive
        def copied(node: Bdd) -> Bdd:
            if node not in known:
                number = node.node_var()
                assert number is not None
                high, low = map(copied, split(node, number))
                known[node] = target.variable(bits[number]).ite(high, low)
            return known[node]

        return copied(states) & self.whole.system.reachable


class _Unencoded(Game):
    """Has only its task, until another field is asked for. A solver that reads the task never asks."""

    def __getattr__(self, name: str) -> object:
        if name not in fields_dict(Game):
            raise AttributeError(name)
        encoding = _encoded_now(self.task)
        if name not in vars(self):  # Another solver may have encoded it during a pause.
            vars(self).update(vars(encoding))
        return vars(self)[name]


def encoded(task: Task) -> Game:
    """The diagrams are made on demand."""
    game = object.__new__(_Unencoded)
    vars(game)["task"] = task
    return game


def _encoded_now(task: Task) -> Game:
    if has_state_formula(*(each.condition for each in task.fairness)):
        from ..solve.checks import encode_with_fairness

        return encode_with_fairness(task)
    return encode(task)


def slice_of(game: Game, query: Query, spared: Collection[str] = ()) -> Slice:
    """`game` must be its task's own, with no other start or steps. The task's queries share one slice."""
    part = _sliced_game(game, () if query in game.task.queries else (query,), frozenset(spared))
    team = tuple(name for name in query.team if name in part.task.agent)
    return Slice(game, part, query.team, evolve(query, team=team))


@remembered
def _sliced_game(game: Game, extra: tuple[Query, ...], spared: frozenset[str]) -> Game:
    task = evolve(game.task, queries=(*game.task.queries, *extra)) if extra else game.task
    with stage("slicing"):
        part = sliced(task, spared)
    return game if part is task or _saves_nothing(game, part) else encoded(part)


def _saves_nothing(game: Game, part: Task) -> bool:
    """Whether an explored model would only lose constants, and pay for a second encoding and certificate.

    ISPL needs a variable even for an agent that has no state.
    """
    task = game.task
    reachable = game.system.known_reachable if task.may_have_dead_ends else None
    if not reachable or len(part.agents) < len(task.agents):
        return False
    gone = [block for block in game.system.state if block.name not in part.variable]
    return game.manager.count(reachable.exists(game.system.all_but(gone)), len(now_bits(gone))) == 1
