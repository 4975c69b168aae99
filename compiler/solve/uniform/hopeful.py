"""`Hopes`: the actions that look useful to each agent on what it knows, best first. They need not win."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

from ....runtime.digraphs import components, reaching
from ...base.context import remembered
from ...game.game import Player
from ...game.goal_product import Memory, evaluate
from ...game.knowledge import Knower, followable_parts
from ...logic.bdd import Bdd, and_exists, meets
from ...logic.expr import Chose, Expr, any_of
from ...logic.ltl.automaton import Acceptance, Both, Fin, Inf, MarkedEdge, Part
from ..strategy import Strategy, resting_rule
from ..symbolic.arena import Arena, Rule
from ..symbolic.prospects import prospects_of
from .relevance import Usefulness, Uses, useful_actions
from .spoiling import spoiling

Choices = Sequence[tuple[str, Bdd]]  # Actions, best first, each with the local states that it is for.


class Hopes:
    def __init__(self, arena: Arena, states: Bdd) -> None:
        """`states` are those that the agents take to be possible."""
        self._arena, self._states = arena, states
        self.has_dropped = False  # Whether some useful action was left out for what it would undo.
        self.of = cache(self._of)

    @property
    def is_whole(self) -> bool:
        return self._uses.is_whole

    def _of(self, player: Player, memories: tuple[Memory, ...]) -> Choices:
        knower = Knower(self._arena.system, player.view, memories)
        possible, own = knower.may(self._states), self._arena.manager.cube(player.action.now)

        def local(action: str) -> Bdd:
            """Local states that cannot occur fall whichever way keeps the diagram small."""
            useful = self._uses.by_choice[Chose(player.name, action)].states
            exact = knower.may(self._states & useful)
            enabled = and_exists(player.enabled.diagram, player.action.equals(action), own)
            if exact == enabled & possible:
                return enabled if exact.satisfiable() else exact
            wide = knower.may(useful)
            return wide if exact == wide & possible and wide.node_count() < exact.node_count() else exact

        choices = ((action, local(action)) for action in self.order(player))
        return [(action, states) for action, states in choices if states.satisfiable()]

    def order(self, player: Player) -> list[str]:
        """Nearest to the goal first. Teammates begin a list of equals at different places, so that they
        share the work, but all take joint actions in one order, so that they meet."""
        team = self._arena.team
        ranked: dict[tuple[int, bool], list[str]] = {}
        for action in self._arena.game.task.agent[player.name].actions:
            if use := self._uses.by_choice.get(Chose(player.name, action.name)):
                ranked.setdefault((use.depth, bool(action.partners)), []).append(action.name)
        order: list[str] = []
        for (_, is_joint), equals in sorted(ranked.items()):
            first = 0 if is_joint else team.index(player) * len(equals) // len(team)
            order += equals[first:] + equals[:first]
        return order

    def depth(self, player: Player, action: str) -> int:
        use = self._uses.by_choice.get(Chose(player.name, action))
        return use.depth if use else -1

    @cached_property
    def spoiling(self) -> Mapping[Chose, Bdd]:
        """Where each action would undo a part of the goal."""
        return spoiling(self._arena.game, self._arena.team, self._wants)

    @cached_property
    def _wants(self) -> Sequence[tuple[Expr, Bdd]]:
        return list(self._wanted(self._arena.goal.acceptance, self._arena.manager.true))

    @cached_property
    def _uses(self) -> Uses:
        arena = self._arena
        if arena.goal.kind == "safety":
            return Uses({}, True)
        uses = useful_actions(arena.game, self._wants)
        if arena.game.is_wide:  # Finding these by counterexamples would take too long.
            false = arena.manager.false
            kept = {
                c: u._replace(states=u.states & ~self.spoiling.get(c, false))
                for c, u in uses.by_choice.items()
            }
            self.has_dropped = kept != uses.by_choice
            uses = uses._replace(by_choice=kept)
        return self._through_pulses(uses) if arena.goal.kind == "ongoing" else uses

    def _wanted(self, acceptance: Acceptance, states: Bdd) -> Iterator[tuple[Expr, Bdd]]:
        arena, goal = self._arena, self._arena.goal
        if isinstance(acceptance, Inf | Fin):
            memory, part = goal.memories[acceptance.mark], goal.monitor.parts[acceptance.mark]
            states &= self._awaited(acceptance)
            alike: dict[Expr, list[int]] = {}  # A counter has many states that want the same.
            for state, edges in enumerate(self._onward(part, isinstance(acceptance, Inf))):
                alike.setdefault(any_of(edge.guard for edge in edges), []).append(state)
            for wanted, values in alike.items():
                after = arena.manager.any_of(memory.block.at(value, next=True) for value in values)
                # Where it holds, nothing is lacking anyway. With those states the set is often far simpler.
                holding = memory.block.among(values) & arena.game.encoder.condition(wanted)
                yield wanted, states & (memory.leading_to(after) | holding)
            return
        if not isinstance(acceptance, Both):
            states &= ~evaluate(arena.manager, acceptance, goal.met.__getitem__)
        for member in acceptance.members:
            yield from self._wanted(member, states)

    def _awaited(self, leaf: Inf | Fin) -> Bdd:
        """Where some agent that counts this duty has yet to meet it in this lap."""
        arena = self._arena
        awaiting = [
            record.awaiting(number)
            for record in arena.records
            if leaf in arena.goal.recurring and len(record.tally.duties) > 1
            for number, leaves in enumerate(record.tally.leaves)
            if leaf in leaves
        ]
        return arena.manager.any_of(awaiting) if awaiting else arena.manager.true

    def _onward(self, part: Part, wants_marks: bool) -> list[list[MarkedEdge]]:
        """For each state, the edges that are good, that come nearer to one, or that cannot be undone."""
        game = self._arena.game
        rows = [
            [edge for edge in edges if meets(game.encoder.condition(edge.guard), self._states)]
            for edges in part.edges
        ]
        pairs = [(state, edge.target) for state, edges in enumerate(rows) for edge in edges]
        good = [[edge for edge in edges if edge.marked == wants_marks] for edges in rows]
        alive = reaching(pairs, (state for state, edges in enumerate(good) if edges))
        onward = [[edge for edge in edges if edge.target in alive] for edges in good]
        component = components({state: [edge.target for edge in edges] for state, edges in enumerate(rows)})
        sources: dict[int, list[int]] = {}
        for source, target in pairs:
            sources.setdefault(target, []).append(source)
        layer = nearer = {state for state, edges in enumerate(onward) if edges}
        while layer := {source for target in layer for source in sources.get(target, ())} - nearer:
            for state in layer:
                onward[state] = [
                    edge
                    for edge in rows[state]
                    if edge.target in nearer
                    or (edge.target in alive and component[edge.target] != component[state])
                ]
            nearer |= layer
        return onward

    def _through_pulses(self, uses: Uses) -> Uses:
        """What is met for one step only lacks nothing now, but work for the next lap need not wait."""
        arena, manager = self._arena, self._arena.manager
        met = self._states & arena.goal.achieved & ~arena.goal.won
        if not met.satisfiable():
            return uses
        graph = arena.system.restricted(map(arena.idle, arena.team)).graph
        fading = met & ~graph.before(arena.goal.achieved)
        if not fading.satisfiable():
            return uses
        later = graph.after(fading)

        def extended(choice: Chose, use: Usefulness) -> Usefulness:
            player = arena.game.players[choice.agent]
            own = manager.cube(player.action.now)
            enabled = and_exists(player.enabled.diagram, player.action.equals(choice.action), own)
            return use._replace(states=use.states | (fading & enabled & graph.before(use.states & later)))

        return uses._replace(by_choice={each: extended(each, use) for each, use in uses.by_choice.items()})


hopes_of = remembered(Hopes)


def first_of(player: Player, choices: Choices, otherwise: Bdd) -> Bdd:
    """One action for each local state."""
    for action, states in reversed(choices):
        otherwise = states.ite(player.action.equals(action), otherwise)
    return otherwise


def hopeful_strategy(arena: Arena) -> Strategy:
    """Each agent takes the first action that looks useful. It needs no diagram of the team's joint action."""
    prospects = prospects_of(arena)
    hopes = hopes_of(arena, prospects.live)
    rules: dict[str, Rule] = {}
    for player in arena.team:
        memories = followable_parts(arena.system, arena.goal, player.view, prospects.seen) or ()
        memories = () if arena.game.task.memoryless else memories
        resting = resting_rule(arena.game, player)
        rules[player.name] = Rule(first_of(player, hopes.of(player, memories), resting), memories)
    return Strategy(arena, rules)
