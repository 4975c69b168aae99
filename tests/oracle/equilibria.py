"""The equilibria of a `random_tables.Table` by the published algorithm, one state at a time.

It takes nothing from the compiler, since each goal brings its own parity automaton.
"""

from functools import cache
from itertools import combinations, product

from .graphs import components, explore


def has_good_cycle(start, successors, priorities):
    """Guesses each goal's least recurring priority, and looks for a component that has them all."""
    nodes = explore([start], lambda node: ((target, 0) for target in successors(node)))
    columns = zip(*map(priorities, nodes), strict=True)
    for least in product(*({each for each in column if each % 2 == 0} for column in columns)):
        inside = {node for node in nodes if all(map(int.__ge__, priorities(node), least))}
        graph = {node: [edge for edge in nodes[node] if edge[0] in inside] for node in inside}
        for component in components(graph):
            is_cyclic = any(target in component for node in component for target, _ in graph[node])
            if is_cyclic and tuple(map(min, zip(*map(priorities, component), strict=True))) == least:
                return True
    return False


def solve_parity(nodes, edges, owner, priority):
    """Zielonka's algorithm. Gives the regions of the even and of the odd player."""

    def attractor(found, side):
        while True:
            tests = {node: any if owner[node] == side else all for node in nodes - found}
            new = {node for node, test in tests.items() if test(n in found for n in edges[node] & nodes)}
            if not new:
                return found
            found = found | new

    if not nodes:
        return [set(), set()]
    least = min(priority[node] for node in nodes)
    side = least % 2
    rest = nodes - attractor({node for node in nodes if priority[node] == least}, side)
    lost = attractor(solve_parity(rest, edges, owner, priority)[1 - side], 1 - side)
    if not lost:
        return [set(), nodes] if side else [nodes, set()]
    regions = solve_parity(nodes - lost, edges, owner, priority)
    regions[1 - side] = regions[1 - side] | lost
    return regions


@cache
def punishable(table, player):
    """The pairs of a state and an automaton state from which the others can make the player lose."""
    edges, owner, priority = {}, {}, {}
    for state, at in product(range(len(table.enabled)), range(4)):
        later, priority[state, at] = table.wants[player].read(at, state)
        edges[state, at], owner[state, at] = {(state, at, move) for move in table.moves(state)}, 1
        for node in edges[state, at]:
            edges[node] = {(target, later) for target in table.deviations(state, node[2], player)}
            owner[node], priority[node] = 0, 9
    return solve_parity(set(edges), edges, owner, priority)[1]


def has_run(table, formula, losers):
    """Whether some run satisfies the formula and the other players, and deters the `losers`."""
    goals = [*table.wants, formula]

    @cache
    def successors(node):
        state, ats = node
        later = tuple(goal.read(at, state)[0] for goal, at in zip(goals, ats, strict=True))
        return [
            (table.after[state, move], later)
            for move in table.moves(state)
            if all(
                (s, later[j]) in punishable(table, j)
                for j in losers
                for s in table.deviations(state, move, j)
            )
        ]

    def priorities(node):
        return tuple(goal.read(node[1][i], node[0])[1] for i, goal in enumerate(goals) if i not in losers)

    return has_good_cycle((0, (0,) * len(goals)), successors, priorities)


def fewest_losers(table, formula):
    """The smallest sets of losers that an equilibrium satisfying the formula can have."""
    for size in range(len(table.wants) + 1):
        if found := [each for each in combinations(table.players, size) if has_run(table, formula, each)]:
            return found
    return []
