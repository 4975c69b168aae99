"""Replays a run that the compiler reports, with no automata and no search."""

from itertools import pairwise
from typing import NamedTuple

from teamc.compiler.logic.ltl.lasso import holds_on
from teamc.compiler.model import interpret


def is_possible(task, run):
    """Whether the task allows every step, and a cycle is fair."""
    steps = [*run.prefix, *run.cycle, *run.cycle[:1]]
    return (
        interpret.evaluate(task.initial, steps[0].state)
        and all(_leads_to(task, step, after.state) for step, after in pairwise(steps))
        and all(
            any(interpret.evaluator(step)(fairness.condition) for step in run.cycle)
            for fairness in (task.fairness if run.cycle else ())
        )
    )


def _leads_to(task, step, after):
    return (
        all(step.actions[agent.name] in interpret.enabled_actions(agent, step.state) for agent in task.agents)
        and interpret.is_allowed(task, step)
        and after in interpret.successors(task, step)
    )


def meets(formula, run):
    return holds_on(formula, run.prefix, run.cycle, lambda atom, step: interpret.evaluate(atom, step.state))


class Reading(NamedTuple):
    """What one machine makes of a run."""

    is_followed: bool
    fails: bool
    keeps_accepting: bool
    ends_accepting: bool
    asks_the_impossible: bool


def reading(task, machine, run):
    # After as many rounds as it has states, the machine is in its own cycle, and as many more cover that.
    rounds = list(run.cycle) * len(machine.states)
    steps, current, states = [*run.prefix, *rounds, *rounds], machine.initial, []
    for step in steps:
        current, _ = machine.step(current, {name: step.state[name] for name in machine.sees})
        states.append(machine.states[current])
    pairs, agent = list(zip(steps, states, strict=True)), task.agent[machine.name]
    return Reading(
        all(step.actions.get(agent.name, state.action) == state.action for step, state in pairs),
        states[-1].failed,
        any(state.accepting for state in states[len(run.prefix) + len(rounds) :]),
        states[-1].accepting,
        any(state.action not in interpret.enabled_actions(agent, step.state) for step, state in pairs),
    )


def refutes(game, machines, run):
    """Whether the run shows that following the machines does not win, or that they can be cheated."""
    if not is_possible(game.task, run):
        return False
    readings = [reading(game.task, machine, run) for machine in machines.values()]
    is_followed = all(each.is_followed for each in readings)
    if any(each.fails or each.asks_the_impossible for each in readings) and is_followed:
        return True
    if not run.cycle:
        automata = (0,) * len(game.monitor.parts)
        for step in run.prefix:
            automata, _ = game.read(automata, state := game.number(step.state))
        is_true = game.has_achieved(automata) and (state, automata) in game.winnable
        return all(each.ends_accepting for each in readings) and not is_true
    all_accept, is_won = all(each.keeps_accepting for each in readings), meets(game.formula, run)
    return not (all_accept and is_won) if is_followed else all_accept and not is_won
