"""`Settings`: how to train and test."""

from typing import TYPE_CHECKING

from attrs import frozen

if TYPE_CHECKING:
    from .saved_ways import SavedWays

# With the steps that each takes by default.
LEARNER_STEPS = {"explorer": 50_000, "dqprm": 250_000, "centralised": 250_000, "independent": 250_000}
TEST_RULES = ("greedy", "softmax")


@frozen(kw_only=True)
class Settings:
    """The default rate, discount and temperature come from DQPRM. `explorer` learns without them."""

    learner: str = "explorer"
    steps: int | None = None
    seeds: range = range(10)
    test_every: int = 1000
    test: str | None = None  # By default greedy for `explorer`, and softmax for the others.
    rate: float = 0.8
    discount: float = 0.9
    temperature: float = 0.02
    shaping: bool = False  # Of the Q-learners' rewards, by the machines' progress.
    ways: "SavedWays | None" = None  # What `explorer` knows from the start. It then needs no steps.

    @property
    def total_steps(self) -> int:
        return self.steps or (0 if self.ways else LEARNER_STEPS[self.learner])

    @property
    def tests_greedily(self) -> bool:
        return self.test == "greedy" if self.test else self.learner == "explorer"
