"""The checks of `.team` files: `knows`, `<<>>` and nested `<<A>>`, against brute force."""

from random import Random

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from oracle.graphs import TooLargeError
from oracle.runs import is_possible
from oracle.state_formulas import Labelling
from support.compiling import LEAST, case, decide, working_at
from support.random_tasks import GOALS, KINDS, random_maze, random_task
from teamc.compiler.base.budget import LimitError
from teamc.compiler.loading import loads
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline.pipeline import open_game
from teamc.compiler.solve.checks import ability, check, settle
from teamc.compiler.solve.checks.bounds import Bounds
from teamc.compiler.solve.checks.checker import Checker
from teamc.compiler.solve.symbolic import knowledge_game

seeds = st.integers(0, 2**32)
CONNECTIVES = (
    "!{}",
    "({} & {})",
    "({} | {})",
    "({} -> {})",
    "({} <-> {})",
    "({} == {})",
    "(if {} then {} else {})",
)


def random_formula(random, task, depth):
    def part():
        return random_formula(random, task, random.randrange(depth))

    if not depth:
        variable = random.choice(task.variables)
        return f"({variable.name} == {str(random.choice(variable.domain)).lower()})"
    agents = [agent.name for agent in task.agents if not agent.is_environment]
    kind = random.choices(["can", "every run", "knows", "connective"], [5, 2, 2, 2])[0]
    if kind == "connective":
        return random.choice(CONNECTIVES).format(random_formula(random, task, depth), part(), part())
    inner = random_formula(random, task, depth - 1)
    if kind == "knows":
        return f"knows({random.choice(agents)}, {inner})"
    team = random.sample(agents, random.randint(1, len(agents))) if kind == "can" else []
    others = {letter: part() if letter in "bh" else random_formula(random, task, 0) for letter in "bchxy"}
    return f"(<<{', '.join(team)}>> {random.choice(GOALS[random.choice(KINDS)]).format(a=inner, **others)})"


def random_check(seed, **settings):
    """The game, the check, and the brute force that has labelled its states."""
    random = Random(seed)
    text = random.choice([random_task, random_maze])(random, **settings)
    text += f"check: {random_formula(random, loads(text), random.randint(1, 3))}\n"
    task = loads(text)
    query, labelling = task.queries[-1], Labelling(text)
    try:
        labelling.states(query.formula)
    except TooLargeError:
        reject()
    return open_game(task, Options()), query, labelling


def diagram(game, labelling, states):
    def one(values):
        return game.manager.all_of(block.equals(values[block.name]) for block in game.system.state)

    return game.manager.any_of(one(labelling.game.states[state]) for state in states)


def assert_exact(game, query, labelling):
    options = Options()
    true = labelling.states(query.formula)
    assert check(game, query, options).verdict == ("holds" if labelling.initial <= true else "fails")
    settle(game, query.formula, options)
    assert game.encoder.condition(query.formula) & game.system.reachable == diagram(game, labelling, true)


@given(seeds)
@settings(max_examples=50)
def test_without_memory_every_state_is_decided(seed):
    assert_exact(*random_check(seed, memoryless=True))


@given(seeds)
@settings(max_examples=20)
def test_with_a_full_view_every_state_is_decided(seed):
    game, query, labelling = random_check(seed, memoryless=False, full_view=True)
    if all(
        len(agent.view) == len(game.task.variables) for agent in game.task.agents if not agent.is_environment
    ):
        assert_exact(game, query, labelling)


@given(seeds, st.booleans())
@settings(max_examples=30)
def test_with_the_least_effort_bounds_are_sound(seed, memoryless):
    with working_at(LEAST):
        game, query, labelling = random_check(seed, memoryless=memoryless, full_view=not memoryless)
        bounds = Checker(game, Options()).evaluate(query.formula, game.system.reachable)
        true = diagram(game, labelling, labelling.states(query.formula))
        assert bounds.lower.imp(true).valid() and true.imp(bounds.upper).valid()


