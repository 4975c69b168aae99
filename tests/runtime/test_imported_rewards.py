"""Machine files as other projects write them: each pays exactly what its own loader would."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.sample_machines import trace
from teamc.compiler.loading.machine_files import load_machines
from teamc.runtime import BOOLEAN, Team
from teamc.runtime.formats import icarte, json, neary


def icarte_text(terminal, edges):
    lines = [f"({a},{b},'{guard}',ConstantRewardFunction({paid}))" for a, b, guard, paid in edges]
    return "\n".join(["0 # start", *([] if terminal is None else [str(terminal)]), *lines])


def neary_text(edges, *more):
    return "\n".join(["0 # start", *map(str, edges), *more])


def rewards(machine, labels):
    return [paid for _, paid in trace(machine, labels)]


KEY_AND_DOOR = [(0, 1, "key", 0), (1, 2, "door", 1)]
CASES = {
    "paid loop": (
        icarte_text([], [(0, 0, "!h", 0), (0, 1, "h", 1), (1, 1, "h", 1), (1, 0, "!h", 0)]),
        "h,h,h,h",
        [1, 1, 1, 1],
    ),
    "paid cycle": (
        icarte_text([], [(0, 0, "!N", 0), (0, 1, "N", 1), (1, 1, "!S", 0), (1, 0, "S", 1)]),
        "N,S,N,S",
        [1, 1, 1, 1],
    ),
    "every edge": (
        icarte_text([2], [(0, 0, "!K", 1), (0, 1, "K", 1), (1, 1, "!L", 1), (1, 2, "L", 1)]),
        ",K,,L,",
        [1, 1, 1, 1, 0],
    ),
    "no terminal states": (
        icarte_text(
            None, [(0, 0, "!k", 0), (0, 1, "k", 0), (1, 1, "!d", 0), (1, 2, "d", 1), (2, 2, "True", 0)]
        ),
        "d,k,,d,d",
        [0, 0, 0, 1, 0],
    ),
    "a step back": (
        neary_text([(0, 1, "lift", 0), (1, 2, "place", 1), (1, 0, "drop", -1)]),
        "lift,drop,place,lift,place",
        [0, -1, 0, 0, 1],
    ),
    "tuple": (
        neary_text([(0, 1, ("left1", "right2"), 0), (1, 2, "home1", 1)]),
        "left1,home1,right2,home1,left1 right2,home1",
        [0, 0, 0, 0, 0, 1],
    ),
    "empty last line": (neary_text(KEY_AND_DOOR, "[]"), "door,key,door", [0, 0, 1]),
    "further events": (neary_text(KEY_AND_DOOR, "['bell'] # no edge"), "door,key,bell,door", [0, 0, 0, 1]),
}


@pytest.mark.parametrize(("text", "labels", "paid"), CASES.values(), ids=CASES)
def test_a_file_pays_as_it_is_written_and_so_does_its_json(tmp_path, text, labels, paid):
    (tmp_path / "robot.txt").write_text(text)
    machine = json.loads(json.dumps(load_machines([tmp_path / "robot.txt"]).machines))["robot"]
    assert rewards(machine, [set(label.split()) for label in labels.split(",")]) == paid


def test_an_episode_lasts_until_the_last_of_several_payments():
    stages = [(0, 1, "a", 0.5), (1, 2, "b", -0.25), (2, 3, "c", 2), (2, 4, "a", 0)]
    team = Team({"m": neary.parse(neary_text(stages)).machine})
    for last, ending in [("c", ({"m": 2}, "succeeded")), ("a", ({"m": 0}, "failed"))]:
        team.reset(set())
        steps = [team.step({event}) for event in ("a", "b", last)]
        assert steps == [({"m": 0.5}, "running"), ({"m": -0.25}, "running"), ending]


VARIABLES = dict.fromkeys("abc", BOOLEAN)
states, amounts = st.integers(0, 3), st.sampled_from([0, 0, 1, -1, 2, 0.5, -0.25])
runs = st.lists(st.lists(st.sets(st.sampled_from("abc")), min_size=4, max_size=8), min_size=3, max_size=3)
guards = st.sampled_from(["a", "!a", "b", "a&b", "!a&!b", "a|c", "b&!c|!b&c", "True", "False"])


def read_as_icarte(terminal, edges, labels):
    def holds(guard, label):
        def is_true(word):
            return (word.lstrip("!") in {*label, "True"}) != word.startswith("!")

        return any(all(map(is_true, term.split("&"))) for term in guard.split("|"))

    table, state = {}, 0
    for source, target, guard, paid in edges:
        if source not in terminal:
            table.setdefault(source, {})[-1 if target in terminal else target] = guard, paid
    for label in labels:
        row = table.get(state, {})
        state = next((target for target, (guard, _) in row.items() if holds(guard, label)), -1)
        yield row[state][1] if state in row else 0


@settings(max_examples=150)
@given(
    st.none() | st.lists(st.integers(1, 3), max_size=2),
    st.lists(st.tuples(states, states, guards, amounts), min_size=3, max_size=10),
    runs,
)
def test_a_random_file_of_icartes_pays_what_a_plain_reading_does(terminal, edges, runs):
    machine = icarte.parse(icarte_text(terminal, edges), variables=VARIABLES).machine
    again = icarte.parse(icarte.export(machine).text, variables=VARIABLES).machine
    assert json.loads(json.dumps({"agent": machine})) == {"agent": machine}
    for labels in runs:
        expected = list(read_as_icarte(terminal or (), edges, labels))
        assert rewards(machine, labels) == rewards(again, labels) == expected


def read_as_neary(edges, labels):
    has_tuples = any(isinstance(event, tuple) for _, _, event, _ in edges)
    alphabet = {name for _, _, event, _ in edges for name in event}
    paid, state = {(source, target): amount for source, target, _, amount in edges}, 0
    for label in (each & alphabet for each in labels):
        taken = (
            target
            for source, target, event, _ in edges
            if source == state and (set(event) == label if has_tuples else event in label)
        )
        before, state = state, next(taken, state)
        yield paid.get((before, state), 0) if label or has_tuples else 0


@settings(max_examples=150)
@given(
    st.sampled_from(["abc", ["a", "b", ("a", "b"), ("b", "c")]]).flatmap(
        lambda events: st.lists(
            st.tuples(states, states, st.sampled_from(events), amounts),
            min_size=3,
            max_size=8,
            unique_by=lambda edge: (edge[0], edge[2]),
        )
    ),
    runs,
)
def test_a_random_file_of_nearys_pays_what_a_plain_reading_does(edges, runs):
    machine = neary.parse(neary_text(edges), variables=VARIABLES).machine
    for labels in runs:
        assert rewards(machine, labels) == list(read_as_neary(edges, labels))
