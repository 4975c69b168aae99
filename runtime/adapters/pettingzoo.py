"""`TeamWrapper`: a PettingZoo parallel environment whose agents are paid by their machines."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from ..observation import Observation, suggestion
from ..team import Team
from .augmenter import Augmenter
from .episode import Episode, RewardMode, Transition, counterfactual_transitions

ByAgent = dict[Any, Any]


class TeamWrapper(BaseParallelWrapper[Any, Any, Any]):
    """`label(env, observations, infos)` says what holds; it is called once for each reset and step.

    `agents` maps the environment's agents to the names of machines, where those differ. An agent
    without a machine keeps the environment's reward. Each agent's machine state is appended to its
    flattened observation, one-hot and as wide as the largest machine, so that agents can share a policy.
    """

    def __init__(
        self,
        env: ParallelEnv[Any, Any, Any],
        team: Team,
        label: Callable[[Any, ByAgent, ByAgent], Observation],
        *,
        agents: Mapping[Any, str] | None = None,
        reward: RewardMode = "replace",
        flat: bool = True,
    ) -> None:
        if not isinstance(env, ParallelEnv):  # pyright: ignore[reportUnnecessaryIsInstance]
            raise TypeError("TeamWrapper needs a ParallelEnv; pettingzoo.utils.aec_to_parallel makes one")
        super().__init__(env)
        self._episode, self._label = Episode(team, reward), label
        self._machine_of = _match(env.possible_agents, team, agents)
        width = max(len(machine.states) for machine in team.machines.values())
        self._augmenters = {
            agent: Augmenter(env.observation_space(agent), [width], flat) for agent in env.possible_agents
        }
        self.observation_spaces = {agent: each.space for agent, each in self._augmenters.items()}
        self.agents = list(getattr(env, "agents", ()))
        self._before: ByAgent = {}
        self._after: ByAgent = {}
        self._own_rewards: ByAgent = {}

    @property
    def team(self) -> Team:
        """This environment's own copy, with the current states."""
        return self._episode.team

    def observation_space(self, agent: Any) -> spaces.Space[Any]:
        return self._augmenters[agent].space

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        observations, infos = self.env.reset(seed=seed, options=options)
        self._episode.reset(self._label(self.env, observations, infos))
        self.agents = list(self.env.agents)
        self._before = {}
        return self._observe(observations), self._inform(infos)

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        episode = self._episode
        terminated = bool(terminations) and all(terminations.values())
        paid = episode.step(self._label(self.env, observations, infos), terminated)
        self._before, self._own_rewards = self._after, rewards
        rewards = {
            agent: episode.reward(paid[self._machine_of[agent]], own) if agent in self._machine_of else own
            for agent, own in rewards.items()
        }
        if episode.ended:
            terminations = dict.fromkeys(terminations, True)
        self.agents = [] if episode.ended else list(self.env.agents)
        return self._observe(observations), rewards, terminations, truncations, self._inform(infos)

    def counterfactuals(self, agent: Any) -> list[Transition]:
        """The agent's last step, once for each live state of its machine."""
        step = self._before.get(agent), self._own_rewards.get(agent), self._after.get(agent)
        return counterfactual_transitions(
            self._episode, self._machine_of[agent], self._augmenters[agent], *step
        )

    def _observe(self, observations: ByAgent) -> ByAgent:
        states = self.team.states
        self._after = {
            agent: self._augmenters[agent](seen, [states.get(self._machine_of.get(agent, ""))])
            if agent in self._augmenters
            else seen
            for agent, seen in observations.items()
        }
        return dict(self._after)

    def _inform(self, infos: ByAgent) -> ByAgent:
        return {
            agent: {**info, **self._episode.info(self._machine_of[agent])}
            if agent in self._machine_of
            else info
            for agent, info in infos.items()
        }


def _match(possible: Sequence[Any], team: Team, given: Mapping[Any, str] | None) -> dict[Any, str]:
    """The name of each agent's machine. Unless told, `robot[3]` goes with `robot[3]` or `robot_3`."""
    if given is not None:
        for agent, name in given.items():
            team.machine(name)
            if agent not in possible:
                raise ValueError(
                    f"the environment has no agent `{agent}`{suggestion(agent, map(str, possible))}"
                )
        return dict(given)
    matched: dict[Any, str] = {}
    for name in team.machines:
        agent = name if name in possible else name.rstrip("]").replace("[", "_").replace(",", "_")
        if agent not in possible or agent in matched:
            raise ValueError(
                f"the environment has no agent for the machine `{name}`; its agents are {list(possible)}. "
                "Pass agents={environment's agent: machine's name, ...}."
            )
        matched[agent] = name
    return matched
