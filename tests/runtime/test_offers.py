"""Offers and progress, in machines, teams and arrays."""

import json as plain_json

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from support.sample_machines import VIEWS, chores_machine, offering_machines, unfolded_chores_machine, views
from teamc.runtime import (
    BOOLEAN,
    AtLeast,
    Edge,
    FormatError,
    Machine,
    ObservationError,
    Offer,
    Rewards,
    State,
    Team,
    guard_text,
)
from teamc.runtime.batch import Batch
from teamc.runtime.formats import json
from teamc.runtime.pictures import picture_of

SHAPED = Rewards(success=2, step_cost=0.25, discount=0.5, shaping=True)
ticks = st.lists(st.tuples(views, st.booleans()), min_size=2, max_size=8)


def truth(machine, guard, view):
    def value(name):
        each = machine.conditions.get(name)
        if isinstance(each, AtLeast):
            return len([term for term in each.terms if truth(machine, [term], view)]) >= each.count
        return view[name] if each is None else truth(machine, each, view)

    return any(
        all(value(n) in (v if isinstance(v, (tuple, range)) else [v]) for n, v in term.items())
        for term in guard
    )


@settings(max_examples=30)
@given(offering_machines())
def test_machines_and_batches_tell_what_the_guards_say(machine):
    batch = Batch(machine)
    rows = batch.encode(VIEWS)
    for number, state in enumerate(machine.states[:-1]):
        masks, progress = batch.offers(number, rows), batch.progress(np.full(len(rows), number), rows)
        for view, mask, done in zip(VIEWS, masks, progress, strict=True):
            offers = [offer.action for offer in state.offers if truth(machine, offer.guard, view)] or ["wait"]
            shares = [share.amount for share in state.shares if truth(machine, share.guard, view)]
            expected = pytest.approx(sum(shares) if state.action == "" else state.progress)
            for _ in ("worked out", "remembered"):
                assert machine.offers(number, view) == tuple(sorted(set(offers), key=offers.index))
                assert machine.progress(number, view) == expected
            assert done == expected
            assert mask.tolist() == [action in offers for action in machine.mask_actions]


@given(st.lists(st.sets(st.sampled_from(["done[0]", "done[1]", "done[2]"])), min_size=1, max_size=5))
@settings(max_examples=25)
def test_both_forms_behave_alike(news):
    teams = [Team({"r": make(3)}, SHAPED) for make in (chores_machine, unfolded_chores_machine)]
    for time in range(len(news)):
        seen = set().union(*news[: time + 1])
        guarded, unfolded = ((team.step if time else team.reset)(seen) for team in teams)
        assert guarded == (pytest.approx(unfolded.rewards), unfolded.status)
        assert (teams[0].offers, teams[0].actions) == (teams[1].offers, teams[1].actions)
        assert teams[0].progress == pytest.approx(teams[1].progress)
        if guarded.status != "running":
            break


def test_a_machine_without_them_offers_its_action_and_goes_by_distance():
    states = [State("go", edges=[Edge([{"a": True}], 1)]), State("", edges=[Edge([{"a": False}], 2)])]
    machine = Machine("m", "finishing", {"a": BOOLEAN}, [*states, State(accepting=True)])
    assert [machine.offers(n, set()) for n in range(3)] == [("go",), ("wait",), ("wait",)]
    assert [machine.progress(n, set()) for n in range(3)] == [0, 0.5, 1]


def test_mistakes_are_named():
    machine = chores_machine(3)
    with pytest.raises(ObservationError, match=r"no variable `don\[0\]`"):
        machine.offers(0, {"don[0]"})
    with pytest.raises(ValueError, match="states 0 to 1"):
        machine.progress(2, set())
    with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
        _ = Team({"r": machine}).offers
    with pytest.raises(ValueError, match="shaping needs `previous`"):
        Batch(machine, SHAPED).step([0], [[0, 0, 0]])


def test_a_wide_team_reads_only_its_views():
    machine = evolve(chores_machine(20), ignored=[f"other[{n}]" for n in range(20)])
    team, true = Team({"r": machine}, SHAPED), {*machine.sees[2:], *machine.ignored}
    for seen in (true, {name: name in true for name in machine.names}):
        assert team.reset(seen).rewards == {"r": pytest.approx(1.8)}
        assert (team.offers, team.actions) == ({"r": ("do[0]", "do[1]")}, {"r": "do[0]"})


def discounted_returns(team, ticks):
    """What the reset pays counts with the first step."""
    totals = team.reset(ticks[0][0]).rewards
    for time, (view, advance) in enumerate(ticks[1:]):
        if team.status == "running":
            paid = team.step(view, terminated=time == len(ticks) - 2, advance=advance).rewards
            totals = {name: totals[name] + team.rewards.discount**time * paid[name] for name in paid}
    return totals


