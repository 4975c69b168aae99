"""`teamc draw`, and machines in a notebook. UPDATE_SNAPSHOTS=1 rewrites the snapshots."""

import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle.game import Game as ExplicitGame
from support.commands import BUTTONS, TASKS, teamc
from support.compiling import CASES
from support.hand_machines import chores
from support.places import ROOT
from support.random_tasks import tasks
from support.snapshot import assert_matches, is_updating
from teamc.compiler import build, loads
from teamc.compiler.cli.main import main
from teamc.compiler.draw.states import game_picture
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline
from teamc.compiler.simulate.runs import Dice, Runner
from teamc.runtime import BOOLEAN, Edge, Machine, State
from teamc.runtime.pictures import picture_of

SNAPSHOTS = ROOT / "tests" / "snapshots" / "pictures"


@pytest.fixture
def draw(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(["draw", *map(str, words)]), *capsys.readouterr())


def texts_in(svg):
    return [node.text.strip() for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("buttons.dot", [BUTTONS]),
        ("buttons.mmd", [BUTTONS, "--to", "mermaid"]),
        ("office_game.mmd", [TASKS / "office.team", "--what", "game", "--to", "mermaid"]),
        ("rendezvous_witness.dot", [TASKS / "rendezvous.team", "--what", "witness", "-D", "N=2"]),
    ],
)
def test_snapshot(draw, name, words):
    status, out, err = draw(*words)
    assert (status, err) == (0, "")
    assert_matches(SNAPSHOTS / name, out)


def test_own_joint_and_others_events_look_different():
    (panel,) = picture_of([build(BUTTONS).machines["a2"]]).panels
    assert [arrow.kind for arrow in panel.arrows] == ["others", "own", "joint"]
    assert [node.lines[0] for node in panel.nodes] == ["0: wait", "1: press_green", "2: press_red", "3: wait"]


def test_the_picture_in_the_readme_is_that_of_the_buttons_machines(draw, tmp_path):
    assert draw(BUTTONS, "-o", "pictures/new.svg")[0] == 0
    drawn, shown = (tmp_path / "pictures" / "new.svg").read_bytes(), ROOT / "docs" / "images" / "buttons.svg"
    if is_updating():
        shown.write_bytes(drawn)
    assert sorted(texts_in(drawn)) == sorted(texts_in(shown.read_bytes()))


@pytest.mark.parametrize("flags", [[], ["--one-plan"]])
def test_a_witness_has_the_states_of_the_runs_that_take_offers(draw, tmp_path, flags):
    (tmp_path / "chores.team").write_text(chores(3))
    out = draw("chores.team", "--what", "witness", *flags)[1]
    report = build(chores(3), one_plan=bool(flags))
    runner = Runner(report.task, report.machines)
    states = {tuple(step.state.values()) for n in range(60) for step in runner.run(Dice([], n), 8).steps}
    assert out.count("fillcolor=") == len(states)
    assert (len(states) < 8) == bool(flags)


def test_the_witness_of_guarded_machines_has_a_node_for_each_state_of_the_task(draw, tmp_path):
    (tmp_path / "chores.team").write_text(chores(7, robots=1))
    assert "128 states" in draw("chores.team", "--what", "witness")[2]
    assert draw("chores.team", "--what", "witness", "--one-plan")[1].count("fillcolor=") == 8


def test_png_and_a_second_drawing_in_the_same_place(draw, tmp_path):
    for what in ("machines", "witness"):
        assert draw(BUTTONS, "--what", what, "-o", "out.PNG")[:2] == (0, "wrote out.PNG\n")
        assert (tmp_path / "out.PNG").read_bytes().startswith(b"\x89PNG")


def test_stored_machines_are_drawn_like_new_ones(draw):
    build(BUTTONS, "buttons_rm")
    assert draw("buttons_rm") == draw(BUTTONS)


