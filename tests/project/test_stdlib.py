"""The standard patterns on example runs, the standard tasks, and `teamc example`."""

from argparse import Namespace

import pytest
from support.places import SHARED, needs_shared
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.cli import example
from teamc.compiler.loading import load, loads
from teamc.compiler.logic.ltl.lasso import holds_on
from teamc.compiler.logic.printing import show
from teamc.compiler.model.interpret import evaluate

TASKS = ["buttons", "coop", "gossip", "office", "rendezvous", "ring"]

# A run lists the true propositions of each step. What follows the bar repeats for ever.
PATTERNS = {
    "visit(a)": (["- a | -", "a | -"], ["b | -"]),
    "visit_in_order(a, b)": (["a - b | -", "b a b | -", "ab | -"], ["b a | -", "| a"]),
    "visit_in_order(a, visit_in_order(b, c))": (["a b c | -", "| c b a"], ["a c b | -"]),
    "patrol(a)": (["| - a"], ["a a | -"]),
    "avoid(a)": (["| b -"], ["- a | -"]),
    "respond(a, b)": (["| -", "a a b | -", "ab | -", "| a - b"], ["a b a | -"]),
    "precede(a, b)": (["a b | -", "a - b | b", "| -", "| a"], ["b a | -", "ab | -"]),
    "mutual_exclusion(a, b)": (["| a b -"], ["a ab | -"]),
    "deliver_without(a, b)": (["- a b | -"], ["b a | -", "ab | -", "| -"]),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_pattern(pattern):
    (query,) = loads(f"use patterns props a, b, c goal: {pattern}").queries

    def holds(run):
        prefix, cycle = ([{p: p in step for p in "abc"} for step in part.split()] for part in run.split("|"))
        return holds_on(query.formula, prefix, cycle, evaluate)

    good, bad = PATTERNS[pattern]
    assert [run for run in good + bad if holds(run)] == good


def test_own_names_come_before_the_patterns():
    task = loads("""
        use patterns  agents guard  props place, visit
        action patrol by guard { post place }
        def avoid(x) = F G !x
        goal: patrol(place) & visit(visit) & avoid(place)
    """)
    assert show(task.queries[0].formula) == "G F place & F visit & F G !place"


@pytest.mark.parametrize("name", TASKS)
def test_each_task_has_the_header_and_one_goal(name):
    path = example.TASKS / f"{name}.team"
    header = path.read_text(encoding="utf-8").splitlines()[2:6]
    assert [line.split()[1] for line in header] == ["Agents:", "Goal:", "Shows:", "Try:"]
    assert [query.is_goal for query in load(path).queries] == [True]


@pytest.mark.parametrize("size", [2, 3, 7])
def test_coop_has_any_number_of_agents(size):
    assert len(load(example.TASKS / "coop.team", defines={"N": size}).agents) == size


@needs_shared
@pytest.mark.parametrize("name", ["buttons", "gossip", "office", "ring"])
def test_tasks_match_the_reference(name):
    assert load(example.TASKS / f"{name}.team") == load(SHARED / "cases" / f"{name}.team")


def test_example_lists_the_tasks(capsys):
    assert example.run(Namespace(name=None)) == 0
    assert set(TASKS) <= {line.split()[0] for line in capsys.readouterr().out.splitlines()}
    with pytest.raises(InputError, match="did you mean `buttons`"):
        example.run(Namespace(name="button"))


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "tasks").mkdir()
    (tmp_path / "here").mkdir()
    for name in ("maze.team", "maze.toml", "maze_large.toml", "mazes.toml"):
        (tmp_path / "tasks" / name).write_text(name)
    monkeypatch.setattr(example, "TASKS", tmp_path / "tasks")
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


def test_example_copies_a_task_and_its_worlds(here):
    assert example.run(Namespace(name="maze")) == example.run(Namespace(name="maze.team")) == 0
    assert sorted(path.read_text() for path in here.iterdir()) == [
        "maze.team",
        "maze.toml",
        "maze_large.toml",
    ]


def test_example_writes_nothing_if_a_file_differs(here):
    (here / "maze.toml").write_text("my own")
    with pytest.raises(InputError, match="differs"):
        example.run(Namespace(name="maze"))
    assert [path.read_text() for path in here.iterdir()] == ["my own"]
