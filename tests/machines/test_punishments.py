from collections import Counter
from functools import cache

import pytest
from attrs import evolve
from hypothesis import given, settings
from oracle.equilibria import fewest_losers, has_good_cycle
from support.compiling import LEAST, working_at
from support.ltl_samples import randoms
from support.places import ROOT, SHARED, needs_shared
from support.random_tables import move_of, random_table
from teamc.compiler import build, load, loads, verify
from teamc.runtime.machine import Edge, State


class Play:
    """A table with its machines, stepped by the runtime. Players in `free` may choose any action."""

    def __init__(self, table, machines, free):
        self.table, self.free = table, free
        self.machines = [machines[f"p{i}"] for i in table.players]
        self.goals = [*table.wants, table.formula]
        self.successors = cache(self.successors)
        self.start = self.enter(0, [m.initial for m in self.machines], (0,) * len(self.goals))

    def view(self, state):
        return {
            name: state if name == "s" else bool(state >> int(name[1]) & 1) for name in self.machines[0].sees
        }

    def enter(self, state, machine_states, ats):
        view = self.view(state)
        return (
            state,
            tuple(m.step(at, view)[0] for m, at in zip(self.machines, machine_states, strict=True)),
            ats,
        )

    def states(self, node):
        return [machine.states[at] for machine, at in zip(self.machines, node[1], strict=True)]

    def successors(self, node):
        state, machine_states, ats = node
        offers = [m.offers(at, self.view(state)) for m, at in zip(self.machines, machine_states, strict=True)]
        asked = [{move_of({i: action})[0] for action in actions} for i, actions in enumerate(offers)]
        bound = [i for i in self.table.players if i not in self.free]
        assert all(
            not self.states(node)[i].failed and asked[i] <= set(self.table.enabled[state][i]) for i in bound
        )
        ats = tuple(goal.read(at, state)[0] for goal, at in zip(self.goals, ats, strict=True))
        moves = (move for move in self.table.moves(state) if all(move[i] in asked[i] for i in bound))
        return {self.enter(self.table.after[state, move], machine_states, ats) for move in moves}

    def can(self, win=(), miss=(), paid=(), unpaid=()):
        """Whether some run meets and misses these goals, and pays these players for ever or not."""

        def priorities(node):
            read = [goal.read(at, node[0])[1] for goal, at in zip(self.goals, node[2], strict=True)]
            accepts = [state.accepting for state in self.states(node)]
            return (
                *(read[i] for i in win),
                *(read[i] + 1 for i in miss),
                *(0 if accepts[i] else 1 for i in paid),
                *(1 if accepts[i] else 2 for i in unpaid),
            )

        return has_good_cycle(self.start, self.successors, priorities)


def assert_guarantees(table, result):
    players, losers = table.players, [int(name[1:]) for name in result.losers]
    winners = [i for i in players if i not in losers]
    promised = [*winners, len(players)]
    assert Play(table, result.machines, ()).can(win=promised, miss=losers, paid=players)
    free = Play(table, result.machines, players)
    assert not any(free.can(miss=[goal], paid=players) for goal in promised)
    for loser in losers:
        alone = Play(table, result.machines, [loser])
        assert not alone.can(win=[loser])
        assert not any(alone.can(unpaid=[winner]) for winner in winners)


def hides_the_deviator(table, losers):
    return any(
        table.deviations(state, move, i) & table.deviations(state, move, j) - {table.after[state, move]}
        for state, move in table.after
        for i in losers
        for j in losers
        if i < j
    )


def build_and_replay(table):
    expected = fewest_losers(table, table.formula)
    if expected == [()]:
        return "all win"
    (result,) = build(loads(str(table))).results
    if not expected:
        assert result.verdict == "fails"
    elif result.verdict == "holds":
        assert_guarantees(table, result)
        with working_at(LEAST):
            assert verify(loads(str(table)), result.machines).results[0].certified == result.certified
    else:
        assert result.verdict == "unknown" and hides_the_deviator(table, max(expected)), (
            f"{result.reason}\n{table}"
        )
    return str(result.verdict)


def test_machines_of_random_games_keep_their_guarantees():
    seen = Counter()

    @settings(max_examples=40)
    @given(randoms)
    def compare(random):
        seen[build_and_replay(random_table(random))] += 1

    compare()
    assert seen["holds"] >= 15


VAULT = """
timing lockstep
const N = 1
agents thief[1..N], guard
props door, inside, locked, loot
action pick by thief { pre !door  post door }
action step_in by thief { pre door & !inside  post inside }
action grab by thief { pre inside & !locked  post loot }
action lock by guard { pre door & !locked  post locked }
action rest by guard { pre false }
thief, guard sees everything
thief wants F loot
guard wants G !loot
goal: equilibrium G !door
"""


