import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.peer_models import SNAPSHOTS, after, assert_snapshot, initial_states, next_states, reachable
from support.places import SHARED, needs_shared
from teamc.compiler.base.diagnostics import InputError, Source
from teamc.compiler.loading import loads
from teamc.compiler.logic.expr import FALSE, TRUE, Op, Var, all_of, any_of, apply, negate
from teamc.compiler.model.interpret import enabled_actions
from teamc.compiler.model.ir import WAIT, Question
from teamc.compiler.model.srml import lower_srml

P, Q, R = Var("p"), Var("q"), Var("r")


def load(text):
    return lower_srml(Source("model.rml", text))


def game(update=":: true ~> p' := p;", goal="p", rest=""):
    return load(f"""
        module a controls p, q
        init :: true ~> p' := true; :: true ~> q' := true;
        update {update}
        goal :: {goal};
        module b controls r
        init :: true ~> r' := false;
        update :: p ~> r' := p;
        goal :: G r;
        {rest}""")


def arena(commands, update=":: true ~> u' := true; :: true ~> u' := false;", goal="F p"):
    return load(f"""
        module a controls u
        init :: true ~> u' := true;
        update {update}
        goal :: {goal};
        module environment controls p, q, r
        init :: true ~> q' := true;
        update {commands}""")


def state(true, names=("started", "p", "q", "r")):
    return {name: name in true or name == "started" for name in names}


def place(true):
    return state(true, "pqr")


def test_the_first_move_is_a_step_ahead_of_position_zero():
    task = game()
    (start,) = initial_states(task)
    assert enabled_actions(task.agent["a"], start) == ["init_1", "init_2"]
    assert next_states(task, start) == [state("p"), state("q")]
    assert task.agent["a"].wants == apply(Op.NEXT, P)
    assert all(agent.view == tuple(task.variable) for agent in task.agents)


def test_assignments_land_together_and_omitted_variables_become_false():
    task = game(":: p ~> q' := p;")
    assert next_states(task, state("p")) == [state("qr")]
    assert len(reachable(task)) == 4


def test_a_player_waits_only_when_no_command_is_enabled():
    task = game(":: p ~> q' := p;")
    assert enabled_actions(task.agent["a"], state("p")) == ["update_1"]
    assert enabled_actions(task.agent["a"], state("qr")) == [WAIT]
    assert next_states(task, state("qr")) == [state("qr")]


def test_the_extra_variable_avoids_the_names_of_the_model():
    rest = """module c controls started
        init :: true ~> started' := false; update :: p ~> started' := p; goal :: p;"""
    assert list(game(rest=rest).variable) == ["started_", "p", "q", "r", "started"]


def test_queries():
    assert [query.name for query in game().queries] == ["nonempty"]
    wrapped = apply(Op.NEXT, Q)
    assert [(q.name, q.question, q.formula, q.is_goal) for q in game(rest="property :: q;").queries] == [
        ("nonempty", Question.EQUILIBRIUM, TRUE, True),
        ("e_nash", Question.EQUILIBRIUM, wrapped, True),
        ("a_nash", Question.EVERY_EQUILIBRIUM, wrapped, False),
    ]


@pytest.mark.parametrize(
    ("goal", "expected", "warns"),
    [
        ("p or q and r", all_of([any_of([P, Q]), R]), True),
        ("p and q or r", any_of([all_of([P, Q]), R]), False),
        ("p -> q and r", all_of([apply(Op.IMPLIES, P, Q), R]), True),
        ("p -> (q and r)", apply(Op.IMPLIES, P, all_of([Q, R])), False),
        ("p -> q -> r", apply(Op.IMPLIES, apply(Op.IMPLIES, P, Q), R), True),
        ("p U q U r", apply(Op.UNTIL, apply(Op.UNTIL, P, Q), R), True),
        ("r and !p U G q", all_of([R, apply(Op.UNTIL, negate(P), apply(Op.ALWAYS, Q))]), False),
    ],
)
def test_grouping_in_goals(goal, expected, warns):
    task = game(goal=goal)
    assert task.agent["a"].wants == apply(Op.NEXT, expected)
    assert [warning.code for warning in task.warnings] == ["precedence"] * warns


