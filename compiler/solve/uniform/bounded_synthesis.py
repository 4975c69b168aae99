"""The complete search: SAT picks each agent's action for each view, and lost runs teach it.

Counterexample-guided synthesis (Solar-Lezama, 2006). A candidate is model-checked. A run that it
loses becomes a clause, "some agent does something else at some point of this run", so when the
clauses cannot be satisfied, no strategy with this much memory exists. In `tests/cases/shells.team` the
lone player first learns not to choose shell 1, then not shell 2, then not to wait. Only views that
occur in a lost run get variables; the others keep the action of the candidate that it starts from.

With chance, a cycle that needs bad luck proves nothing, so the clause covers its whole end component.
"""

from collections.abc import Iterable, Iterator

from attrs import frozen

from ...base.context import current
from ...game.block import Block, now_bits
from ...game.game import Player
from ...game.goal_product import memory
from ...game.traces import bottom_component, lasso, path_to
from ...logic.bdd import Bdd, first_solution, meets, within
from ...logic.sat import Sat
from ..strategy import Strategy
from ..symbolic.arena import Arena, Rule, Rules


@frozen(eq=False, repr=False)
class _Agent:
    player: Player
    memory: Block
    default: Bdd
    actions: dict[tuple[int, Bdd], dict[int, int]]  # For a memory and a view, each action's literal.
    updates: dict[tuple[int, Bdd], dict[int, int]]  # And each next memory's.


