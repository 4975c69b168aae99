"""Small changes to a team's machines. Most break a guarantee, and some are harmless."""

from attrs import evolve
from teamc.runtime.machine import Edge, Offer, State

from .stepping import valuations


def changed(machine, number, **changes):
    states = [evolve(state, **changes) if n == number else state for n, state in enumerate(machine.states)]
    return evolve(machine, states=states)


def _live(machine, random):
    number = random.choice([n for n, state in enumerate(machine.states) if not state.failed])
    return number, machine.states[number]


def drop_edge(machine, _task, random):
    number, state = _live(machine, random)
    return changed(machine, number, edges=random.sample(state.edges, max(0, len(state.edges) - 1)))


def retarget_edge(machine, _task, random):
    number, state = _live(machine, random)
    edges = random.sample(state.edges, len(state.edges))
    moved = [evolve(edge, target=random.randrange(len(machine.states))) for edge in edges[:1]]
    return changed(machine, number, edges=[*moved, *edges[1:]])


def change_reward(machine, _task, random):
    number, state = _live(machine, random)
    edges = random.sample(state.edges, len(state.edges))
    changes = [evolve(edge, reward=random.choice([-1, -0.5, 0, 1])) for edge in edges[:1]]
    return changed(machine, number, edges=[*changes, *edges[1:]])


def flip_acceptance(machine, _task, random):
    number, state = _live(machine, random)
    return changed(machine, number, accepting=not state.accepting)


def move_acceptance(machine, task, random):
    return flip_acceptance(flip_acceptance(machine, task, random), task, random)


def _any_offer(machine, task, random):
    """Half of them depend on the view."""
    action = random.choice(task.agent[machine.name].actions).name
    return Offer(action, _any_guard(machine, random)) if random.random() < 0.5 else Offer(action)


def _any_guard(machine, random):
    view = random.choice(valuations(machine.variables))
    return [dict(random.sample(list(view.items()), min(len(view), random.randint(1, 2))))]


def _offering(machine, number, offers):
    return changed(machine, number, action="", offers=offers or [Offer("wait")])


def change_action(machine, task, random):
    number, _ = _live(machine, random)
    return changed(machine, number, action=random.choice(task.agent[machine.name].actions).name, offers=())


def add_offer(machine, task, random):
    number, state = _live(machine, random)
    offers = list(state.candidates)
    offers.insert(random.randint(0, len(offers)), _any_offer(machine, task, random))
    return _offering(machine, number, offers)


def drop_offer(machine, _task, random):
    number, state = _live(machine, random)
    dropped = random.choice(state.candidates)
    return _offering(machine, number, [offer for offer in state.candidates if offer is not dropped])


def reorder_offers(machine, _task, random):
    number = max(range(len(machine.states)), key=lambda n: (len(machine.states[n].offers), random.random()))
    return _offering(machine, number, machine.states[number].candidates[::-1])


def guard_offer(machine, _task, random):
    number, state = _live(machine, random)
    chosen, guard = random.choice(state.candidates), random.choice([[{}], _any_guard(machine, random)])
    offers = [evolve(offer, guard=guard) if offer is chosen else offer for offer in state.candidates]
    return _offering(machine, number, offers)


def fail_somewhere(machine, _task, random):
    """On one view that left it where it was. If only strays see that view, it is merely incomplete."""
    number, _ = _live(machine, random)
    views = [view for view in valuations(machine.variables) if not machine.edge_taken(number, view)]
    edges = [Edge([view], len(machine.states)) for view in random.sample(views, min(1, len(views)))]
    machine = evolve(machine, states=[*machine.states, State(failed=True)], clocked=True)
    return changed(machine, number, edges=[*machine.states[number].edges, *edges])


def add_edge(machine, _task, random):
    """Its guard may overlap another, and its target may move on at once."""
    number, state = _live(machine, random)
    edge = Edge([random.choice(valuations(machine.variables))], random.randrange(len(machine.states)))
    return changed(machine, number, edges=[*state.edges, edge])


def read_another_variable(machine, task, random):
    number, state = _live(machine, random)
    variable = random.choice(task.variables)
    also = {variable.name: random.choice(variable.domain)}
    edges = [evolve(edge, guard=[{**term, **also} for term in edge.guard]) for edge in state.edges]
    is_declared = variable.name in task.agent[machine.name].view or random.random() < 0.5
    declared = {variable.name: variable.domain} if is_declared else {}
    return changed(evolve(machine, variables={**machine.variables, **declared}), number, edges=edges)


def never_fail(machine, _task, _random):
    states = [
        evolve(state, edges=[edge for edge in state.edges if not machine.states[edge.target].failed])
        for state in machine.states
    ]
    return evolve(machine, states=states)


def start_late(machine, _task, random):
    """A new first state passes on any view, so the second reading of that view may move it again."""
    first = State(accepting=machine.states[machine.initial].accepting, edges=[Edge([{}], machine.initial)])
    states = [*machine.states, first]
    return evolve(machine, states=states, initial=len(machine.states), clocked=random.random() < 0.5)


def flip_clocked(machine, _task, _random):
    return evolve(machine, clocked=not machine.clocked)


MUTATIONS = (
    drop_edge,
    retarget_edge,
    change_reward,
    flip_acceptance,
    move_acceptance,
    change_action,
    add_offer,
    add_offer,
    drop_offer,
    reorder_offers,
    guard_offer,
    fail_somewhere,
    add_edge,
    read_another_variable,
    never_fail,
    start_late,
    flip_clocked,
)


def mutated(machines, task, random):
    """One machine changes. Half the time it is marked clocked, so that impatience hides no deeper flaw."""
    name = random.choice(list(machines))
    machine = evolve(machines[name], clocked=True) if random.random() < 0.5 else machines[name]
    return {**machines, name: random.choice(MUTATIONS)(machine, task, random)}
