"""What good machines do beyond the guarantees. Each check yields the ways in which a `Play` falls short."""

from collections import defaultdict
from itertools import product

from teamc.compiler.logic.expr import Var, walk

from .full_view import winning_positions
from .graphs import can_reach_cycle, explore, has_cycle, has_gainful_cycle
from .guarantees import is_complete
from .plans import Plans, after_job, is_offered, offers_by_use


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


def sees_the_goal(game):
    return game.all_see({each.name for each in walk(game.formula) if isinstance(each, Var)})


def must_be_complete(game):
    """Honesty can forbid it only where a member may be unable to tell whether the goal can still be kept."""
    is_clear = game.kind != "finishing" or all(
        position in game.winnable for position in game.graph if game.has_achieved(position[1])
    )
    return game.has_buchi_goal and (game.all_see(game.task.variable) or (sees_the_goal(game) and is_clear))


def unpaid_successes(play):
    """The machines are not complete, though nothing stands in the way."""
    if must_be_complete(play.game) and not is_complete(play):
        yield "a fair run that meets the goal is not paid"


def unasked_laps(play):
    """Taking offers is paid only so often, but one agent can earn for ever by straying where it can tell."""
    for index, agent in enumerate(play.game.team):
        strayed = _strayed(play, index)
        if _pays_for_ever(play, index, strayed) and not _pays_for_ever(
            play, index, explore(strayed, play.following_steps)
        ):
            yield f"{agent} earns laps by undoing its work"


def _strayed(play, index):
    """The runs on which one member may also take steps that look like none in which it takes an offer."""
    game, agent = play.game, play.game.team[index]

    def look(node, after):
        return node[1][index], game.view(agent, node[0][0]), game.view(agent, after[0][0])

    def moves(node, own):
        return product(*(own if n == index else offers for n, offers in enumerate(play.offers(node))))

    innocent = {look(node, after) for node in play.free for after, _ in play.following_steps(node)}

    def edges_from(node):
        if not play.is_stuck(node):
            yield from play.steps(node, product(*play.offers(node)), alone=True)
            steps = play.steps(node, moves(node, game.enabled(agent, node[0][0])), alone=True)
            yield from (edge for edge in steps if look(node, edge[0]) not in innocent)

    return explore(play.starts, edges_from)


def _pays_for_ever(play, index, graph):
    return has_gainful_cycle(
        {
            node: {(target, play.move(index, node[1][index], target[0][0])[1]) for target, _ in edges}
            for node, edges in graph.items()
        }
    )


def abandoned_strays(play):
    """A team that sees everything has left the offers and could still win, but not by taking them again."""
    game = play.game
    if not game.is_open_book:
        return
    region = winning_positions(game)
    strays = [node for node in play.episodes if node[0] in region and not play.has_ended(node)]
    graph = explore(strays, play.following_steps)
    lost = can_reach_cycle(
        graph, lambda seen: play.partners_meet(seen) and not game.meets_goal(seen), game.goal_marks
    )
    for node in graph:
        if node in lost or (play.is_stuck(node) and not play.has_failed(node)):
            yield f"the offers {play.offers(node)} do not win from {game.states[node[0][0]]}"


def narrow_shields(play):
    """Under a safety goal, a member that sees everything could be offered one more action."""
    game = play.game
    if game.kind != "safety" or not game.is_open_book:
        return
    region = winning_positions(game)
    for node, (index, agent) in product(play.following, enumerate(game.team)):
        for action in set(game.enabled(agent, node[0][0])) - set(play.offers(node)[index]):
            options = [[action] if n == index else offers for n, offers in enumerate(play.offers(node))]
            if all(after in region for move in product(*options) for after, _ in game.steps(node[0], move)):
                yield f"{agent} could safely {action} in {game.states[node[0][0]]}"


def work_after_the_end(play):
    """An agent that sees everything is still offered work when a finishing goal is achieved for good."""
    game = play.game
    for node in play.following if game.is_open_book and game.kind == "finishing" else ():
        for agent, offers in zip(game.team, play.offers(node), strict=True):
            if (
                node[0][1] in game.achieved
                and offers != ("wait",)
                and "wait" in game.enabled(agent, node[0][0])
            ):
                yield f"{agent} is offered {offers} after the goal is achieved"


def is_achievable(game):
    """Whether the goal is finishing, and every run that meets it does so after finitely many steps."""
    pending = {
        position: [edge for edge in edges if edge[0][1] not in game.achieved]
        for position, edges in game.graph.items()
    }
    return game.kind == "finishing" and not has_cycle(pending, game.meets_goal, game.goal_marks)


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
    return _steps_needed(play.game, play.starts, {node: [edges] for node, edges in play.obedient.items()})


def long_plans(play):
    """A team that sees everything could be done sooner than by first offers, and be safe under any delay."""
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


def needless_offers(play):
    """An offer begins no plan without a needless step, in any state that the agent could be in."""
    plans = Plans(play.game)
    if is_achievable(play.game) and play.game.is_open_book and plans.is_still:
        for (agent, state, view, action), is_useful in offers_by_use(play, plans).items():
            if not is_useful:
                yield f"{agent} need not {action} in state {state}, on {view}"


def missing_offers(play):
    """A lone agent is not offered a useful action, though no choice of such actions can go round."""
    game, plans = play.game, Plans(play.game)
    if not (len(game.team) == 1 and is_achievable(game) and game.is_open_book and plans.is_still):
        return
    graph = explore(play.starts, lambda n: ((after_job(play, plans, n, j), 0) for j in plans.useful(n[0])))
    for node in () if has_cycle(graph, lambda _: True) else graph:
        for job in plans.useful(node[0]):
            if not is_offered(play, node, job):
                yield f"{job[0]} is not offered in {game.states[node[0][0]]}"


def _work_seen(play, plans):
    """Each member, with the nodes before and after an offered job of its own that changes its view."""
    game = play.game
    for node in play.following if game.kind != "safety" and plans.is_still else ():
        for job, (index, agent) in product(plans.jobs(node[0]), enumerate(game.team)):
            after = after_job(play, plans, node, job)
            is_seen = game.view(agent, node[0][0]) != game.view(agent, after[0][0])
            is_unpaid = not any(play.states(each)[index].accepting for each in (node, after))
            is_followed = is_offered(play, node, job) and after in dict(play.following[node])
            if job[index] != "wait" and is_followed and is_seen and is_unpaid:
                yield index, job[index], node, after


def flat_progress(play):
    """An agent sees an offered action done, and its progress does not rise."""
    for index, action, node, after in _work_seen(play, Plans(play.game)):
        if play.progress(index, after) <= play.progress(index, node):
            yield f"{play.game.team[index]} gains nothing by {action} in {play.game.states[node[0][0]]}"


def kept_progress(play):
    """An agent sees its work undone, and its progress does not fall. A lap may keep what it has passed."""
    plans = Plans(play.game)
    for index, action, node, after in _work_seen(play, plans) if play.game.kind == "finishing" else ():
        for job, position in plans.jobs(after[0]).items():
            back = after_job(play, plans, after, job)
            is_undone = position == node[0] and not is_offered(play, after, job)
            if is_undone and play.progress(index, back) >= play.progress(index, after) > 0:
                yield f"{play.game.team[index]} keeps the progress of {action} after {job}"


CHECKS = (
    unpunished_violations,
    unpaid_successes,
    unasked_laps,
    abandoned_strays,
    narrow_shields,
    work_after_the_end,
    long_plans,
    needless_offers,
    missing_offers,
    flat_progress,
    kept_progress,
)