def test_implication_is_looser_in_guards_than_in_goals():
    task = game(":: p -> q and r ~> p' := true;")
    assert enabled_actions(task.agent["a"], state("")) == ["update_1"]
    assert not task.warnings


def test_with_an_environment_the_state_is_its_variables():
    task = arena(":: u ~> p' := true;")
    assert initial_states(task) == [place("q")]
    assert task.agent["a"].wants == apply(Op.EVENTUALLY, P)
    assert after(task, place("q"), a="update_1") == [place("p")]
    assert after(task, place("q"), a="update_2") == [place("q")]


def test_only_the_guards_of_the_environment_read_actions():
    task = arena(":: u ~> p' := u, r' := q;", update=":: !u ~> u' := q;", goal="u")
    assert next_states(task, place("q")) == [place("r")]
    assert next_states(task, place("p")) == [place("p")]
    assert task.agent["a"].wants == FALSE


def test_a_player_without_a_command_plays_all_false():
    task = arena(":: !u ~> r' := true;", update=":: p ~> u' := true;")
    assert next_states(task, place("q")) == [place("r")]


@given(st.lists(st.tuples(st.sampled_from("pqru"), st.sampled_from("pqr")), min_size=1, max_size=12))
def test_the_environment_takes_its_first_enabled_command(commands):
    task = arena("".join(f":: {guard} ~> {target}' := true;" for guard, target in commands))
    for true in ("", "p", "q", "r", "pr", "pqr"):
        for action, chosen in (("update_1", "u"), ("update_2", "")):
            first = next((target for guard, target in commands if guard in true + chosen), true)
            assert after(task, place(true), a=action) == [place(first)]


def test_a_long_chain_does_not_recurse():
    assert game(goal=" or ".join(["p", "q"] * 5000)).agent["a"].wants == apply(Op.NEXT, any_of([P, Q]))


@pytest.mark.parametrize("goal", ["X " * 5000 + "p", " -> ".join("p" * 5000)], ids=["prefixes", "chain"])
def test_nesting_is_limited(goal):
    with pytest.raises(InputError, match="nested more than 100"):
        game(goal=goal)


@pytest.mark.parametrize("path", sorted(SNAPSHOTS.glob("srml/*.rml")), ids=lambda path: path.stem)
def test_diagnostics(path):
    assert_snapshot(lower_srml, path)


@needs_shared
def test_published_models_are_read_or_rejected_as_expected():
    folder = SHARED / "peers" / "srml"
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        text = (folder / row["file"]).read_text(encoding="utf-8")
        if row["verdict"] == "rejected":
            with pytest.raises(InputError):
                load(text)
        else:
            assert row["name"] in [query.name for query in load(text).queries]


LAMP = """module lamp controls lit, warm
  init :: true ~> lit' := false;
  update :: !lit ~> lit' := true;
  goal :: G F lit;
property :: F lit;
"""


@pytest.mark.parametrize("ending", ["", ";;"])
def test_a_command_may_end_in_any_number_of_semicolons(ending):
    loose = LAMP.replace("true;", f"true{ending}").replace("false;", f"false{ending}")
    assert loads(loose, format="srml") == loads(LAMP, format="srml")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (LAMP.replace("!lit ~>", "warm, !lit ~>"), "a comma in"),
        (LAMP + "property :: G lit;", "first property"),
    ],
    ids=["list", "property"],
)
def test_what_eve_ignores_is_ignored_with_a_warning(text, warning):
    task = loads(text, format="srml")
    assert task == loads(LAMP, format="srml")
    assert [warning in found.message for found in task.warnings] == [True]
