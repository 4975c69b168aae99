"""`JaxTeam` against `Team`, and the JaxMARL wrapper against the episodes of the other wrappers."""

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from support.compiling import build
from support.hand_machines import chores
from support.sample_machines import VARIABLES, VIEWS, any_machines
from teamc.runtime import Machine, ObservationError, Rewards, State, Status, Team, Tick, tables
from teamc.runtime.adapters.episode import Episode

jax = pytest.importorskip("jax")
jnp = jax.numpy

from teamc.runtime.jax import JaxTeam  # noqa: E402

SHAPED = Rewards(success=2, step_cost=0.5, discount=0.5, shaping=True)
EPISODES, STEPS = 40, 7


def expected_episode(team, views, terminated, advance):
    """After each step: states, status, rewards, progress, offers and head starts."""
    width = max(len(machine.mask_actions) for machine in team.machines.values())
    for step, view in enumerate(views):
        if not step:
            paid = team.reset(view).rewards
        elif team.status is Status.RUNNING:
            paid = team.step(view, terminated=terminated[step], advance=advance[step]).rewards
        else:
            paid = dict.fromkeys(paid, 0)
        masks = np.zeros((len(paid), width))
        for mask, (name, offers) in zip(masks, team.offers.items(), strict=True):
            mask[[team.machines[name].mask_actions.index(action) for action in offers]] = 1
        by_agent = (team.states, paid, team.progress, {name: team.head_start.get(name, 0) for name in paid})
        yield list(Status).index(team.status), *([*each.values()] for each in by_agent), masks


def traced_episode(pure, views, terminated, advance):
    def report(state, paid):
        return state.status, state.states, paid, pure.progress(state), state.head_start, pure.offers(state)

    def step(state, now):
        state, paid = pure.step(state, now[0], terminated=now[1], advance=now[2])
        return state, report(state, paid)

    state, paid = pure.reset({name: values[0] for name, values in views.items()})
    rest = jax.lax.scan(step, state, jax.tree.map(lambda each: each[1:], (views, terminated, advance)))[1]
    return jax.tree.map(lambda one, more: jnp.concatenate([one[None], more]), report(state, paid), rest)


def compare(team, views, random):
    flags = random.random((2, EPISODES, STEPS)) < np.array([0.15, 0.8])[:, None, None]
    domains = {name: domain for each in team.machines.values() for name, domain in each.variables.items()}
    columns = {
        name: np.array([[domain.index(v[name]) if name == "é" else v[name] for v in run] for run in views])
        for name, domain in domains.items()
    }
    pure = JaxTeam(team)
    found = jax.jit(jax.vmap(lambda *inputs: traced_episode(pure, *inputs)))(columns, *flags)
    for number, inputs in enumerate(zip(views, *flags, strict=True)):
        for ours, expected in zip(found, zip(*expected_episode(team, *inputs), strict=True), strict=True):
            np.testing.assert_allclose(np.asarray(ours)[number], expected, atol=1e-5)


@pytest.mark.parametrize("most_cells", [0, tables.MOST_CELLS], ids=["diagrams", "look-ups"])
@settings(max_examples=5, deadline=None)
@given(
    st.sampled_from(["finishing", "ongoing", "safety"]).flatmap(
        lambda kind: st.lists(any_machines((kind,)), min_size=2, max_size=2)
    ),
    st.sampled_from(
        [
            SHAPED,
            Rewards(),
            Rewards(success=2, progress=True),
            Rewards(success=3, failure=-2, step_cost=0.25, horizon=4),
        ]
    ),
    st.integers(0, 99),
)
def test_it_is_a_team_under_jit_vmap_and_scan(most_cells, machines, rewards, seed):
    random = np.random.default_rng(seed)
    views = [[VIEWS[n] for n in run] for run in random.integers(len(VIEWS), size=(EPISODES, STEPS))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "MOST_CELLS", most_cells)
        compare(Team(dict(zip("ab", machines, strict=True)), rewards), views, random)


@pytest.mark.parametrize("size", [7, 20])
def test_built_machines_are_shaped_and_offer_alike(size):
    random = np.random.default_rng(0)
    done = random.integers(STEPS, size=(EPISODES, 1, size)) <= np.arange(STEPS)[:, None]
    views = [[{f"done[{n}]": bool(v) for n, v in enumerate(row, 1)} for row in run] for run in done]
    compare(Team(build(chores(size)).machines, SHAPED), views, random)


