import json as plain_json
import random

import pytest
from attrs import evolve
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.hand_machines import buttons, plate
from support.peer_loaders import compare_with_icarte, compare_with_neary
from support.sample_machines import VARIABLES, VIEWS, any_machines, trace, views
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.loading.machine_files import load_machines
from teamc.runtime import BOOLEAN, Edge, FormatError, Machine, State
from teamc.runtime.formats import icarte, json, neary

TASK, BUTTONS = buttons()
runs = st.lists(views, max_size=10)
ICARTE_TEXT = """0 # start
[2]
(0,0,'!y',ConstantRewardFunction(0))
(0,1,'y',ConstantRewardFunction(0))
(1,1,'!g',ConstantRewardFunction(0))
(1,2,"g",ConstantRewardFunction(1))
"""
NEARY_TEXT = "0\n(0, 1, 'yellow', 0) # é\n(1, 2, 'goal', 1)\n(2, 2, 'True', 0)"


def rewards(machine, observations):
    return [reward for _, reward in trace(machine, observations)]


@settings(max_examples=25)
@given(any_machines())
def test_json_round_trip(machine):
    assert json.loads(json.dumps({machine.name: machine})) == {machine.name: machine}


def test_the_order_of_keys_in_json_changes_nothing():
    conditions = {"#9": [{"red": True}], "#10": [{"#9": True}]}
    states = [State(edges=[Edge([{"#10": True}], 1)]), State(accepting=True)]
    text = json.dumps({"a1": evolve(BUTTONS["a1"], conditions=conditions, states=states)})
    machine = json.loads(plain_json.dumps(plain_json.loads(text), sort_keys=True))["a1"]
    assert (machine.sees, machine.step(0, {"red"})) == (("yellow", "red", "goal"), (1, 1))


def test_json_keeps_what_states_tell_and_the_tasks_names():
    _, machines = plate()
    assert json.loads(json.dumps(machines)) == machines
    assert json.loads(json.dumps(BUTTONS))["a1"].step(0, {"green"}) == (0, 0)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["format"], 3, "format 3, from a newer teamc"),
        (["machines", 0, "kind"], "finish", "expected one of safety"),
        (["machines", 0, "initial"], 9, "no state 9"),
        (["machines", 0, "states"], [], "at least one state"),
        (["machines", 0, "states", 0, "acepting"], True, r"states\[0\].*did you mean `accepting`"),
        (["machines", 0, "states", 0, "failed"], True, "neither accept nor be left"),
        (["machines", 0, "states", 0, "edges", 0, "guard"], [{"yelow": True}], "did you mean `yellow`"),
        (["machines", 0, "states", 0, "edges", 0, "guard"], [{"yellow": 1}], "1 is not in"),
        (["machines", 0, "states", 0, "edges", 0, "guard"], "yellow", "expected a list"),
        (["machines", 0, "states", 0, "edges", 0, "reward"], "1", "reward: expected a number"),
        (["machines", 0, "states", 0, "edges", 0, "reward"], float("nan"), "must be finite"),
        (["machines", 0, "variables", "red"], [[]], "expected a whole number"),
        (["machines", 0, "conditions"], {"#1": [{"#1": True}]}, "`#1` depends on itself"),
        (["machines", 1, "name"], "a1", "two machines for a1"),
    ],
)
def test_bad_json_names_the_place_and_cause(path, value, message):
    data = inner = plain_json.loads(json.dumps(BUTTONS))
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    with pytest.raises(FormatError, match=message):
        json.loads(plain_json.dumps(data))


@pytest.mark.parametrize("text", ["", "[]", "{", "[" * 100_000, '{"format": 1, "format": 1}'], ids=range(5))
def test_what_is_not_machine_json_is_refused(text):
    with pytest.raises(FormatError):
        json.loads(text)


@pytest.mark.parametrize("module", [icarte, neary])
@settings(max_examples=40)
@given(any_machines(("safety", "finishing")), runs)
def test_text_round_trip_pays_the_same(module, machine, observations):
    imported = module.parse(module.export(machine).text, variables=VARIABLES).machine
    assert imported.name == machine.name
    assert rewards(imported, observations) == rewards(machine, observations)


@settings(max_examples=40)
@given(any_machines(), runs)
def test_an_export_with_rewards_of_its_own_keeps_what_its_states_are(machine, observations):
    assume(any(edge.reward is not None for state in machine.states for edge in state.edges))
    imported = icarte.parse(icarte.export(machine).text, variables=VARIABLES).machine

    def story(each):
        steps = trace(each, observations)
        return each.kind, [(each.states[n].accepting, each.states[n].failed, paid) for n, paid in steps]

    assert story(imported) == story(machine)


