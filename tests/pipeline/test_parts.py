"""Goals that are answered from their independent parts, against brute force on the whole task."""

import re
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle.builds import checked
from oracle.game import Game
from oracle.verdicts import allowed_verdicts
from support.compiling import decide, working_at
from support.random_tasks import random_task
from teamc.compiler.base.effort import Effort
from teamc.compiler.certify.composition import composed
from teamc.compiler.loading import loads
from teamc.compiler.model.independence import Cones
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import parts, pipeline
from teamc.runtime import Edge, Machine, Offer, State

APART = Effort(bits_solved_as_one=0, parts_built_as_one=1)
WORKERS = """agents a[1..2]  props done[1..2]
for i in 1..2 { action work[i] by a[i] { pre !done[i]  post done[i] } }
"""
UNDO = "for i in 1..2 { action undo[i] by a[i] { post !done[i] } }\n"


def from_parts(answer, text):
    """None if the whole task would have to be solved."""
    task = loads(text)
    with working_at(APART), pytest.MonkeyPatch.context() as patch:
        game = pipeline.open_game(task, Options())
        whole = getattr(pipeline, answer.__name__)
        patch.setattr(pipeline, answer.__name__, lambda on, *rest: None if on is game else whole(on, *rest))
        return answer(game, task.queries[0], Options())


def side_by_side(seed):
    """Two random tasks. They may share the environment, and one may see into the other."""
    random = Random(seed)
    kind = random.choice(["safety", "finishing", "finishing", "ongoing"])
    shared = {"lockstep": random.random() < 0.5, "memoryless": random.random() < 0.2, "kind": kind}
    lines, goals, literals, variables = [], [], [], []
    for suffix in ("_1", "_2"):
        text = random_task(random, agents=1, variables=2, **shared)
        task = loads(text)
        names = {*task.variable, *(name for agent in task.agents for name in (agent.name, *agent.action))}
        pattern = "|".join(names - {"environment", "wait"})
        *rest, goal = re.sub(rf"\b({pattern})\b", rf"\1{suffix}", text).splitlines()
        lines += [line for line in rest if line not in lines]
        goals.append(re.sub(r"goal: (<<.*>>)?", "", goal))
        variable = random.choice(task.variables)
        variables.append(variable.name + suffix)
        literals.append(variables[-1] + ("" if variable.domain[0] is False else f" == {variable.domain[-1]}"))
    lines += [f"a_1 sees {variables[1]}"] * (random.random() < 0.3)
    both = " & ".join(literals)
    goal = random.choice([*[f"({goals[0]}) & ({goals[1]})"] * 3, goals[0], f"F ({both})", f"G F ({both})"])
    return "\n".join([*lines, f"goal: {goal}", ""])


def test_random_tasks():
    found = Counter()

    @settings(max_examples=30)
    @given(st.integers(0, 2**32).map(side_by_side))
    def agrees(text):
        if result := from_parts(parts.decide, text):
            found[result.verdict] += 1
            assert result.verdict in allowed_verdicts(Game(text), tries=50), text
            assert result.verdict == "fails" or result.kind == Game(text).kind, text
        if result and result.verdict == "holds" and (built := from_parts(parts.synthesise, text)):
            found["built"] += 1
            checked(text, built)

    agrees()
    assert min(found[each] for each in ("holds", "fails", "built")) >= 2, found


@pytest.mark.parametrize(
    "goal", ["F (done[1] & done[2])", "F done[1] & F done[2]", "F count(i in 1..2: done[i]) == 2"]
)
def test_each_worker_gets_its_own_machine(goal):
    result = from_parts(parts.synthesise, text := f"{WORKERS}goal: {goal}")
    checked(text, result)
    assert [each.states[0].action for each in result.machines.values()] == ["work[1]", "work[2]"]


STAIRS = """agents a[1..2]  var x[1..2]: 0..3 = 0
for i in 1..2 {
  action up[i] by a[i] { pre x[i] < 3  post x[i] := x[i] + 1 }
  action down[i] by a[i] { pre x[i] > 0  post x[i] := x[i] - 1 }
}
"""


