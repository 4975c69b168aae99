"""Small changes to a team's machines. Most break a guarantee, and some are harmless."""

from attrs import evolve
from teamc.runtime.machine import Edge, State

from .game import valuations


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


def change_action(machine, task, random):
    number, _ = _live(machine, random)
    return changed(machine, number, action=random.choice(task.agent[machine.name].actions).name)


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
