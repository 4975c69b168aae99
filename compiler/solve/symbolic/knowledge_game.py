"""The game on beliefs of a team that pools its views. If even that team loses, ours does.

Reif's construction (1984), with the breakpoints of Miyano and Hayashi (1984): beside its belief the
team keeps the states that still owe a lap, and must empty that set again and again. The debt follows
only steps without delay, since a blind agent may win by trying until a delay ends. In
`tests/cases/shells.team` the lone player's belief always holds both peas, and no choice clears it.

With chance, a debt that bad luck can keep up refutes nothing. The team loses only if it cannot keep to
beliefs in which each state has some way to a lap (Baier, Bertrand and Größer, 2008). It would win by picking
among those ways at random. An agent cannot, so the plan takes the shortest, and may fail.
"""

from collections.abc import Iterator
from itertools import islice

from attrs import frozen

from ...base.context import current
from ...game.block import now_bits
from ...logic.bdd import Bdd, within
from .arena import Plan
from .attractor import Ranking
from .beliefs import Beliefs, as_memory, explore


@frozen
class _Node:
    """The team is to choose, or with `action` set, has chosen."""

    states: Bdd
    owing: Bdd
    action: Bdd | None = None


class _TooWideError(Exception):
    pass


@frozen(eq=False, repr=False)
class Pooled:
    is_lost: bool
    plan: Plan | None
    gave_up: str = ""  # The bound that was hit, if any.


def solve_pooled(ranking: Ranking) -> Pooled:
    effort = current().effort
    if not ranking.plan.is_won:
        return Pooled(False, None)
    try:
        beliefs = _beliefs(ranking)
    except _TooWideError:
        return Pooled(False, None, f"{effort.pooled_joint_actions:,} joint actions in one belief")
    if not beliefs:
        return Pooled(False, None, f"{effort.pooled_beliefs:,} beliefs")
    choice = _winning_choices(beliefs)
    starts = {node for _, node in beliefs.edges[0]}
    if ranking.plan.arena.system.draws and not starts <= choice.keys():
        choice = _hopeful_choices(beliefs, ranking)
    if not starts <= choice.keys():
        return Pooled(ranking.is_bound, None)
    # Only the beliefs that the winning choices lead to become memory.
    kept = explore(beliefs.edges[0], lambda node: beliefs.edges[choice[node]], effort.pooled_beliefs)
    assert kept
    plan = ranking.plan
    manager = plan.arena.manager
    system, memory = as_memory(plan.arena.system, kept.edges, -1, None)
    actions = (
        memory.block.at(number, next=True) & (beliefs.nodes[choice[node] - 1].action or manager.true)
        for number, node in enumerate(kept.nodes, 1)
    )
    best = (manager.any_of(actions) & memory.update.diagram).exists(manager.cube(memory.block.next))
    return Pooled(
        False, Plan(plan.arena.remembering(system, [memory]), plan.region, plan.safe, best & plan.safe)
    )


def _beliefs(ranking: Ranking) -> Beliefs[_Node] | None:
    plan, effort = ranking.plan, current().effort
    arena = plan.arena
    system, control, lap = arena.system, arena.control, arena.lap or arena.manager.true
    view_bits = now_bits(arena.game.view(player.name for player in arena.team))
    states_cube = arena.manager.cube(system.now)

    def split(states: Bdd, owing: Bdd) -> Iterator[tuple[Bdd, _Node]]:
        return ((view, _Node(some, some & owing & ~lap)) for view, some in system.each_of(states, view_bits))

    def expand(node: _Node) -> Iterator[tuple[Bdd, _Node]]:
        if node.action:
            owing = node.owing if node.owing.satisfiable() else node.states
            return split(control.after(node.states & node.action), ranking.prompt.after(owing & node.action))
        safe = ~(node.states & ~plan.safe).exists(states_cube)
        actions = list(islice(system.each_of(safe, control.action_bits), effort.pooled_joint_actions + 1))
        if len(actions) > effort.pooled_joint_actions:
            raise _TooWideError
        return ((action, _Node(node.states, node.owing, action)) for action, _ in actions)

    return explore(split(system.initial, system.initial), expand, effort.pooled_beliefs)