@given(seeds)
@settings(max_examples=25)
def test_bounds_are_sound_whatever_stays_undecided(seed):
    class Blurred(ability.Ability):
        def refine(self, asked, searches):
            wants_more = super().refine(asked, searches)
            self.bounds = Bounds(self.bounds.lower & ~hidden, self.bounds.upper | hidden)
            return wants_more and not hidden.satisfiable()

    game, query, labelling = random_check(seed, memoryless=True)
    hidden = diagram(game, labelling, Random(seed).sample(labelling.reachable, 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ability, "Ability", Blurred)
        bounds = Checker(game, Options()).evaluate(query.formula, game.system.reachable)
    true = diagram(game, labelling, labelling.states(query.formula))
    assert bounds.lower.imp(true).valid() and true.imp(bounds.upper).valid()


def verdict(text, formula, **settings):
    return decide(f"{text}\ncheck: {formula}", "check", **settings).verdict


COIN = """timing lockstep
memory none
agents guesser, friend
var coin: bool = unknown
var said: {nothing, heads, tails} = nothing
action say_heads by guesser { pre said == nothing  post said := heads }
action say_tails by guesser { pre said == nothing  post said := tails }
friend sees coin
def right = (coin & said == heads) | (!coin & said == tails)
"""


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("<<guesser>> F right", "fails"),
        ("coin -> (<<guesser>> F right)", "fails"),
        ("!(<<guesser>> F right)", "holds"),
        ("<<guesser, friend>> F right", "holds"),
        ("knows(friend, coin) | knows(friend, !coin)", "holds"),
        ("knows(guesser, coin) | knows(guesser, !coin)", "fails"),
        ("knows(guesser, knows(friend, coin) | knows(friend, !coin))", "holds"),
        ("<<>> G (right -> G right)", "holds"),
        ("<<>> F said != nothing", "fails"),
    ],
)
def test_a_strategy_must_win_from_every_state_that_looks_alike(formula, expected):
    assert verdict(COIN, formula) == expected


def test_perfect_information_lets_the_guesser_see_the_coin():
    assert verdict(COIN, "<<guesser>> F right", perfect_information=True) == "holds"


def test_a_goal_may_hold_state_formulas():
    assert decide(COIN + "goal: <<guesser>> F knows(guesser, said == heads)").verdict == "holds"
    assert decide(COIN + "goal: <<guesser>> F knows(guesser, right)").verdict == "fails"


@pytest.fixture
def searches(monkeypatch):
    """The starting sets of all searches."""
    starts, search = [], ability.Ability.search
    monkeypatch.setattr(
        ability.Ability, "search", lambda self, start: starts.append(start) or search(self, start)
    )
    return starts


def test_an_undecided_part_gives_unknown_only_where_it_matters(monkeypatch):
    monkeypatch.setattr(knowledge_game, "solve_pooled", lambda _: knowledge_game.Pooled(False, None))
    text, guess = COIN.replace("memory none", ""), "(<<guesser>> F right)"
    result = decide(f"{text}check: {guess}", "check", max_memory=3)
    assert result.verdict == "unknown" and "up to 3 states of memory" in result.reason
    assert verdict(text, f"{guess} | said == nothing") == "holds"
    assert verdict(text, f"{guess} & knows(guesser, coin)") == "fails"
    assert verdict(text, f"<<guesser>> F (said == heads | {guess})") == "holds"
    with pytest.raises(LimitError, match="undecided"):
        decide(f"{text}goal: F {guess}")


CLOCK = "var time: 0..15 = 0\nrule { when time < 15  post time := time + 1 }\nguesser sees time\n"


def test_one_strategy_settles_many_classes(searches):
    assert verdict(COIN + CLOCK, "<<>> G (<<guesser>> F said != nothing)") == "holds"
    assert len(searches) <= 1


def test_the_first_refuted_class_ends_the_work(searches):
    assert verdict(COIN + CLOCK, "<<>> G (said == nothing -> (<<guesser>> F right))") == "fails"
    assert len(searches) == 1


def test_a_broken_invariant_comes_with_a_shortest_run():
    text = case("buttons") + "check: <<>> G !red"
    run = decide(text, "check").run
    assert is_possible(loads(text), run)
    assert [step.state["red"] for step in run.prefix] == [False, False, False, True] and not run.cycle


def test_a_missed_response_comes_with_a_cycle():
    text = case("buttons") + "check: !goal & (<<>> G (green -> F goal))"
    run = decide(text, "check").run
    assert is_possible(loads(text), run)
    assert run.cycle and all(step.state["green"] and not step.state["goal"] for step in run.cycle)


@pytest.mark.parametrize(("able", "expected"), [(0, "fails"), (1, "holds"), (2, "fails")])
def test_state_formulas_can_be_counted(able, expected):
    text = "agents a, b  props p  action set by a { post p }"
    each = (f"(if (<<{agent}>> F p) then 1 else 0)" for agent in "ab")
    assert verdict(text, f"{' + '.join(each)} == {able}") == expected
