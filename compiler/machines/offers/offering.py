"""`Offering`: a strategy that leaves each agent a choice of actions."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from attrs import evolve, frozen

from ...game.game import Player
from ...game.knowledge import Knower
from ...game.partners import with_partners_meeting
from ...game.system import System
from ...logic.bdd import Bdd
from ...model.results import Plans
from ...solve.strategy import Strategy
from ...solve.symbolic.arena import Rule


@frozen(eq=False, repr=False, slots=False)
class Offering(Strategy):
    """A rule may allow several actions in one local state."""

    base: Strategy  # Its action is first wherever it is offered.
    first: Mapping[str, Bdd]
    order: Mapping[str, Sequence[str]]  # Of the other offers. It may leave some actions out.
    plans: Plans

    @cached_property
    def system(self) -> System:
        """The runs on which the whole team takes offers."""
        arena = self.arena
        if arena.system is self.base.arena.system and all(
            rule.action == self.base.rules[name].action for name, rule in self.rules.items()
        ):
            return self.base.system
        system = arena.system.restricted(map(self.obeyed_by, arena.team))
        choosy = [
            player for player in arena.team if self.rules[player.name].action != self.first[player.name]
        ]
        if not any(action.partners for each in choosy for action in arena.game.task.agent[each.name].actions):
            return system
        offered = {
            player: self.knower(player).states(self.rules[player.name].action) for player in arena.team
        }
        return with_partners_meeting(system, arena.game, offered, choosy)

    @property
    def is_one_plan(self) -> bool:
        """Whether nobody ever has a choice."""
        return all(rule.action == self.first[name] for name, rule in self.rules.items())

    def knower(self, player: Player) -> Knower:
        return Knower(self.arena.system, player.view, self.rules[player.name].memories)

    def first_only(self) -> "Offering":
        rules = {name: Rule(self.first[name], rule.memories) for name, rule in self.rules.items()}
        return evolve(self, rules=rules, plans=Plans.ONE)


def only(strategy: Strategy, plans: Plans) -> Offering:
    first = {name: rule.action for name, rule in strategy.rules.items()}
    return Offering(strategy.arena, strategy.rules, strategy, first, {}, plans)
