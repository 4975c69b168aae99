"""Trains each player of Level-Based Foraging alone, with simulated teammates, and tests them together."""

from functools import partial
from random import Random
from typing import Any

import gymnasium
from foraging import distances, environment, label, make
from ppo import COPIES, learner
from stable_baselines3.common.vec_env import DummyVecEnv
from teamc.runtime import Team
from teamc.runtime.adapters.solo import SoloWrapper
from train_foraging import REWARDS, SETTINGS

STEPS = 65_536  # For each player.
STAY, LOAD = 0, 5


class Alone(gymnasium.Wrapper[Any, Any, Any, Any]):
    """One player's side of the game. The others wander, until the wrapper says what they have done."""

    def __init__(self, place: int) -> None:
        super().__init__(environment())
        self.place, self.action, self.arrived, self.random = place, STAY, set[int](), Random()
        self.observation_space = self.env.observation_space[place]
        self.action_space = self.env.action_space[place]

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        observations, info = self.env.reset(seed=seed)
        self.action, self.random = STAY, Random(int(self.np_random.integers(2**32)))
        return observations[self.place], info

    def step(self, action: Any) -> Any:
        actions = [
            STAY if n in self.arrived else self.random.randrange(LOAD) for n in range(self.unwrapped.n_agents)
        ]
        actions[self.place] = self.action = action
        observations, _, *rest = self.env.step(actions)
        return observations[self.place], 0.0, *rest


def own_label(env: Alone, observation: Any, info: Any) -> dict[str, Any]:
    seen = label(env, observation, info)
    return {name: seen[name] for name in ("left", f"beside[{env.place + 1}]")}


def is_loading(env: Alone, action: str) -> bool:
    return env.action == LOAD and all(label(env, None, None).values())


def follow(env: Alone, changes: Any) -> None:
    """Makes the simulated changes in the field."""
    game, foods = env.unwrapped, distances(env)
    row, column = min(foods, key=lambda food: sum(foods[food]))
    if changes.get("left", len(foods)) < len(foods):
        game.field[row, column] = 0
    for n, player in enumerate(game.players):
        is_beside = changes.get(f"beside[{n + 1}]", n in env.arrived)
        if is_beside and n != env.place and foods[row, column][n] > 1:
            sides = {(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)}
            player.position = env.random.choice(sorted(sides - {each.position for each in game.players}))
        env.arrived = env.arrived | {n} if is_beside else env.arrived - {n}
    game.test_gen_valid_moves()  # The game lists the legal moves a step ahead.


def train(team: Team, steps: int, seed: int = 0, **settings: Any) -> list[Any]:
    def alone(place: int, agent: str) -> SoloWrapper:
        hooks = {"in_position": is_loading, "notify": follow}
        return SoloWrapper(Alone(place), team, own_label, agent=agent, offers=True, **hooks)

    players = (DummyVecEnv([partial(alone, *player)] * COPIES) for player in enumerate(team.machines))
    return [
        learner(env, seed * len(team.machines) + n, **settings).learn(steps) for n, env in enumerate(players)
    ]


def finished_together(team: Team, models: list[Any], episodes: int = 200) -> float:
    """The share of episodes in which all the food is eaten."""
    env, finished = make(team), 0
    for episode in range(episodes):
        observations, ends = env.reset(seed=10**6 + episode)[0], [False]
        while not any(ends):
            views = zip(models, observations, strict=True)
            actions = [model.predict(model.env.normalize_obs(seen))[0].item() for model, seen in views]
            observations, _, *ends, _ = env.step(actions)
        finished += not env.unwrapped.field.any()
    return finished / episodes


if __name__ == "__main__":
    from foraging_rm import team

    share = finished_together(team, train(team.copy(REWARDS), STEPS, **SETTINGS))
    print(f"Together they eat all the food in {share:.0%} of the episodes.")
