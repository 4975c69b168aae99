"""Brute force over uniform strategies in which each agent has `size` states of memory.

A table gives an agent's next memory and action for each memory and view. Entries are filled in as runs
reach them. When a partial table allows a lost run, the search goes back to the last entry that it used.
"""

from itertools import count

from .graphs import TooLargeError, cycles, explore


def find_controllers(game, size=1, *, region=None, tries=3_000):
    """A winning table, or None if there is none. Runs that leave `region` are taken to be lost."""
    tried = count()
    if region is None:
        region = {position for position in game.graph if position[1] not in game.violated}

    def search(table):
        """A winning table that extends this one, or else the set of entries that rule one out."""
        if next(tried) == tries:
            raise TooLargeError
        graph = runs_of(game, table)
        if (lost := _lost_run(game, graph, region)) is not None:
            return {key for node in lost for key in _keys(game, node)}
        missing = ((key, node) for node in graph for key in _keys(game, node) if key not in table)
        key, node = next(missing, (None, None))
        if key is None:
            return table
        agent, blamed = key[0], set()
        # Memories that are not in use yet are all alike.
        used = max((memory for (owner, _, _), (memory, _) in table.items() if owner == agent), default=0)
        for memory in range(min(size, used + 2)):
            for action in game.enabled(agent, node[0][0]):
                found = search({**table, key: (memory, action)})
                if isinstance(found, dict) or key not in found:
                    return found
                blamed |= found - {key}
        return blamed

    found = search({})
    return found if isinstance(found, dict) else None


def _keys(game, node):
    (state, _), memories = node
    return [
        (agent, memory, game.view(agent, state)) for agent, memory in zip(game.team, memories, strict=True)
    ]


def runs_of(game, table):
    """The runs as far as the table goes. A node is a position, and the memories before they read it."""

    def edges_from(node):
        entries = list(map(table.get, _keys(game, node)))
        if None in entries:
            return []
        memories, move = zip(*entries, strict=True)
        return [((target, memories), marks) for target, marks in game.steps(node[0], move)]

    return explore([(start, (0,) * len(game.team)) for start in game.starts], edges_from)


def _lost_run(game, graph, region):
    """Nodes that a lost run keeps to. For a run that leaves the region, the last one does not matter."""
    outside = next((node for node in graph if node[0] not in region), None)
    nodes = [outside] if outside else list(next(cycles(graph, game.is_loss, game.goal_marks), ()))
    if not nodes:
        return None
    parents = {node: None for node in graph if node[0] in game.starts and not any(node[1])}
    for node, edges in graph.items():
        for target, _ in edges:
            parents.setdefault(target, node)
    path = [nodes[0]]
    while parents[path[-1]]:
        path.append(parents[path[-1]])
    return path[1:] if outside else path + nodes
