"""Machines that are built for a stronger goal, against brute force on the true one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle.builds import checked
from support.compiling import working_at
from teamc.compiler.base.budget import OUT_OF_WORK, LimitError
from teamc.compiler.base.effort import Effort
from teamc.compiler.loading import loads
from teamc.compiler.logic.expr import Op, Var, apply
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import delegation, pipeline

ROBOTS = """agents r[1..2]  props order, loaded[1..2]
action arrive by environment { pre !order  post order }
for i in 1..2 {
  action pick[i] by r[i] { pre order & !loaded[i]  post !order, loaded[i] }
  action drop[i] by r[i] { pre loaded[i]  post !loaded[i] }
}
exclusive pick
"""
ANY = "(loaded[1] | loaded[2])"


def delegated(text):
    """As if the search for acceptance had run out of work."""
    task = loads(text)
    build = pipeline.synthesise

    def stronger_only(game, query, options):
        if query is not task.queries[0]:
            return build(game, query, options)
        raise LimitError(OUT_OF_WORK)

    with working_at(Effort()), pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "synthesise", stronger_only)
        return delegation.synthesise(pipeline.open_game(task, Options()), task.queries[0], Options())


def workers(result):
    return [name for name, machine in result.machines.items() if f"pick{name[1:]}" in str(machine)]


def test_all_have_the_duty_where_they_can():
    text = f"{ROBOTS.replace('pre order &', 'pre')}goal: G F {ANY}".replace("exclusive pick", "")
    checked(text, result := delegated(text))
    assert workers(result) == ["r[1]", "r[2]"]


@settings(max_examples=6)
@given(
    st.sampled_from(["", "timing lockstep\n"]),
    st.sampled_from([f"G (order -> F {ANY})", f"G F (!order | {ANY})", f"G (order -> order U {ANY})"]),
    st.sampled_from(["", " & G F !loaded[1]", " & G (loaded[2] -> F !loaded[2])"]),
)
def test_the_machines_keep_the_true_goal(timing, duty, rest):
    text = f"{timing}{ROBOTS}goal: {duty}{rest}"
    checked(text, delegated(text))


def test_machines_for_a_formula_that_is_not_stronger_are_refused():
    task = loads(f"{ROBOTS}goal: G (order -> F {ANY})")
    weaker = apply(Op.ALWAYS, apply(Op.EVENTUALLY, apply(Op.NOT, Var("loaded[1]"))))
    with working_at(Effort()):
        game = pipeline.open_game(task, Options())
        assert delegation._built_for(game, task.queries[0], weaker, Options()) is None
