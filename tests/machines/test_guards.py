"""The writer's guards and shares, held against the runtime on every view."""

from itertools import combinations, product
from math import fsum
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.compiling import build, case
from teamc.compiler.certify.certifier import Claim
from teamc.compiler.game.game import encode
from teamc.compiler.loading import loads
from teamc.compiler.logic.ltl.translate import translate
from teamc.compiler.machines.guards import covers, shares
from teamc.compiler.machines.guards.writer import GuardWriter
from teamc.compiler.machines.quotient import MachineSizeError
from teamc.runtime import AtLeast, Machine
from teamc.runtime.display.text import condition_text, guard_text
from teamc.runtime.guards import holds, with_conditions

MIXED = "props a, b, c, d\nvar x: 0..2 = 0\nvar y: 0..2 = 0\nvar z: {low, mid, high} = low"
GOALS = [
    "a",
    "count(i in 0..2: x == i & a | y == i) >= 2",
    "(a & b | x < y) & !(c & z == mid | x == 1 & y > 0)",
]


class Desk:
    """A writer for an agent that sees all the variables."""

    def __init__(self, declarations, goal):
        task = loads(f"agents me\n{declarations}\nme sees everything\ngoal: F ({goal})")
        game = encode(task)
        self.manager, self.view = game.manager, game.players["me"].view
        self.claim = Claim(game, ("me",), translate(task.queries[0].formula))
        self.writer = GuardWriter(self.claim, self.view)
        self.domains = {block.name: block.values for block in self.view}
        self.views = [dict(zip(self.domains, each, strict=True)) for each in product(*self.domains.values())]

    def where(self, test):
        chosen = filter(test, self.views)
        return self.manager.any_of(
            self.manager.all_of(b.equals(v[b.name]) for b in self.view) for v in chosen
        )

    def holds(self, guard, view):
        return holds(guard, with_conditions(self.writer.conditions, view))

    def exactly(self, test):
        guard = self.writer.guard(self.where(test), self.where(test))
        assert all(self.holds(guard, view) == bool(test(view)) for view in self.views)
        return self.text(guard)

    def text(self, guard):
        return guard_text(self.machine, guard)

    @property
    def machine(self):
        return Machine("me", "finishing", self.domains, [], conditions=self.writer.conditions)

    def progress(self, *measures, whole):
        """Each measure gives a view's number of steps, or None where the view cannot occur."""
        states = [
            (
                tuple((n / whole, self.where(lambda v, n=n, f=f: f(v) == n)) for n in range(1, whole + 1)),
                self.where(lambda v, f=f: f(v) is not None),
            )
            for f in measures
        ]
        written = self.writer.progress(states)
        pairs = [
            (f(view) / whole, self.total(each, view))
            for f, each in zip(measures, written, strict=True)
            for view in self.views
            if f(view) is not None
        ]
        return written, pairs

    def total(self, progress, view):
        if isinstance(progress, float):
            return progress
        assert all(0 < abs(share.amount) <= 1 for share in progress)
        values = with_conditions(self.writer.conditions, view)
        return max(0, fsum(share.amount for share in progress if holds(share.guard, values)))

    def exact_sum(self, measure, whole):
        (written,), pairs = self.progress(measure, whole=whole)
        assert all(abs(wanted - got) < 1e-7 for wanted, got in pairs)
        return [(round(share.amount * whole), self.text(share.guard)) for share in written]


def random_count(random, desk):
    """How many of some variables have some values: nearly symmetric, so that wrong guesses get tried."""
    names = random.choice(["abcd", "abc", "bcd", "xy", "axz"])
    values = {name: desk.domains[name] for name in names}
    chosen = random.choice([[0], [1], [1, 2], [0, 1]])
    weights = {name: random.choice([1, 1, 1, 1, 2]) for name in names}
    return lambda view: sum(weights[name] for name in names if values[name].index(view[name]) in chosen)


def sprinkled(random, desk, function, others):
    """The function, but for some views that get one of the other answers."""
    some = random.sample(desk.views, random.choice([0, 0, 1, 5, 100, 400]))
    changed = {tuple(view.values()): random.choice(others) for view in some}
    return lambda view: changed.get(tuple(view.values()), function(view))