def replay(machine, *views):
    """What the machine asks for after each view, and its reward there."""
    state, found = machine.initial, []
    for view in views:
        state, reward = machine.step(state, set(view.split()))
        found.append(("failed" if machine.states[state].failed else machine.states[state].action, reward))
    return found


def test_the_guard_locks_once_the_door_is_picked_and_is_paid():
    report = build(loads(VAULT))
    views = ("", "door", "door", "door locked", "door locked inside")
    assert replay(report.machines["guard"], *views) == [
        ("wait", 0),
        ("lock", 0),
        ("lock", 0),
        ("wait", 1),
        ("wait", 0),
    ]
    assert replay(report.machines["guard"], "", "door", "door inside")[-1] == ("failed", 0)
    assert replay(report.machines["thief[1]"], "", "door") == [("wait", 0), ("failed", -1)]
    assert len(report.results[0].certified) == 7
    assert verify(loads(VAULT), report.machines).results[0].losers == ("thief[1]",)


LOCKING = State("lock", edges=[Edge([{"locked": True}], 2)])
WATCHING = State(accepting=True, edges=[Edge([{"door": True, "locked": False}], 1)])
DONE = State(accepting=True)


@pytest.mark.parametrize(
    ("name", "states", "cause"),
    [
        ("guard", [WATCHING, LOCKING, DONE], ""),
        ("guard", [DONE], "thief[1] can win by deviating alone"),
        ("guard", [WATCHING, evolve(LOCKING, action="wait"), DONE], "thief[1] can win by deviating alone"),
        ("guard", [WATCHING, State(failed=True)], "guard fails after thief[1] deviates"),
        ("guard", [WATCHING, evolve(LOCKING, action="rest"), DONE], "not enabled after thief[1] deviates"),
        ("guard", [WATCHING, LOCKING, State()], "guard may never be paid again after thief[1] deviates"),
        ("thief[1]", [DONE], "guarantee 3"),
        ("thief[1]", [State()], "guarantee 2"),
    ],
)
def test_the_certifier_judges_machines_written_by_hand(name, states, cause):
    task = loads(VAULT)
    machines = dict(build(task).machines)
    machines[name] = evolve(machines[name], states=states)
    (result,) = verify(task, machines).results
    assert result.verdict == ("fails" if cause else "holds")
    assert cause in result.reason
    assert bool(result.run) == bool(cause)


def test_on_the_run_itself_a_machine_is_still_paid_only_once():
    task = loads(VAULT)
    machines = dict(build(task).machines)
    slow_to_accept = [State(edges=[Edge([{}], 1)]), State(accepting=True, edges=[Edge([{"door": True}], 2)])]
    machines["thief[1]"] = evolve(
        machines["thief[1]"], states=[*slow_to_accept, State(failed=True)], clocked=True
    )
    assert "guarantee 4" in verify(task, machines).results[0].reason


def test_one_punishment_serves_for_losers_that_cannot_be_told_apart():
    machines = build(loads(VAULT, defines={"N": 2})).machines
    assert replay(machines["guard"], "", "door", "door locked") == [("wait", 0), ("lock", 0), ("wait", 1)]
    assert replay(machines["thief[2]"], "", "door", "door locked") == [("wait", 0)] * 3


def test_each_of_many_losers_has_its_own_punishment():
    report = build(load(ROOT / "benchmarks" / "tasks" / "vaults.team"))
    assert report.results[0].losers == ("thief[2]", "thief[3]", "thief[4]")
    for i in (2, 3, 4):
        views = ("", "paid[1]", f"paid[1] door[{i}]", f"paid[1] door[{i}] locked[{i}]")
        # The guard gives its pay back while there is a vault to lock, so its return stays 1.
        expected = [("pay[1]", 0), ("wait", 1), (f"lock[{i}]", -1), ("wait", 1)]
        assert replay(report.machines["guard"], *views) == expected


@needs_shared
@pytest.mark.parametrize(
    ("file", "goal", "verdict", "reason"),
    [
        ("cases/deterrent.team", "quiet", "holds", ""),
        ("cases/deterrent.team", "robbed", "fails", "no equilibrium's run"),
        ("cases/pennies.team", "goal", "fails", "there is no equilibrium"),
        ("peers/srml/bisim_ne2.rml", "nonempty", "holds", ""),
        ("peers/srml/bisim_none2.rml", "nonempty", "unknown", "hide which loser deviated"),
        ("peers/srml/own_one_loser.rml", "nonempty", "holds", ""),
        ("peers/srml/own_lost_witness.rml", "e_nash", "holds", ""),
    ],
)
def test_reference_builds(file, goal, verdict, reason):
    (result,) = build(SHARED / file, goal=goal).results
    assert result.verdict == verdict
    assert reason in result.reason
    assert ("stable" in result.certified) == (verdict == "holds")
