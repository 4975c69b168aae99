"""What good machines do beyond the guarantees. Each check yields the ways in which a `Play` falls short."""

from collections import defaultdict

from teamc.compiler.logic.ltl.kinds import kind_of

from .full_view import winning_positions
from .graphs import explore, has_cycle
from .guarantees import Play
from .mutations import changed


def unpunished_violations(play):
    """The goal is missed whatever the variables that an agent does not see were, yet its machine lives on."""
    game = play.game
    for agent, machine in zip(game.team, play.machines, strict=True):
        for _, automata, current in _readings(game, agent, machine):
            if automata <= game.violated and not machine.states[current].failed:
                yield f"{agent} stays in state {current} after a violation that it can see"


def _readings(game, agent, machine):
    """On any run: the state, where the agent's views may have led the automata, and the machine's state."""
    alike = defaultdict(list)
    for state in range(len(game.states)):
        alike[game.view(agent, state)].append(state)

    def read(automata, current, state):
        after = {game.read(each, other)[0] for each in automata for other in alike[game.view(agent, state)]}
        values = {name: game.states[state][name] for name in machine.sees}
        return state, frozenset(after), machine.step(current, values)[0]

    def edges_from(node):
        state, automata, current = node
        later = {after for move in game.moves(state) for after, _ in game.outcomes(state, move)}
        return ((read(automata, current, after), 0) for after in later)

    unread = [(0,) * len(game.monitor.parts)]
    return explore((read(unread, machine.initial, state) for state, _ in game.starts), edges_from)


def unasked_laps(play):
    """Obedience is paid only so often, but one agent can earn for ever by disobeying, all on its own."""
    for index, agent in enumerate(play.game.team):

        def disobeying(node, index=index):
            asked = play.asked(node)
            moves = [
                move
                for move in (() if play.has_failed(node) else play.game.moves(node[0][0]))
                if move[:index] + move[index + 1 :] == asked[:index] + asked[index + 1 :]
            ]
            return play.steps(node, moves, alone=True)

        if not _pays_for_ever(play, index, play.following) and _pays_for_ever(
            play, index, explore(play.starts, disobeying)
        ):
            yield f"{agent} earns laps by undoing its work"


def _pays_for_ever(play, index, graph):
    payments = {
        node: [(target, 0 if play.states(node)[index].accepting else marks) for target, marks in edges]
        for node, edges in graph.items()
    }
    return has_cycle(payments, lambda repeated: repeated & play.marks[index])


def punished_detours(play):
    """A lone agent that sees everything fails, though it could still meet an achievable goal."""
    game = play.game
    if len(game.team) == 1 and game.is_open_book and is_achievable(game) and not play.machines[0].clocked:
        region = winning_positions(game)
        for node in play.free:
            if play.has_failed(node) and node[0] in region:
                yield f"{game.team[0]} fails in {game.states[node[0][0]]}, from where it can win"


def work_after_the_end(play):
    """An agent that sees everything is still asked for work when the goal has been achieved for good."""
    game = play.game
    for node in play.following if game.is_open_book else ():
        for agent, action in zip(game.team, play.asked(node), strict=True):
            if node[0][1] in game.achieved and action != "wait" and "wait" in game.enabled(agent, node[0][0]):
                yield f"{agent} is asked to {action} after the goal is achieved"


def is_achievable(game):
    """Whether the goal is finishing, and every run that meets it does so after finitely many steps."""
    pending = {
        position: [edge for edge in edges if edge[0][1] not in game.achieved]
        for position, edges in game.graph.items()
    }
    return kind_of(game.monitor) == "finishing" and not has_cycle(pending, game.meets_goal, game.goal_marks)


def _least_delayed(game, edges):
    """The targets of the steps with no delay, or with as few as a contested `exclusive` allows."""
    prompt = [(marks & game.fair_marks).bit_count() for _, marks in edges]
    return [after for (after, _), count in zip(edges, prompt, strict=True) if count == max(prompt)]


def _steps_needed(game, starts, choices):
    """From each start, the most steps without delay that the best of `choices` need, or infinity.

    A node begins with a position, and its choices are lists of edges.
    """
    needed = {node: 0 for node in choices if node[0][1] in game.achieved}
    for steps in range(1, len(choices)):
        needed |= {
            node: steps
            for node, options in choices.items()
            if node not in needed
            and any(all(after in needed for after in _least_delayed(game, edges)) for edges in options)
        }
    return [needed.get(start, float("inf")) for start in starts]


def _lengths(play):
    return _steps_needed(play.game, play.starts, {node: [edges] for node, edges in play.following.items()})


def long_plans(play):
    """A team that sees everything could achieve the goal sooner, and still be safe under any delay."""
    game = play.game
    if game.is_open_book and is_achievable(game):
        region, choices = winning_positions(game), {}
        for position in region:
            options = (game.steps(position, move) for move in game.moves(position[0]))
            safe = (edges for edges in options if all(after in region for after, _ in edges))
            choices[position,] = [[((after,), marks) for after, marks in edges] for edges in safe]
        shortest = _steps_needed(game, [(start,) for start in game.starts], choices)
        if (lengths := _lengths(play)) != shortest:
            yield f"the plan takes {lengths} steps from its starts, where {shortest} would do"


def needless_actions(play):
    """With waiting in place of some work, the goal would be as safe, or achieved as soon."""
    game = play.game
    is_timed = is_achievable(game)
    for index, work, numbers in _kinds_of_work(play) if is_timed or kind_of(game.monitor) == "safety" else ():
        machines = list(play.machines)
        for number in numbers:
            machines[index] = changed(machines[index], number, action="wait")
        lazy = Play(game, machines)
        if all(lazy.following.values()) and not has_cycle(lazy.following, game.is_loss, game.goal_marks):
            lengths = zip(_lengths(lazy), _lengths(play), strict=True)
            if not is_timed or all(without <= now < float("inf") for without, now in lengths):
                yield f"{game.team[index]} need not {work}"


def _kinds_of_work(play):
    """For each machine, the states that ask for one action, and with memory, those that ask though paid."""
    for index, machine in enumerate(play.machines):
        groups = defaultdict(list)
        for number, state in enumerate(machine.states):
            if state.action != "wait":
                groups[state.action].append(number)
                if state.accepting and not play.game.task.memoryless:
                    groups["work while it accepts"].append(number)
        visited = {node[1][index] for node in play.following}
        yield from ((index, work, numbers) for work, numbers in groups.items() if visited & set(numbers))


CHECKS = (
    unpunished_violations,
    unasked_laps,
    punished_detours,
    work_after_the_end,
    long_plans,
    needless_actions,
)
