"""The symbolic full-view solver on random games, against an explicit one of another kind."""

from hypothesis import given, settings
from oracle.full_view import winning_positions
from oracle.game import Game
from oracle.graphs import explore, has_cycle
from support.compiling import each_effort, working_at
from support.random_tasks import mazes, tasks
from teamc.compiler.game.game import encode
from teamc.compiler.logic.bdd import first_solution, meets
from teamc.compiler.solve.symbolic.arena import arena_for
from teamc.compiler.solve.symbolic.fixpoint import solve

games = mazes(full_view=True, memoryless=False) | tasks(full_view=True, memoryless=False)


class Solved:
    """Looks explicit nodes up in a plan. A node is a state, and each memory before it reads that state."""

    def __init__(self, text):
        self.game = game = Game(text)
        self.plan = solve(arena_for(encode(game.task), game.team, game.monitor))
        self.arena = self.plan.arena

    def diagram(self, node):
        state, memories = node
        values = (
            self.arena.game.blocks[name].equals(value) for name, value in self.game.states[state].items()
        )
        kept = (each.block.at(value) for each, value in zip(self.arena.memories, memories, strict=False))
        return self.arena.manager.all_of([*values, *kept])

    def position(self, node):
        state, memories = node
        return state, self.game.read(memories[: len(self.game.monitor.parts)], state)[0]

    def best_steps(self, node):
        here, memories = self.diagram(node), self.arena.memories
        after = tuple(m.block.position(first_solution(m.update.diagram & here), next=True) for m in memories)
        for move in self.game.moves(node[0]):
            chosen = (player.action.equals(a) for player, a in zip(self.arena.team, move, strict=True))
            if meets(self.plan.best, self.arena.manager.all_of([here, *chosen])):
                for (state, _), marks in self.game.steps(self.position(node), move):
                    yield (state, after), marks


@each_effort
@given(games)
@settings(max_examples=35)
def test_the_winning_regions_are_equal(effort, text):
    with working_at(effort):
        assert_equal_regions(Solved(text))


def assert_equal_regions(solved):
    game, winning = solved.game, winning_positions(solved.game)
    nodes = {(state, (0,) * len(automata)) for state, automata in game.starts}
    nodes |= {(target[0], source[1]) for source, edges in game.graph.items() for target, _ in edges}
    for node in nodes:
        assert meets(solved.plan.region, solved.diagram(node)) == (solved.position(node) in winning)


@each_effort
@given(games)
@settings(max_examples=35)
def test_any_choice_of_best_moves_wins(effort, text):
    with working_at(effort):
        assert_best_moves_win(Solved(text))


def assert_best_moves_win(solved):
    game = solved.game
    starts = [(state, (0,) * len(solved.arena.memories)) for state, _ in game.starts]
    runs = explore((n for n in starts if meets(solved.plan.region, solved.diagram(n))), solved.best_steps)
    assert all(runs.values())
    assert not has_cycle(runs, game.is_loss, game.goal_marks)
