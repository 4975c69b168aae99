"""Wide tasks: what counts as one, and their encoding against the explicit interpreter."""

from itertools import product
from math import comb
from random import Random

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle.game import Game as Explicit
from oracle.graphs import can_reach_cycle
from support.places import ROOT
from support.random_tasks import random_maze, random_task
from teamc.compiler.base.context import Context
from teamc.compiler.base.effort import Effort
from teamc.compiler.game import graph, layout, turn_relation, width
from teamc.compiler.game.cycles import Cycles
from teamc.compiler.game.game import encode
from teamc.compiler.game.goal_product import watch
from teamc.compiler.game.traces import lasso
from teamc.compiler.loading import load, loads
from teamc.compiler.logic.bdd import meets
from teamc.compiler.logic.ltl.acceptance import complement
from teamc.compiler.model import interpret

TASKS = ROOT / "benchmarks" / "tasks"

GATES = {
    "joined at once": ({}, {(turn_relation, "_COSTLY_WORK"): -1}),
    "unmerged": (
        dict.fromkeys(("solo_nodes", "nodes_outside_turns", "joined_nodes", "turn_nodes"), 0),
        {(graph, "_TEAM_STEP_SHARE"): -1},
    ),
    "no room for carries": ({}, {(layout, "_CARRY_BITS"): 0, (graph, "_TEAM_STEP_SHARE"): -1}),
}


@pytest.fixture(params=GATES)
def always_wide(request, monkeypatch):
    bounds, constants = GATES[request.param]
    for (module, name), value in constants.items():
        monkeypatch.setattr(module, name, value)
    with Context(Effort(bits_taken_in_turns=0, **bounds)).entered():
        yield


def random_text(seed):
    random = Random(seed)
    if seed % 4 == 0:
        return random_maze(random)
    return random_task(random, agents=random.randint(2, 3), variables=random.randint(2, 3))


def diagram(game, explicit, states):
    return game.manager.any_of(
        game.manager.all_of(game.blocks[name].equals(value) for name, value in explicit.states[state].items())
        for state in states
    )


def assert_same_steps(text):
    explicit = Explicit(text)
    game = encode(explicit.task)
    system, reachable = game.system, {state for state, _ in explicit.graph}
    assert system.turns and system.reachable == diagram(game, explicit, reachable)
    after = {
        state: {target for move in explicit.moves(state) for target, _ in explicit.outcomes(state, move)}
        for state in reachable
    }
    player = game.players[explicit.team[0]]
    for state in sorted(reachable)[:6]:
        here = diagram(game, explicit, [state])
        assert system.graph.after(here) == diagram(game, explicit, after[state])
        earlier = diagram(game, explicit, (other for other in reachable if state in after[other]))
        assert system.graph.before(here) & system.reachable == earlier
        for action in explicit.enabled(player.name, state):
            moves = (move for move in explicit.moves(state) if move[0] == action)
            targets = diagram(
                game, explicit, {t for move in moves for t, _ in explicit.outcomes(state, move)}
            )
            chosen = here & player.action.equals(action)
            assert system.after_steps(chosen) == targets
            assert system.restricted([chosen]).graph.after(here) == targets
            assert not meets(system.before_by(chosen, ~targets), here)


def assert_same_cycles(text):
    explicit = Explicit(text)
    task, game = explicit.task, encode(explicit.task)
    system, goal = watch(game.system, game.encoder, explicit.monitor)
    cycles = Cycles(system, system.reachable)
    for is_met, acceptance in ((True, goal.acceptance), (False, complement(goal.acceptance))):
        ends = can_reach_cycle(
            explicit.graph,
            lambda marks, is_met=is_met: explicit.is_fair(marks) and explicit.meets_goal(marks) == is_met,
            explicit.goal_marks,
        )
        hull = cycles.find(acceptance, goal.marks)
        assert bool(hull) == bool(ends)
        if hull:
            run = lasso(system, hull).run(game)
            assert interpret.evaluate(task.initial, run.steps[0].state)
            for step, later in zip(run.steps, (*run.steps[1:], run.cycle[0]), strict=True):
                assert interpret.is_allowed(task, step) and later.state in interpret.successors(task, step)
                assert all(
                    a in interpret.enabled_actions(task.agent[n], step.state) for n, a in step.actions.items()
                )
            assert all(
                any(interpret.evaluator(step)(f.condition) for step in run.cycle) for f in task.fairness
            )