class Controllers:
    """Agents with `size` states of memory each. A patient one keeps its state while its view stays."""

    def __init__(
        self, arena: Arena, moves: Bdd, start: Rules, size: int = 1, *, patient: bool = True
    ) -> None:
        """Only strategies that keep to `moves` are tried."""
        self.is_exhausted = False
        self._is_stuck = False  # A strategy was found that has too many views to exclude.
        self._arena, self._moves, self._patient = arena, moves, patient
        self._system, blocks = arena.system.with_blocks(
            (f"{p.name} memory", size, p.place) for p in arena.team
        )
        self._agents = [
            _Agent(player, block, start[player.name].action, {}, {})
            for player, block in zip(arena.team, blocks, strict=True)
        ]
        self._sat = Sat()

    def strategies(self, rounds: int | None) -> Iterator[Strategy]:
        """Winning strategies, until there are no more or `rounds` candidates have been tried."""
        while rounds != 0 and not self._is_stuck:
            rounds = rounds and rounds - 1
            chosen = self._sat.solve()
            if chosen is None:
                self.is_exhausted = True
                return
            strategy = self._candidate(chosen)
            if not self._learn_from(strategy):
                yield strategy
                self._exclude(strategy, chosen)

    def _candidate(self, chosen: set[int]) -> Strategy:
        manager = self._arena.manager
        rules: dict[str, Rule] = {}
        for agent in self._agents:
            block = agent.memory
            cases = [
                (
                    block.at(state, next=True) & view,
                    next(a for a, literal in options.items() if literal in chosen),
                )
                for (state, view), options in agent.actions.items()
            ]
            action = manager.any_of(case & agent.player.action.at(action) for case, action in cases)
            action |= agent.default & ~manager.any_of(case for case, _ in cases)
            becomes = [
                (next(m for m, literal in options.items() if literal in chosen), block.at(state) & view)
                for (state, view), options in agent.updates.items()
            ]
            listed = manager.any_of(states for _, states in becomes)
            becomes += [(state, block.at(state) & ~listed) for state in range(len(block.values))]
            rules[agent.player.name] = Rule(
                action, (memory(block, becomes, agent.player.name),) * bool(block.now)
            )
        memories = [each for rule in rules.values() for each in rule.memories]
        return Strategy(self._arena.remembering(self._system, memories) if memories else self._arena, rules)

    def _learn_from(self, strategy: Strategy) -> bool:
        """Adds a clause for a run that the strategy loses, if there is one."""
        system, control = strategy.system, self._arena.control
        for layer in system.graph.layers(system.initial):
            strays = strategy.moves_in(layer) & ~self._moves
            if strays.satisfiable():
                trace = path_to(system, control.states(strays))
                last = system.one_of_bits(
                    strays & trace.end & self._updates(strategy), system.step_bits | system.next
                )
                self._forbid([*map(self._same_outcome, trace.prefix), (last, ~self._moves)])
                return True
        if not strategy.losing_hull:
            return False
        trace = lasso(system, strategy.losing_hull)
        prefix, cycle = map(self._same_outcome, trace.prefix), list(map(self._same_fair_outcome, trace.cycle))
        if all(meets(step, moves) for step, moves in cycle):
            self._forbid([*prefix, *cycle])
        else:
            component = bottom_component(system, strategy.losing_hull, trace.end)
            self._forbid(list(prefix), self._changes_in(strategy, component))
        return True

    def _changes_in(self, strategy: Strategy, states: Bdd) -> Iterator[int]:
        """Literals that say that some agent does or remembers something else in one of these states."""
        system = strategy.system
        for agent in self._agents:
            view_bits, rule = now_bits(agent.player.view), strategy.rules[agent.player.name]
            choices = self._arena.manager.all_of([rule.action, *(m.update.diagram for m in rule.memories)])
            for known, _ in system.each_of(states, view_bits.union(agent.memory.now)):
                true, view = first_solution(known & choices), system.one_of_bits(known, view_bits)
                old, new = agent.memory.position(true), agent.memory.position(true, next=True)
                if agent.memory.now:
                    yield -self._update_literals(agent, old, view)[new]
                yield -self._action_literals(agent, new, view)[agent.player.action.position(true)]

    def _updates(self, strategy: Strategy) -> Bdd:
        memories = (each for rule in strategy.rules.values() for each in rule.memories)
        return self._arena.manager.all_of(each.update.diagram for each in memories)

    def _transition(self, step: Bdd) -> Bdd:
        return step.exists(self._arena.manager.cube(self._system.input_bits))

    def _same_outcome(self, step: Bdd) -> tuple[Bdd, Bdd]:
        return step, self._arena.control.outcomes.product(self._transition(step), self._system.next)

    def _same_fair_outcome(self, step: Bdd) -> tuple[Bdd, Bdd]:
        fair = self._arena.manager.all_of(fair for fair in self._system.fairness if meets(fair, step))
        replies = self._system.outcome_bits - self._arena.control.action_bits
        system, transition = self._arena.system, self._transition(step) & fair
        if not system.draws:
            return step, system.steps.product(transition, replies)
        sure = system.for_all_draws(system.steps.product(transition, self._system.next))
        return step, sure.exists(system.manager.cube(replies))

    def _forbid(self, run: list[tuple[Bdd, Bdd]], otherwise: Iterable[int] = ()) -> None:
        """Each step comes with the moves that would have served the other side just as well."""
        manager, system = self._arena.manager, self._system
        everything = manager.cube(system.now)
        clause = list(otherwise)
        pending: dict[_Agent, list[int]] = {agent: [] for agent in self._agents}
        for step, moves in run:
            true = first_solution(step)
            state = system.one_of(step)
            actions = (moves & state).exists(everything) | ~(self._arena.control.enabled & state).exists(
                everything
            )
            alike = {
                agent: agent.player.action.at(agent.player.action.position(true)) for agent in self._agents
            }
            for agent in self._agents:
                view = system.one_of_bits(step, now_bits(agent.player.view))
                old, new = agent.memory.position(true), agent.memory.position(true, next=True)
                if agent.memory.now:
                    pending[agent].append(-self._update_literals(agent, old, view)[new])
                others = manager.all_of(alike[other] for other in self._agents if other is not agent)
                rest = manager.cube(self._arena.control.action_bits.difference(agent.player.action.now))
                alike[agent] = ~(others & ~actions).exists(rest)
                options = self._action_literals(agent, new, view)
                escapes = [
                    lit for a, lit in options.items() if not within(agent.player.action.at(a), alike[agent])
                ]
                # Memory matters only if the agent could do something about the run, then or later.
                if escapes:
                    clause += escapes + pending[agent]
                    pending[agent].clear()
        # On a cycle, later is also earlier.
        self._sat.add(clause + [literal for literals in pending.values() for literal in literals])

    def _action_literals(self, agent: _Agent, state: int, view: Bdd) -> dict[int, int]:
        if (state, view) not in agent.actions:
            block = agent.player.action
            enabled = [
                a for a in range(len(block.values)) if meets(agent.player.enabled.diagram, view & block.at(a))
            ]
            liked = block.position(first_solution(agent.default & view))
            agent.actions[state, view] = self._sat.one_of(enabled or [liked], liked)
        return agent.actions[state, view]

    def _update_literals(self, agent: _Agent, state: int, view: Bdd) -> dict[int, int]:
        if (state, view) not in agent.updates:
            states = range(len(agent.memory.values))
            rows = [self._sat.one_of(states, old) for old in states]
            agent.updates.update({(old, view): row for old, row in enumerate(rows)})
            for row in rows * self._patient:
                for new, literal in row.items():
                    self._sat.add([-literal, rows[new][new]])
        return agent.updates[state, view]

    def _exclude(self, strategy: Strategy, chosen: set[int]) -> None:
        """Asks for a strategy that differs somewhere on this one's runs."""
        system = strategy.system
        reached = system.reachable & self._updates(strategy)
        clause: list[int] = []
        for agent in self._agents:
            view_bits = now_bits(agent.player.view)
            for known, _ in system.each_of(reached, view_bits.union(agent.memory.next)):
                if len(clause) >= current().effort.views_told_apart:
                    self._is_stuck = True
                    return
                state = agent.memory.position(first_solution(known), next=True)
                view = system.one_of_bits(known, view_bits)
                taken = agent.player.action.position(
                    first_solution(strategy.rules[agent.player.name].action & known)
                )
                clause.append(-self._action_literals(agent, state, view)[taken])
        self._sat.add(clause)
