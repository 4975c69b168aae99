"""What good machines do beyond the guarantees. Each check yields the ways in which a `Play` falls short."""

from collections import defaultdict

from teamc.compiler.logic.kinds import kind_of

from .full_view import winning_positions
from .graphs import explore, has_cycle


def unpunished_violations(play):
    """An agent can tell from its views, without counting steps, that the goal is missed, yet lives on."""
    for agent, machine in zip(play.game.team, play.machines, strict=True):
        for belief, current in _beliefs(play.game, agent, machine):
            if not machine.states[current].failed and all(each in play.game.violated for _, each in belief):
                yield f"{agent} stays in state {current} after a violation that it can see"


def _beliefs(game, agent, machine):
    """The positions that each history of views allows, whatever anyone does, with the machine's state."""

    def split(positions, current):
        by_view = defaultdict(list)
        for position in positions:
            by_view[game.view(agent, position[0])].append(position)
        for view, alike in by_view.items():
            closed = explore(
                alike, lambda at, view=view: (e for e in game.graph[at] if game.view(agent, e[0][0]) == view)
            )
            values = game.states[alike[0][0]]
            yield frozenset(closed), machine.step(current, {name: values[name] for name in machine.sees})[0]

    def edges_from(node):
        targets = {target for position in node[0] for target, _ in game.graph[position]}
        return ((after, 0) for after in split(targets, node[1]))

    return explore(split(game.starts, machine.initial), edges_from)


def unasked_laps(play):
    """With everyone else at rest, an agent whose machine would stop paying can earn laps by disobeying."""
    for index, agent in enumerate(play.game.team):
        if _can_earn_for_ever(play, index, obeys=False) and not _can_earn_for_ever(play, index, obeys=True):
            yield f"{agent} earns laps by undoing its work"


def _can_earn_for_ever(play, index, obeys):
    game, paid = play.game, play.marks[index]

    def edges_from(node):
        asked = play.asked(node)
        moves = [
            move
            for move in (() if play.has_failed(node) else game.moves(node[0][0]))
            if all(move[n] == asked[n] for n in range(len(move)) if obeys or n != index)
        ]
        unpaid = paid if play.states(node)[index].accepting else 0
        return ((target, marks & ~unpaid) for target, marks in play.steps(node, moves, alone=True))

    return has_cycle(explore(play.starts, edges_from), lambda repeated: repeated & paid)


def early_pay(play):
    """A machine of a goal that can be achieved once and for all accepts, and still asks for work."""
    game = play.game
    for node in play.following if is_achievable(game) else ():
        for agent, state in zip(game.team, play.states(node), strict=True):
            if state.accepting and state.action != "wait" and "wait" in game.enabled(agent, node[0][0]):
                yield f"{agent} is paid while it is still asked to {state.action}"


def is_achievable(game):
    """Whether the goal is finishing, and every run that meets it does so after finitely many steps."""
    pending = {
        position: [edge for edge in edges if edge[0][1] not in game.achieved]
        for position, edges in game.graph.items()
    }
    return kind_of(game.monitor) == "finishing" and not has_cycle(pending, game.meets_goal, game.goal_marks)


def _steps_needed(game, starts, choices, is_done):
    """The most steps without delay that the best `choices`, each a list of edges, need. None if unbounded."""
    done = set()
    for steps in range(len(choices)):
        nearer = {
            node
            for node, options in choices.items()
            if is_done(node)
            or any(all(after in done for after, marks in edges if game.is_fair(marks)) for edges in options)
        }
        if nearer.issuperset(starts):
            return steps
        if nearer == done:
            break
        done = nearer
    return None


def plan_length(play):
    """The steps that the machines' plan for an achievable goal takes at worst, if nobody is delayed."""
    choices = {node: [edges] for node, edges in play.following.items()}
    return _steps_needed(play.game, play.starts, choices, lambda node: node[0][1] in play.game.achieved)


def shortest_length(game):
    """The same for the best plan of a team that sees everything, and stays safe under any delay."""
    region = winning_positions(game)
    choices = {}
    for position in region:
        options = (game.steps(position, move) for move in game.moves(position[0]))
        choices[position] = [edges for edges in options if all(after in region for after, _ in edges)]
    return _steps_needed(game, game.starts, choices, lambda position: position[1] in game.achieved)


def needless_actions(play):
    """An agent is asked for an action, though the team would win as soon if it always waited instead."""
    game = play.game
    length = plan_length(play) if is_achievable(game) else None
    asks = {(index, action) for node in play.following for index, action in enumerate(play.asked(node))}
    for index, action in sorted(each for each in asks if each[1] != "wait"):

        def edges_from(node, index=index, action=action):
            move = tuple(
                "wait" if each == (index, action) else each[1] for each in enumerate(play.asked(node))
            )
            return play.steps(node, {move}.intersection(game.moves(node[0][0])))

        graph = explore(play.starts, edges_from)
        if not all(graph.values()) or has_cycle(graph, game.is_loss, game.goal_marks):
            continue
        choices = {node: [edges] for node, edges in graph.items()}
        without = _steps_needed(game, play.starts, choices, lambda node: node[0][1] in game.achieved)
        if length is None or (without is not None and without <= length):
            yield f"{game.team[index]} need never {action}"