def test_observations_are_checked_as_far_as_tracing_allows():
    seeing = Machine("a", "safety", VARIABLES, [State(accepting=True)])
    pure = JaxTeam(Team({"a": seeing, "b": evolve(seeing, variables={}, ignored=tuple(VARIABLES))}))
    state, paid = pure.reset(VIEWS[0])
    assert paid.tolist() == [0, 0]
    for wrong in ({"n": jnp.array(3)}, {"é": jnp.array(-1)}, {"n": jnp.array(0.5)}):
        assert jnp.isnan(pure.step(state, VIEWS[0] | wrong)[1]).all()
    for wrong, complaint in [
        (VIEWS[0] | {"é": "lowe"}, "did you mean `low`"),
        (VIEWS[0] | {"abc": True}, "no variable `abc`"),
        (VIEWS[0] | {"n": jnp.zeros(4)}, "use jax.vmap"),
        ({"a": True}, "lacks `ab`"),
    ]:
        with pytest.raises(ObservationError, match=complaint):
            pure.step(state, wrong)


@pytest.fixture(scope="module")
def yard():
    """Of three agents, the last has no machine. Action `n` does chore `n`, and an episode has four steps."""
    environments = pytest.importorskip("jaxmarl.environments")

    class Yard(environments.MultiAgentEnv):
        def __init__(self, start):
            super().__init__(3)
            self.start, self.agents = jnp.array(start, bool), ["robot_2", "robot_1", "cat"]
            self.observation_spaces = dict.fromkeys(self.agents, environments.spaces.Box(0, 4, (1,)))

        def get_obs(self, state):
            return dict.fromkeys(self.agents, state[1][None] * 1.0)

        def reset(self, key):
            state = self.start, jnp.array(0)
            return self.get_obs(state), state

        def step_env(self, key, state, actions):
            state = state[0] | (jnp.arange(1, len(self.start) + 1) == actions["robot_1"]), state[1] + 1
            dones = dict.fromkeys([*self.agents, "__all__"], state[1] == 4)
            return self.get_obs(state), state, dict.fromkeys(self.agents, 10.0), dones, {}

    return Yard


def label(env, state, previous):
    return Tick({f"done[{n}]": value for n, value in enumerate(state[0], 1)}, advance=state[1] != 2)


@pytest.mark.parametrize("start", [[0, 0], [1, 1], [0, 0, 1, 1, 1, 1, 1]])
def test_the_wrapper_pays_ends_and_resets_as_the_others_do(yard, start):
    from teamc.runtime.adapters.jaxmarl import JaxMARLTeamWrapper

    team, bare, key = Team(build(chores(len(start))).machines, SHAPED), yard(start), jax.random.key(0)
    env, episode = JaxMARLTeamWrapper(bare, team, label, reward="add"), Episode(team, "add")
    state, ends = env.reset(key)[1], True
    for chore in [0, 1, 0, 0, 1, 2, 0, 2, 0, 1, 0]:
        if ends:
            inner = bare.reset(key)[1]
            episode.reset(label(bare, inner, inner))
        actions = dict.fromkeys(env.agents, chore)
        observations, state, rewards, dones, info = env.step(key, state, actions)
        inner = bare.step_env(key, inner, actions)[1]
        paid = episode.step(label(bare, inner, inner), bool(inner[1] == 4))
        ends = episode.ended or bool(inner[1] == 4)
        expected = [10 + paid["robot[2]"], 10 + paid["robot[1]"], 10]
        assert [float(rewards[agent]) for agent in env.agents] == pytest.approx(expected, abs=1e-5)
        assert {bool(done) for done in dones.values()} == {ends}
        assert info["machine_state"].tolist() == [*episode.states[::-1], -1]
        assert info["team_succeeded"].tolist() == [episode.ended] * 3
        seen = observations["robot_1"]
        assert env.observation_space("robot_1").contains(seen) and not observations["cat"][1:].any()
        assert seen[0] == (0 if ends else inner[1])
        if not ends:
            mask = episode.mask("robot[1]") if episode.shows_offers else []
            assert seen[1:].tolist() == [*np.eye(max(episode.widths))[episode.states[0]], *mask]


def test_other_wrappers_go_outside(yard):
    from jaxmarl.wrappers.baselines import LogWrapper
    from teamc.runtime.adapters.jaxmarl import JaxMARLTeamWrapper

    team, key = Team(build(chores(2)).machines), jax.random.key(0)
    with pytest.raises(TypeError, match="put other wrappers outside"):
        JaxMARLTeamWrapper(LogWrapper(yard([0, 1])), team, label)
    env = LogWrapper(JaxMARLTeamWrapper(yard([0, 1]), team, label, augment=False))
    observations, *_, info = env.step(key, env.reset(key)[1], dict.fromkeys(env.agents, 1))
    assert (info["returned_episode_returns"].tolist(), observations["cat"].shape) == ([1, 1, 10], (1,))