@settings(max_examples=60)
@given(any_machines())
def test_icartes_loader_pays_the_same(machine):
    compare_with_icarte(machine, [random.Random(seed).choices(VIEWS, k=15) for seed in range(20)])


@settings(max_examples=60)
@given(any_machines(("safety", "finishing")))
def test_nearys_loader_pays_the_same(machine):
    compare_with_neary(machine, [random.Random(seed).choices(VIEWS, k=15) for seed in range(20)])


def test_exports_say_what_they_cannot_express():
    assert "failure does not end" in icarte.export(plate()[1]["holder"]).notes[0]
    with pytest.raises(FormatError, match="each lap"):
        neary.export(Machine("m", "ongoing", {}, [State()]))
    wide = dict.fromkeys(map("p{}".format, range(70)), BOOLEAN)
    with pytest.raises(FormatError, match="one character for each"):
        icarte.export(
            Machine("m", "safety", wide, [State(edges=[Edge([dict.fromkeys(wide, True)], 1)]), State()])
        )


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n\t# note\r\n")])
def test_hand_written_files_import(tmp_path, saved):
    (tmp_path / "a1.txt").write_bytes(saved(ICARTE_TEXT).encode())
    (tmp_path / "other.txt").write_bytes(saved(NEARY_TEXT).encode())
    places = [tmp_path / "a1.txt", f"a2={tmp_path / 'other.txt'}"]
    stored = load_machines(places, TASK, {"y": "yellow", "g": "goal"})
    assert (list(stored.machines), stored.warnings) == (["a1", "a2"], ())
    for machine in stored.machines.values():
        assert (machine.kind, machine.states[0].action) == ("finishing", "")
        assert rewards(machine, [{"goal"}, {"yellow"}, set(), {"goal"}, {"goal"}]) == [0, 0, 0, 1, 0]


def test_icartes_traps_are_imported_as_the_library_runs_them():
    imported = icarte.parse(ICARTE_TEXT.replace("'!g'", "'!g&!n'"))
    assert "meets no guard ends the episode and is paid 1" in imported.notes[0]
    assert rewards(imported.machine, [{"y"}, {"n"}]) == [0, 1]
    falls_off = icarte.parse(ICARTE_TEXT.replace("'!y'", "'!y&!n'")).machine
    assert falls_off.states[falls_off.step(0, {"n"})[0]].failed


def test_a_paid_cycle_imports_as_an_ongoing_task():
    text = "0\n[]\n(0,1,'a',ConstantRewardFunction(1))\n(0,0,'True',ConstantRewardFunction(0))\n"
    text += "(1,0,'!a',ConstantRewardFunction(0))\n(1,1,'a',ConstantRewardFunction(0))"
    machine = icarte.parse(text).machine
    assert (machine.kind, rewards(machine, [{"a"}, {"a"}, set(), {"a"}])) == ("ongoing", [1, 0, 0, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\n[1]\n(0,1,'red',print('ran'))", "3:1: expected ConstantRewardFunction"),
        ("0\n[1]\n(0,1,'red & goal',ConstantRewardFunction(1))", "3:1: .*spaces"),
        ("(0, ['i'])\n(0, 1, 'red', 1)", "1:1: this is a template"),
        ("0\n(0, 1, 'red', 1)\n(0, 2, 'red', 0)", "3:1: state 0 already has an edge"),
        ("0\n(0, 1, 'by', 1)", "--map by=CONDITION"),
        ("0\n(0, 1, 'red == 3', 1)", "must compare `red`"),
        ("0\n(0, 1, 'red', -1e999)", "2:1: the number is too large"),
        ("0\n(0, 1, ('red', 2), 1)", "2:1: expected a label"),
        ("0\n(0, 1, 'red'", "2:1: .*never closed"),
        pytest.param(f"0\n(0x{'f' * 5000}, 1, 'red', -1)", "2:1: the number is too large", id="huge state"),
        pytest.param(f"0\n(0, 1, 'red{' ' * 100_000}x!', 1)", "2:1: ", id="many spaces"),
        ("import os", "1:1: expected a state"),
        ("# nothing", "starting state"),
    ],
)
def test_bad_text_is_refused_and_never_run(tmp_path, capsys, text, message):
    (tmp_path / "a1.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        load_machines([tmp_path / "a1.txt"], TASK)
    assert not capsys.readouterr().out


def test_json_holds_the_largest_numbers_of_a_task_but_no_endless_range():
    machines = {"a": Machine("a", "safety", {"x": range(2**62 - 4, 2**62 + 1)}, [State(accepting=True)])}
    text = json.dumps(machines)
    assert json.loads(text) == machines
    with pytest.raises(FormatError, match="the range is too wide"):
        json.loads(text.replace(str(2**62 - 4), str(-(2**62))))
