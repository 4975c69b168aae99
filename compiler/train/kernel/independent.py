"""Independent Q-learning (Tan, 1993) without machines: an agent has its cell and the team's reward."""

from .grid import Controls, Terrain
from .jit import VERSION, Floats, Ints, entry
from .policy import Policy, Tuning, highest
from .rules import RUNNING, STATUS, Rules, team_progress, team_reward
from .team import Play, advance, begin, choose_moves


@entry
def train_independent(
    rules: Rules,
    terrain: Terrain,
    controls: Controls,
    play: Play,
    policy: Policy,
    tuning: Tuning,
    betas: Floats,
    before: Ints,
    age: int,
    steps: int,
    _version: int = VERSION,
) -> int:
    """Takes and gives the age of the episode in `play`. At the limit, another begins.

    Each agent has one stage. `before` is room for their cells.
    """
    values = policy.values
    for _ in range(steps):
        if age == tuning.limit or play.registers[STATUS] != RUNNING:
            begin(rules, terrain, play)
            age = 0
        age += 1
        earned = team_reward(rules, play.registers) + tuning.shaping * team_progress(rules, play.registers)
        for agent in range(rules.walkers):
            before[agent] = play.cells[agent]
        choose_moves(rules, controls, play, policy, betas)
        advance(rules, terrain, controls, play)
        potential = tuning.shaping * team_progress(rules, play.registers)
        for agent in range(rules.walkers):
            worth = team_reward(rules, play.registers) - earned
            if play.registers[STATUS] == RUNNING:
                later = highest(values[agent, play.cells[agent]], controls.moves[agent])
                worth += tuning.discount * (later + potential)
            own = values[agent, before[agent]]
            own[play.moves[agent]] += tuning.rate * (worth - own[play.moves[agent]])
    return age