@given(st.integers(0, 10**6), st.sampled_from(GOALS))
@settings(max_examples=40)
def test_a_guard_lies_between_what_is_needed_and_what_is_allowed(seed, goal):
    random, desk = Random(seed), Desk(MIXED, goal)
    for _ in range(2):
        first, second, low, high = (
            *(random_count(random, desk) for _ in "12"),
            *random.choices([1, 2, 3], k=2),
        )
        wanted = random.choice(
            [
                lambda v, f=first, g=second, m=low, n=high: f(v) >= m and g(v) < n,
                lambda v, f=first, g=second, m=low, n=high: f(v) == m or g(v) == n,
                lambda v: (v["a"] and v["b"]) or v["x"] < v["y"],
                lambda v: v["x"] == v["y"] or not v["a"],
            ]
        )
        wanted = sprinkled(random, desk, wanted, random.choice([[None], [None, True, False]]))
        needed, allowed = desk.where(wanted), desk.where(lambda view, f=wanted: f(view) is not False)
        wide = desk.writer.widened(needed, allowed) if random.random() < 0.5 else None
        guard = desk.writer.guard(needed, allowed)
        assert all(wanted(view) in (None, desk.holds(guard, view)) for view in desk.views)
        assert wide is None or not ((needed & ~wide) | (wide & desk.where(bool) & ~allowed)).satisfiable()


def random_measure(random, desk):
    first, second, shift = random_count(random, desk), random_count(random, desk), random.randrange(4)
    measure = random.choice(
        [
            lambda v: first(v) + second(v),
            lambda v: 8 + first(v) - second(v),
            lambda v: max(0, first(v) + second(v) - shift),
            lambda v: 0 if v["z"] == "mid" else 1 + first(v),
            lambda v: min(16, first(v) * second(v)),
        ]
    )
    return sprinkled(random, desk, measure, random.choice([[None], [None], [None, 0, 3]]))


@given(st.integers(0, 10**6), st.sampled_from(GOALS), st.sampled_from([10, 60, 10**6]))
@settings(max_examples=20)
def test_shares_add_up_to_the_levels_or_round_them_down_alike(seed, goal, room):
    random, desk = Random(seed), Desk(MIXED, goal)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shares, "_MOST_ENTRIES", room)
        _, pairs = desk.progress(random_measure(random, desk), random_measure(random, desk), whole=17)
    pairs = sorted({(round(exact * 17), round(got * 17, 5)) for exact, got in pairs})
    assert all(got == exact if room == 10**6 else got <= exact for exact, got in pairs)
    assert all(low[0] < high[0] and low[1] <= high[1] for low, high in combinations(pairs, 2))


@pytest.mark.parametrize(
    ("test", "text"),
    [
        (lambda n: n >= 4, "(at least 4 of a, b, c, d, e, f)"),
        (lambda n: n < 2, "(fewer than 2 of a, b, c, d, e, f)"),
        (lambda n: n == 3, "(fewer than 4 of a, b, c, d, e, f) & (at least 3 of a, b, c, d, e, f)"),
        (lambda n: n == 6, "a & b & c & d & e & f"),
    ],
)
def test_counts_are_found_where_the_task_has_none(test, text):
    assert Desk("props a, b, c, d, e, f", "a").exactly(lambda view: test(sum(view.values()))) == text


@pytest.mark.parametrize("goal", ["all(l in 1..4: any(i in 1..4: at[i] == l))", "at[1] == 1"])
def test_every_landmark_is_covered(goal):
    desk = Desk("var at[1..4]: 0..4 = 0", goal)
    text = desk.exactly(lambda view: set(view.values()) >= {1, 2, 3, 4})
    assert text == " & ".join(f"({' | '.join(f'at[{i}] == {n}' for i in '1234')})" for n in "1234")


def test_nobody_holds_a_shelf_and_guards_share_the_condition():
    desk = Desk("props busy\nvar h[1..3]: 0..3 = 0", "busy")
    free = desk.exactly(lambda view: not view["busy"] and 2 not in view.values())
    assert free == "!busy & !(h[1] == 2 | h[2] == 2 | h[3] == 2)"
    desk.exactly(lambda view: view["busy"] and 2 not in view.values())
    assert list(desk.writer.conditions) == ["#1"]


