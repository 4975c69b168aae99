import csv
from collections import Counter
from random import Random

import pytest
from oracle.equilibria import fewest_losers, punishable
from oracle.runs import is_possible, meets
from support.compiling import LEAST, working_at
from support.places import ROOT, SHARED, needs_shared
from support.random_tables import ANYTHING, move_of, number_of, random_table, swapped
from teamc.compiler.loading import load, loads
from teamc.compiler.model.ir import Question
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline.pipeline import decide, open_game
from teamc.compiler.solve.equilibria import deviation


def query_of(task, name):
    return next(query for query in task.queries if query.name == name)


def answer(task, name="goal"):
    return decide(open_game(task, Options()), query_of(task, name), Options())


def assert_witness(task, query, result):
    """The run is one of the task's, and exactly the winners win on it."""
    assert result.run.cycle and is_possible(task, result.run)
    assert meets(query.formula, result.run) == (query.question is Question.EQUILIBRIUM)
    assert result.winners == tuple(name for name in query.team if meets(task.agent[name].wants, result.run))
    assert sorted(result.winners + result.losers) == sorted(query.team)


def escapes(table, run, player):
    """The steps and actions after which the player cannot be punished, over two rounds of the cycle."""
    at = 0
    for number, step in enumerate((*run.prefix, *run.cycle, *run.cycle)):
        state, move = number_of(step.state), move_of(step.actions)
        at, _ = table.wants[player].read(at, state)
        for action in table.enabled[state][player]:
            if (table.after[state, swapped(move, player, action)], at) not in punishable(table, player):
                yield number, f"p{player}_{action}" if action else "wait"


def compare_with_explicit(table):
    task = loads(str(table))
    game = open_game(task, Options())
    for query, formula in zip(task.queries, (table.formula, ~table.formula), strict=True):
        expected = fewest_losers(table, formula)
        result = decide(game, query, Options())
        assert result.verdict == ("holds" if bool(expected) == (query.name == "some") else "fails"), str(
            table
        )
        if expected:
            assert_witness(task, query, result)
            losers = tuple(int(name[1:]) for name in result.losers)
            assert losers == max(expected), str(table)
            assert not any(any(escapes(table, result.run, player)) for player in losers)
        elif query.name == "some" and (found := deviation(game, query)):
            wants = task.agent[found.agent].wants
            assert meets(query.formula, found.run) and not meets(wants, found.run)
            assert (found.step, found.action) in escapes(table, found.run, int(found.agent[1:]))
            assert (*found.run.prefix, *found.run.cycle)[found.step].actions[found.agent] != found.action


def test_random_games_agree_with_the_explicit_algorithm():
    seen = Counter()
    for seed in range(80):
        table = random_table(Random(seed))
        compare_with_explicit(table)
        if seed % 4 == 0:
            with working_at(LEAST):
                compare_with_explicit(table)
        losers = fewest_losers(table, ANYTHING)
        seen.update(games=1, conflicts=losers != [()], unstable=not losers, three=len(table.wants) == 3)
    assert seen["conflicts"] >= seen["games"] / 2
    assert seen["unstable"] >= 3
    assert 0 < seen["three"] < seen["games"]


def expected_rows():
    for folder in (SHARED / "cases", SHARED / "peers" / "srml"):
        with open(folder / "expected.tsv", encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                path = folder / row["file"]
                if row["verdict"] != "rejected" and (
                    path.suffix == ".rml" or "wants" in path.read_text("utf-8")
                ):
                    yield pytest.param(path, row["name"], row["verdict"], id=f"{path.stem}-{row['name']}")


@needs_shared
@pytest.mark.parametrize(("path", "name", "verdict"), list(expected_rows()) if SHARED.is_dir() else [])
def test_reference_models(path, name, verdict):
    task = load(path)
    query, result = query_of(task, name), answer(task, name)
    assert result.verdict == verdict
    if (verdict == "holds") == (query.question is Question.EQUILIBRIUM):
        assert_witness(task, query, result)


@pytest.mark.parametrize("name", ["coop", "gossip", "ring"])
@pytest.mark.parametrize("size", [2, 3, 5])
def test_everyone_wins_in_the_standard_tasks(name, size):
    task = load(ROOT / "stdlib" / "tasks" / f"{name}.team", defines={"N": size})
    result = answer(task)
    assert (result.verdict, len(result.winners)) == ("holds", size)
    assert_witness(task, task.queries[0], result)


RIVALS = """
timing lockstep
agents a, b
props p, q
action set_p by a { post p }
action set_q by b { post q }
a sees everything
b sees everything
a wants F p
b wants G !p
goal: equilibrium true
check: every equilibrium F p
"""


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        (RIVALS.replace("lockstep", "async"), "the timing is not `lockstep`"),
        (RIVALS + "memory none", "the agents have `memory none`"),
        (RIVALS.replace("b sees everything", ""), "`b` does not see `p`"),
        (RIVALS + "var r: bool = unknown\nrule { when r  post q }", "there is more than one starting state"),
        (RIVALS + "action rain by environment { pre p  post q }", "the environment has a choice"),
        (RIVALS + "exclusive set_p, set_q", "an `exclusive` can be contested"),
        (RIVALS + "rule { when p  post !q }", "writes to `q` can clash"),
    ],
)
def test_an_unknown_verdict_names_the_condition(text, condition):
    for name in ("goal", "check"):
        result = answer(loads(text), name)
        assert result.verdict == "unknown"
        assert result.reason.endswith(condition)


@pytest.mark.parametrize(
    "extra",
    [
        "",
        "props never  action rain by environment { pre never  post q }",
        "action rain by environment { pre p  post q }  environment must act",
        "props never  action late by b { pre never }  exclusive set_p, late",
        "props never  rule { when never  post !q }",
        "rule { when p  post q }",
    ],
)
def test_choices_that_cannot_arise_leave_the_answer_exact(extra):
    task = loads(RIVALS + extra)
    assert (answer(task).winners, answer(task).losers) == (("a",), ("b",))
    assert answer(task, "check").verdict == "holds"


def test_an_agent_with_an_impossible_goal_loses_and_one_without_a_goal_wins():
    result = answer(loads(RIVALS.replace("a wants F p", "").replace("G !p", "G q & F !q")))
    assert (result.verdict, result.winners, result.losers) == ("holds", ("a",), ("b",))


def test_a_lone_agent_loses_only_if_it_cannot_win():
    text = "timing lockstep  agents a  props p  action set by a { post p }  goal: equilibrium G !p  a wants "
    assert answer(loads(text + "F p")).verdict == "fails"
    assert answer(loads(text + "p")).losers == ("a",)


def test_a_failed_goal_has_a_deviation_unless_no_run_satisfies_it():
    task = loads(RIVALS + "goal calm: equilibrium G !p  goal absurd: equilibrium F (p & X !p)")
    game = open_game(task, Options())
    found = deviation(game, query_of(task, "calm"))
    assert (found.agent, found.step, found.action, found.losers) == ("a", 0, "set_p", ("a",))
    assert deviation(game, query_of(task, "absurd")) is None