@pytest.mark.parametrize("timing", ["async", "lockstep"])
@pytest.mark.parametrize(
    "task",
    [
        f"{WORKERS}{UNDO}goal: F (done[1] & done[2])",
        f"{STAIRS}goal: F (x[1] == 2 & x[2] == 1) & G (x[1] != 3 & x[2] != 3)",
    ],
    ids=["workers", "stairs"],
)
def test_what_can_be_undone_must_hold_at_once(task, timing):
    text = f"timing {timing}\n{task}"
    result = from_parts(parts.synthesise, text)
    checked(text, result)
    assert all(any(s.accepting and s.edges for s in each.states) for each in result.machines.values())


def test_two_moments_that_can_be_undone_are_left_to_the_whole_task():
    assert from_parts(parts.synthesise, f"{STAIRS}goal: F (x[1] == 1 & x[2] == 1) & F x[1] == 2") is None


@pytest.mark.parametrize(
    ("resting", "refunded", "paid", "is_sound"),
    [
        ("wait", [0, 3], [1, 2], True),
        ("wait", [0], [1, 2], False),
        ("up", [0, 3], [1, 2], False),
        ("wait", [0, 2, 3], [1], False),
    ],
    ids=["right", "paid off the target", "offered to leave", "unpaid on the target"],
)
def test_a_part_must_pay_just_while_its_target_holds(resting, refunded, paid, is_sound):
    task = loads(f"{STAIRS}goal: F all(i in 1..2: x[i] >= 1 & x[i] <= 2)")
    found = Cones(task).parts(task.queries[0].team, task.queries[0].formula, 1)
    own = {old.partition("[")[0]: new for new, old in found[0].names.items()}
    x, (query,) = own["x"], found[0].task.queries
    states = [
        State(
            "",
            offers=[Offer(own["up"], [{x: 0}]), Offer(own["down"], [{x: 3}])],
            edges=[Edge([{x: tuple(paid)}], 1)],
        ),
        State(own[resting], accepting=True, edges=[Edge([{x: tuple(refunded)}], 0, reward=-1)]),
    ]
    machines = {query.team[0]: Machine(query.team[0], "finishing", {x: range(4)}, states)}
    alone = pipeline.verify(pipeline.open_game(found[0].task, Options()), query, machines).certificate
    assert bool(composed(task, task.queries[0].team, found, {found[0].task: alone})) == is_sound


def test_pulses_that_never_meet_are_left_to_the_whole_task():
    text = """timing lockstep  agents a  props p, q  init q
    rule { post p := !p }  rule { post q := !q }  goal: F (p & q)"""
    assert from_parts(parts.decide, text) is None and decide(text).verdict == "fails"


def test_a_clock_outside_a_part_can_stand_in_for_memory():
    text = """timing lockstep  memory none  agents a  props tick, lit, spare, more
    action on by a { }  action off by a { }
    rule { when did(a, on)  post lit }  rule { when did(a, off)  post !lit }  rule { post tick := !tick }
    goal: G F lit & G F !lit
    """
    assert from_parts(parts.decide, text).verdict == "fails"
    assert from_parts(parts.decide, seeing := text + "a sees tick") is None
    assert decide(seeing).verdict == "holds"


@pytest.mark.parametrize(
    "tie, count",
    [
        ("", 2),
        ("exclusive work", 1),
        ("action help by a[1] { post done[2] }", 1),
        ("for i in 1..2 { action spoil[i] by environment { post !done[i] } }", 2),
        ("action both by a together { post done[1] }", 1),
    ],
)
def test_what_ties_parts_together(tie, count):
    task = loads(f"{WORKERS}{tie}\ngoal: F (done[1] & done[2])")
    found = Cones(task).parts(task.queries[0].team, task.queries[0].formula, 2)
    assert len(found) == count and len({part.task for part in found}) == 1