def test_a_count_of_pairs_is_taken_from_the_goal():
    desk = Desk("props a[1..4], b[1..4]", "count(i in 1..4: a[i] & b[i]) >= 2")
    desk.exactly(lambda view: sum(view[f"a[{i}]"] and view[f"b[{i}]"] for i in "1234") >= 2)
    (condition,) = desk.writer.conditions.values()
    text = "at least 2 of a[1] & b[1], a[2] & b[2], a[3] & b[3], a[4] & b[4]"
    assert condition_text(desk.machine, condition) == text


def test_views_that_cannot_occur_shorten_a_guard():
    desk = Desk("props yellow, red, goal_", "red")
    needed = desk.where(lambda view: list(view.values()) == [True, False, False])
    assert desk.text(desk.writer.guard(needed, desk.where(lambda view: any(view.values())))) == "yellow"


def test_values_that_cannot_occur_together_are_not_listed():
    desk = Desk("var h[1..3]: 0..3 = 0", "h[1] == 1")
    needed = desk.where(lambda view: set(view.values()) == {1, 2, 3})
    guard = desk.writer.guard(needed, desk.where(lambda view: all(view.values())))
    assert desk.text(guard) == "h[1] >= 1 & h[2] >= 1 & h[3] >= 1"


def test_a_count_that_rises_unevenly_is_a_sum_with_corrections():
    desk = Desk("props a, b, c, d, e, f", "a")
    written = desk.exact_sum(lambda view: (n := sum(view.values())) + 2 * (n >= 3), 9)
    assert written == [*((1, name) for name in "abcdef"), (2, "(at least 3 of a, b, c, d, e, f)")]


def test_a_set_with_no_short_form_keeps_its_diagram_within_a_limit():
    desk, random = Desk("props p[1..10]", "p[1]"), Random(1)
    chosen = {tuple(view.values()) for view in desk.views if random.random() < 0.5}
    views = desk.where(lambda view: tuple(view.values()) in chosen)
    with pytest.raises(MachineSizeError):
        covers.Covers(desk.claim, desk.view).cover(views, views, 50)
    desk.exactly(lambda view: tuple(view.values()) in chosen)
    assert len(desk.writer.conditions) < views.node_count()


def test_each_chore_has_an_equal_share():
    desk = Desk("props a, b, c, d, e", "a")
    assert desk.exact_sum(lambda view: sum(view.values()), 5) == [(1, name) for name in "abcde"]


def test_landmarks_count_once_and_a_second_agent_there_is_a_setback():
    desk = Desk("var x: 0..2 = 0\nvar y: 0..2 = 0\nvar z: 0..2 = 0", "x == 1")
    assert desk.exact_sum(lambda v: 2 * len({*v.values()} - {0}) + [*v.values()].count(0), 7) == [
        (1, "x == 0"),
        (1, "y == 0"),
        (1, "z == 0"),
        (2, "(x == 1 | y == 1 | z == 1)"),
        (2, "(x == 2 | y == 2 | z == 2)"),
    ]


def test_a_sum_is_set_aside_where_no_way_leads_on():
    desk = Desk("props a, b, c, lost", "a")
    written = desk.exact_sum(lambda view: 0 if view["lost"] else sum(view.values()), 4)
    assert written == [(1, "!lost & a"), (1, "!lost & b"), (1, "!lost & c")]


def test_gossip_counts_its_managers():
    machine = build(case("gossip").replace("N = 3", "N = 12")).machines["manager[1]"]
    assert any(isinstance(each, AtLeast) for each in machine.conditions.values())
    assert max(len(edge.guard) for state in machine.states for edge in state.edges) <= 3


def test_distances_between_wide_variables_are_written_bit_by_bit():
    result = build(case("pursuit").replace("const L = 5", "const L = 32"))
    assert "following wins" in result.certified
    assert all(len(machine.conditions) < 400 for machine in result.machines.values())