@settings(max_examples=15)
@given(st.integers(0, 2**32).map(random_text))
def test_random_tasks_agree_with_the_interpreter(always_wide, text):
    assert_same_steps(text)
    assert_same_cycles(text)


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_turns_give_the_products_of_the_whole_conjuncts(always_wide, seed):
    random, game = Random(seed), encode(loads(random_text(seed)))
    manager, players = game.manager, list(game.players.values())

    def some(bits):
        return frozenset(bit for bit in sorted(bits) if random.random() < 0.5)

    def condition(bits):
        return manager.any_of(
            manager.assignment({bit: random.random() < 0.5 for bit in sorted(bits) if random.random() < 0.3})
            for _ in range(3)
        )

    assert game.system.reachable.satisfiable()  # Once known, it bounds the states of the systems below.
    system, blocks = game.system.with_blocks((player.name, 2, player.place) for player in players)
    system = system.restricted(
        block.at(1, next=True).equiv(condition(game.system.next | {*block.now})) for block in blocks
    ).restricted(condition(system.now | {*player.action.now}) for player in players)
    plain = evolve(system, turns=None, origin=None)
    assert system.reachable == plain.reachable
    assert not system.graph.leads(plain.reachable, ~plain.reachable)
    assert system.graph.leads(system.initial, ~system.initial) == (system.initial != plain.reachable)
    every = system.step_bits | system.next
    for quantified in (some(every), system.step_bits, system.outcome_bits, system.next | some(every)):
        operand = condition(random.choice([every, system.now, system.next]))
        assert system.steps.product(operand, quantified) == plain.steps.product(operand, quantified)
    edges = random.choice(system.state).unchanged & condition(system.now | system.next)
    graphs = system.graph.narrowed(edges), plain.graph.narrowed(edges)
    start, inside, hidden = condition(system.now), condition(system.now), some(system.now | system.next)
    assert len({each.edges.product(start, hidden) for each in graphs}) == 1
    for backward in (False, True):
        assert len({each.closure(start, inside, backward=backward) for each in graphs}) == 1


@pytest.mark.parametrize(
    ("stem", "sizes", "timing"),
    [
        (stem, sizes, timing)
        for (stem, sizes), timing in product(
            {"chores": "R=3 N=2", "couriers": "C=3 N=1", "shelves": "N=2 Q=1", "spread": "N=2"}.items(),
            ("", "timing lockstep\n"),
        )
    ],
)
def test_shared_work_agrees_with_the_interpreter(always_wide, stem, sizes, timing):
    lines = [
        line for line in (TASKS / f"{stem}.team").read_text().splitlines() if not line.startswith("const")
    ]
    text = timing + "\n".join([*(f"const {size}" for size in sizes.split()), *lines])
    assert_same_steps(text)
    assert_same_cycles(text)


@pytest.mark.parametrize(
    ("stem", "defines", "is_wide"),
    [
        ("chores", {"R": 10, "N": 30}, True),
        ("chores", {"R": 2, "N": 30}, False),
        ("chores", {"R": 10, "N": 3}, False),
        ("couriers", {"C": 3, "N": 12}, True),
        ("couriers", {"C": 4, "N": 12}, True),
        ("shelves", {"N": 6, "Q": 6}, True),
        ("spread", {"N": 10}, True),
        ("kitchen", {"N": 20}, False),
        ("vaults", {"N": 20}, False),
    ],
)
def test_width_ignores_unused_variables_and_idle_agents(stem, defines, is_wide):
    text = (TASKS / f"{stem}.team").read_text()
    task = loads(text, defines=defines)
    padded = loads(text + "props unused[1..25]\nagents bystander[1..9]\n", defines=defines)
    assert width.is_wide(task) == is_wide
    assert width.joint_bits(padded) == width.joint_bits(task)


def test_two_agents_with_many_shared_jobs_take_turns_but_keep_the_solver():
    game = encode(load(TASKS / "couriers.team", defines={"C": 2, "N": 12}))
    assert game.system.turns and not game.is_wide
    assert game.system.reachable.node_count() < 2_000


def test_ten_robots_do_at_most_ten_chores_in_a_step():
    system = encode(load(TASKS / "chores.team", defines={"R": 10, "N": 30})).system
    assert system.count(system.graph.after(system.initial)) == sum(comb(30, done) for done in range(11))


def test_variables_that_a_value_ties_lie_side_by_side():
    blocks = encode(load(TASKS / "couriers.team", defines={"C": 4, "N": 12})).blocks
    order = sorted(blocks, key=lambda name: blocks[name].now)
    assert all(abs(order.index(f"taken[{p}]") - order.index(f"delivered[{p}]")) == 1 for p in range(1, 13))
