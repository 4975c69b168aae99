"""The documented limits on nesting hold at Python's own recursion limit, which the library leaves alone."""

import sys

import pytest
from teamc.compiler import check
from teamc.compiler.loading import loads
from teamc.compiler.model.printing import show_task
from teamc.compiler.model.team.limits import MOST_DEPTH

TASK = "timing lockstep agents a props p, q var x: 0..1 action go by a { post p, q } a sees x\n"
DEPTH = MOST_DEPTH - 5


def nested(opening, core, closing="", depth=DEPTH):
    return opening * depth + core + closing * depth


DEEP = {
    "joined letters, twice": f"def d = {nested('GF ', 'p')} goal: d & d",
    "inequalities, twice": f"def d = {nested('(q != ', 'p', ')')} goal: F (d | d | p)",
    "if over runs": f"goal: {nested('if p then q else ', 'F p')}",
    "if over states": f"check: {nested('if p then q else ', '(<<a>> F p)')}",
    "knowledge": f"check: {nested('knows(a, ', '!p', ')')}",
    "effect": f"action set by a {{ post x := {nested('abs(', '1 - x', ')')} }} goal: F x == 1",
    "division": f"goal: F {nested('(x != 0 -> ', '1 / x > 0', ')')}",
    "count": f"goal: F {nested('count(i in 1..1: ', 'p', ') > 0', DEPTH // 2)}",
    "loops": nested("for i in 1..1 {", "a sees p", "}", 380) + " goal: F p",
}


def beneath(frames, work):
    return beneath(frames - 1, work) if frames else work()


@pytest.mark.parametrize("name", DEEP)
def test_the_deepest_tasks_are_read_and_decided(name):
    limit = sys.getrecursionlimit()
    task = beneath(limit - 250, lambda: loads(TASK + DEEP[name]))
    assert beneath(limit - 250, lambda: show_task(task)) == show_task(loads(TASK + DEEP[name]))
    assert [result.verdict for result in check(task, explain=False).results] == ["holds"]
    assert sys.getrecursionlimit() == limit