def test_agents_and_coalitions_can_be_chosen(draw):
    out = draw(BUTTONS, "--agent", "a1", "--joint", "a2,a3")[1]
    assert ('label="a1"' in out, 'label="a2"' in out, out.count("subgraph")) == (True, False, 2)
    assert draw(TASKS / "rendezvous.team", "--agent", "robot")[1].count("subgraph") == 10


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([TASKS / "rendezvous.team", "--what", "game"], "1,025 states"),
        ([TASKS / "rendezvous.team", "--what", "game", "-D", "N=60"], "over a trillion"),
        ([TASKS / "rendezvous.team", "-D", "N=30"], "--agent"),
        ([TASKS / "gossip.team", "--what", "game", "-D", "N=5", "--max-states", "32"], "arrows"),
        ([BUTTONS, "--agent", "a4"], "has no machine"),
        ([BUTTONS, "--what", "game", "--agent", "a1"], "choose machines"),
        ([BUTTONS, "-o", "picture.jpg"], "which format"),
        ([BUTTONS, "-o", "notes.txt", "--to", "dot"], "already exists"),
        ([BUTTONS, "-o", "notes.txt/inside.dot"], "cannot write"),
    ],
)
def test_refusals_say_why_and_write_nothing(draw, tmp_path, words, complaint):
    (tmp_path / "notes.txt").write_text("mine")
    status, out, err = draw(*words)
    assert (status, out, complaint in err) == (2, "", True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]


def test_a_goal_that_fails_is_explained_but_its_game_can_be_drawn(draw):
    status, out, _ = draw(CASES / "lift.team")
    assert (status, "a delay of" in out) == (1, True)
    assert draw(CASES / "lift.team", "--what", "game")[0] == 0


@settings(max_examples=25)
@given(tasks(variables=2), st.booleans())
def test_a_game_picture_has_the_reachable_states_and_only_real_steps(text, lockstep):
    text = text if "lockstep" in text or not lockstep else f"timing lockstep\n{text}"
    task, explicit = loads(text), ExplicitGame(text)
    (panel,) = game_picture(pipeline.open_game(task, Options()), task.queries[0].team, 1000).panels
    states, steps = list(dict.fromkeys(start for start, _ in explicit.starts)), set()
    for state in states:
        for later in {end for move in explicit.moves(state) for end, _ in explicit.outcomes(state, move)}:
            steps |= {(state, later)} if later != state else set()
            states += [later] * (later not in states)
    assert len({tuple(node.lines) for node in panel.nodes}) == len(panel.nodes) == len(states)
    assert len(panel.arrows) == len(steps) if task.lockstep else len(panel.arrows) <= len(steps)
    assert all(
        node.is_start or any(a.target == n for a in panel.arrows) for n, node in enumerate(panel.nodes)
    )


def machine_with(name, guard=({"p": True},), variables=("p",)):
    states = [State(name, edges=[Edge(guard, 1)]), State(accepting=True)]
    return Machine(name, "finishing", dict.fromkeys(variables, BOOLEAN), states)


@pytest.mark.parametrize("name", ['a"] -> b', "a\\N\\", "<b>&amp;</b>", "`x` %% #35; $$y$$", "größe[1,2]"])
def test_names_stay_text(name):
    picture = picture_of([machine_with(name)])
    assert {name, f"0: {name}"} <= set(texts_in(picture.render("svg")))
    (line,) = (line for line in picture.mermaid().splitlines() if "subgraph" in line)
    assert not set(line.partition('["')[2].removesuffix('"]')) & set('"<>`%$&\\')


def test_a_long_guard_is_cut_short_and_says_so():
    names = [f"p{number}" for number in range(30)]
    (panel,) = picture_of([machine_with("a", [{name: True} for name in names], names)]).panels
    assert panel.arrows[0].lines == ["p0", "| p1", "| p2", "| p3", "| 26 more", "reward +1"]
    assert panel.arrows[0].tooltip.endswith("p29")


def test_a_notebook_gets_svg_or_else_mermaid_or_else_text(monkeypatch):
    machine = machine_with("a")
    assert "0: a" in texts_in(machine._repr_mimebundle_(include=None, exclude=None)["image/svg+xml"])
    large = Machine("a", "safety", {}, [State()] * 100)
    assert large._repr_mimebundle_() == {"text/plain": str(large)}
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert set(machine._repr_mimebundle_()) == {"text/plain", "text/vnd.mermaid"}


def test_without_the_extra_only_svg_and_png_are_refused():
    before = "import sys; sys.modules['pygraphviz'] = None"
    refused = teamc("draw", BUTTONS, "--to", "svg", before=before)
    assert (refused.returncode, "`draw` extra" in refused.stderr) == (2, True)
    drawn = teamc("draw", BUTTONS, before=before, PYTHONHASHSEED="7")
    assert drawn.stdout == (SNAPSHOTS / "buttons.dot").read_text(encoding="utf-8")