@settings(max_examples=60)
@given(
    st.sampled_from(["finishing", "ongoing"]).flatmap(
        lambda kind: st.lists(offering_machines((kind,)), min_size=1, max_size=2)
    ),
    ticks,
)
def test_shaping_changes_no_discounted_return(machines, ticks):
    team = Team(dict(enumerate(machines)), SHAPED)
    plain = discounted_returns(team.copy(evolve(SHAPED, shaping=False)), ticks)
    assert discounted_returns(team, ticks) == pytest.approx(plain)


def test_shaping_pays_each_share_and_keeps_the_rest_when_pay_is_given_back():
    other = Machine("o", "finishing", {}, [State(progress=0)], ignored=chores_machine(4).sees)
    team = Team({"r": chores_machine(4), "o": other}, Rewards(shaping=True, discount=0.5))
    done = team.machines["r"].sees
    paid = [team.reset(done[:1]), *(team.step(done[:count]) for count in (3, 4, 3))]
    assert [each.rewards["r"] for each in paid] == [0.25, 0.375 - 0.25, 1 - 0.75, -1 + 0.375]


@settings(max_examples=30)
@given(offering_machines(("ongoing",)), ticks)
def test_batches_and_counterfactuals_shape_as_a_team_does(machine, ticks):
    team, batch = Team({"m": machine}, SHAPED), Batch(machine, SHAPED)
    last = batch.encode([ticks[0][0]])
    states, paid = batch.reset(last)
    assert paid[0] == pytest.approx(team.reset(ticks[0][0]).rewards["m"])
    for view, advance in ticks[1:]:
        if team.status != "running":
            break
        rows, source = batch.encode([view]), team.states["m"]
        expected = team.step(view, advance=advance).rewards["m"]
        states, paid = batch.step(states, rows, advance=advance, previous=last)
        assert (states[0], paid[0]) == (team.states["m"], pytest.approx(expected, abs=1e-5))
        replays = [each.reward for each in team.counterfactuals("m")]
        assert replays[source] == expected
        found = batch.counterfactuals(rows, advance=advance, previous=last)[1]
        assert found[0, :-1] == pytest.approx(replays, abs=1e-5)
        last = rows if advance else last


def test_the_tables_of_a_guarded_machine_grow_with_its_view():
    tables = Batch(chores_machine(100))._tables
    assert (tables.guards.depth, len(tables.guards.columns)) == (100, 202)
    assert tables.offers.circuit.size + tables.progress.circuit.size < 500


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["states", 0, "offers", 0, "guard"], [{"#2": True}], r"offers\[0\].guard\[0\].*no variable `#2`"),
        (["states", 0, "offers", 0, "action"], "", "needs the name of an action"),
        (["states", 0, "action"], "do[0]", "must be the first offer"),
        (["states", 0, "progress", 1, "amount"], 2, r"progress\[1\]: a share .* not 2"),
        (["states", 1, "progress"], 1.5, "from 0 to 1, not 1.5"),
        (["states", 1, "progress"], True, "expected a number"),
        (["conditions", "#1", "count"], 4, "from 0 to 3"),
        (["conditions", "#1", "terms"], [{"#1": True}] * 3, "depends on itself"),
    ],
)
def test_bad_json_names_the_place_and_cause(path, value, message):
    data = plain_json.loads(json.dumps({"r": chores_machine(3)}))
    inner = data["machines"][0]
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    with pytest.raises(FormatError, match=message):
        json.loads(plain_json.dumps(data))


@pytest.mark.parametrize(
    ("count", "true", "false"), [(1, "any", "none"), (2, "at least 2", "fewer than 2"), (3, "all", "not all")]
)
def test_counts_are_said_in_words(count, true, false):
    conditions = {"#1": AtLeast(count, [{"a": True}, {"b": False}, {"a": True, "b": True}])}
    machine = Machine("m", "safety", dict.fromkeys("ab", BOOLEAN), [State()], conditions=conditions)
    texts = [guard_text(machine, [{"#1": truth}]) for truth in (True, False)]
    assert texts == [f"({words} of a, !b, a & b)" for words in (true, false)]


def test_text_hints_and_pictures_show_offers():
    guarded, unfolded = chores_machine(4, "r"), unfolded_chores_machine(2, "r")
    assert "    offers do[3] when !done[3]\n    counts 25% when done[0]" in str(guarded)
    assert "0 (start): offers do[0], do[1]\n" in str(unfolded)
    assert guarded.explain(0, {"done[0]", "done[2]"}) == (
        "r may choose among do[1] and do[3]. It has come 50% of the way. "
        "It moves on when done[1] and done[3]."
    )
    assert [node.lines for node in picture_of([unfolded]).panels[0].nodes[:2]] == [
        ["0: do[0], do[1]"],
        ["1: do[1]", "50% done"],
    ]
    assert "all of done[0], done[1], done[2], done[3] and 26 others" in picture_of([chores_machine(30)]).dot()


def test_each_offer_has_its_partners():
    state = State("", offers=[Offer("go", [{"a": True}]), Offer("lift", together=("m", "n"))])
    machine = Machine("m", "safety", {"a": BOOLEAN}, [state])
    assert (machine.partners(0, "lift"), machine.partners(0, "go")) == (("n",), ())
    assert machine.explain(0, set()) == "m should do lift together with n."