def _winning_choices(beliefs: Beliefs[_Node]) -> dict[int, int]:
    """For each belief from which the debt can be cleared for ever, the chosen node that does so soonest."""
    targets = [[target for _, target in row] for row in beliefs.edges]
    chooser = {
        chosen: n for n, node in enumerate(beliefs.nodes, 1) if not node.action for chosen in targets[n]
    }
    sources: dict[int, list[int]] = {n: [] for n in range(len(targets))}
    for chosen in chooser:
        for target in targets[chosen]:
            sources[target].append(chosen)
    alive = {n for n, node in enumerate(beliefs.nodes, 1) if not node.action}
    while True:
        nearer = [n for n in sorted(alive) if not beliefs.nodes[n - 1].owing.satisfiable()]
        clear = set(nearer)
        missing = {chosen: len(targets[chosen]) for chosen in chooser}
        choice = {chooser[chosen]: chosen for chosen in chooser if not targets[chosen]}
        nearer += [n for n in choice if n not in clear]
        for node in nearer:
            for chosen in sources[node]:
                missing[chosen] -= 1
                if not missing[chosen] and chooser[chosen] in alive and chooser[chosen] not in choice:
                    choice[chooser[chosen]] = chosen
                    if chooser[chosen] not in clear:
                        nearer.append(chooser[chosen])
        if set(choice) == alive:
            return choice
        alive = set(choice)


def _hopeful_choices(beliefs: Beliefs[_Node], ranking: Ranking) -> dict[int, int]:
    """For each belief from which a lap can be kept possible for ever, the chosen node nearest to one."""
    targets = [[target for _, target in row] for row in beliefs.edges]
    alive = {n for n, node in enumerate(beliefs.nodes, 1) if not node.action}
    while True:
        options = {n: [c for c in targets[n] if alive.issuperset(targets[c])] for n in sorted(alive)}
        able = {n for n in alive if options[n]}
        if able == alive:
            choice = _ways_to_a_lap(beliefs, ranking, options)
            if choice.keys() == alive:
                return choice
            able = set(choice)
        alive = able


def _ways_to_a_lap(
    beliefs: Beliefs[_Node], ranking: Ranking, options: dict[int, list[int]]
) -> dict[int, int]:
    """The beliefs in which every state has one, by these chosen nodes."""
    arena, prompt = ranking.plan.arena, ranking.prompt
    manager, lap = arena.manager, arena.lap or arena.manager.true
    states = {n: beliefs.nodes[n - 1].states for n in options}
    sources: dict[int, set[int]] = {n: set() for n in options}
    for n, some in options.items():
        for _, target in (edge for chosen in some for edge in beliefs.edges[chosen]):
            sources[target].add(n)
    ranked = dict.fromkeys(options, manager.false)
    choice: dict[int, int] = {}
    pending = set(options)
    while pending:
        grown: dict[int, Bdd] = {}
        for n in sorted(pending):
            manager.checkpoint()
            found: dict[int, Bdd] = {}
            for chosen in options[n]:
                nearer = manager.any_of((states[t] & lap) | ranked[t] for _, t in beliefs.edges[chosen])
                moves = states[n] & ~ranked[n] & (beliefs.nodes[chosen - 1].action or manager.true)
                found[chosen] = prompt.states(prompt.towards(nearer, moves))
            if (new := manager.any_of(found.values())).satisfiable():
                grown[n] = new
                if within(ranked[n], lap) and (n not in choice or not within(new, lap)):
                    choice[n] = max(
                        found, key=lambda c: [arena.system.count(found[c] & s) for s in (~lap, lap)]
                    )
        for n, new in grown.items():
            ranked[n] |= new
        pending = {source for n in grown for source in sources[n] if ranked[source] != states[source]}
    return {n: chosen for n, chosen in choice.items() if ranked[n] == states[n]}
