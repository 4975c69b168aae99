"""The search for fair cycles, state by state against the explicit one."""

from random import Random

import pytest
from oracle.game import Game
from oracle.graphs import can_reach_cycle
from oracle.runs import is_possible, meets
from support.compiling import each_effort, working_at
from support.random_tasks import random_maze, random_task
from teamc.compiler.game.continuations import winnable
from teamc.compiler.game.cycles import Cycles
from teamc.compiler.game.forward_cycles import has_cycle
from teamc.compiler.game.game import encode
from teamc.compiler.game.goal_product import watch
from teamc.compiler.game.system import System
from teamc.compiler.game.traces import lasso
from teamc.compiler.logic.ltl.acceptance import both, complement, either
from teamc.compiler.logic.ltl.automaton import Fin, Inf

# Nobody may rest, and a long way leads to the only cycle.
RING = """agents a  var at: 0..5 = 0  a must act
    action on by a { post at := if at == 5 then 3 else at + 1 }  goal: G F at == 4 & F G at != 2"""


def assert_same_cycles(text):
    explicit = Game(text)
    game = encode(explicit.task)
    system, goal = watch(game.system, game.encoder, explicit.monitor)
    # A diagram holds the automata before they read the state, and a position after.
    nodes = [(start, (0,) * len(start[1])) for start in explicit.starts]
    nodes += {(target, source[1]) for source, edges in explicit.graph.items() for target, _ in edges}

    def diagram(positions):
        return game.manager.any_of(
            game.manager.all_of(
                game.blocks[name].equals(value) for name, value in explicit.states[at[0]].items()
            )
            & game.manager.all_of(memory.block.at(n) for memory, n in zip(goal.memories, before, strict=True))
            for at, before in nodes
            if at in positions
        )

    assert system.reachable == diagram(explicit.graph)
    assert winnable(system, goal, system.reachable) == diagram(explicit.winnable)
    cycles = Cycles(system, system.reachable)
    for acceptance, accepts in (
        (goal.acceptance, explicit.is_win),
        (complement(goal.acceptance), explicit.is_loss),
    ):
        expected = can_reach_cycle(explicit.graph, accepts, explicit.goal_marks)
        assert cycles.starts(acceptance, goal.marks) == diagram(expected), text
        is_found = has_cycle(system.graph, system.reachable, acceptance, goal.marks)
        assert is_found >= bool(expected) if system.fairness else is_found == bool(expected), text
        for hull in cycles.hulls(acceptance, goal.marks):
            run = lasso(system, hull).run(game)
            assert is_possible(explicit.task, run)
            assert meets(explicit.formula, run) == (accepts == explicit.is_win)


@each_effort
@pytest.mark.parametrize("generate", [random_task, random_maze])
def test_random_games(generate, effort):
    with working_at(effort):
        for seed in range(30):
            assert_same_cycles(generate(Random(seed), full_view=True))


@each_effort
def test_a_cycle_at_the_end_of_a_long_way(effort):
    with working_at(effort):
        assert_same_cycles(RING)


@each_effort
@pytest.mark.parametrize("timing", ["async", "lockstep"])
def test_rivals_do_not_both_win(timing, effort):
    with working_at(effort):
        assert_same_cycles(f"""timing {timing}  agents a, b, c  props taken, p, q, r  goal: F (p & q) | F r
            action x by a {{ pre !taken  post taken, p }}  action y by b {{ pre !taken  post taken, q }}
            action z by c {{ pre !taken  post taken, r }}  exclusive x, y, z""")


@each_effort
def test_a_cycle_that_delays_someone_for_ever_does_not_count(effort):
    with working_at(effort):
        assert_same_cycles("""agents a, b  props p, q  b must act  goal: G F p & G F !p & G !q
            action flip by a { post p := !p }  action spoil by b { post q }""")


@each_effort
def test_each_alternative_has_its_own_cycle(effort):
    with working_at(effort):
        assert_same_cycles("""agents a  props p, q  init p, q  var left: bool = unknown  a must act
            action x by a { pre left  post p := !p }  action y by a { pre !left  post q := !q }
            goal: F G p | F G q""")


def test_the_search_that_only_goes_forward_on_random_graphs():
    manager, size = encode(Game(RING).task).manager, 7
    system, (at,) = System(manager, (), (), manager.true, ()).with_blocks([("at", size, -1)])
    answers = set()
    for random in map(Random, range(300)):
        marked = [random.sample(range(size), random.randint(0, 4)) for _ in range(4)]
        marks = [sum(1 << n for n, some in enumerate(marked) if node in some) for node in range(size)]
        graph = {
            node: [(to, marks[node]) for to in random.sample(range(size), random.randint(0, 2))]
            for node in range(size)
        }
        clauses = [
            [random.choice((Inf, Fin))(mark) for mark in random.sample(range(4), random.randint(1, 3))]
            for _ in range(random.randint(0, 3))
        ]

        def accepts(seen, clauses=clauses):
            return all(any(bool(seen >> x.mark & 1) == isinstance(x, Inf) for x in some) for some in clauses)

        edges = manager.any_of(at.at(node) & at.at(to, next=True) for node in graph for to, _ in graph[node])
        acceptance, sets = both(map(either, clauses)), [at.among(some) for some in marked]
        answers.add(answer := has_cycle(system.restricted([edges]).graph, at.valid, acceptance, sets))
        assert answer == bool(can_reach_cycle(graph, accepts, 0b1111))
    assert answers == {False, True}
