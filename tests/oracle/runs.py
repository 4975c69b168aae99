"""Replays a run that the compiler reports, with no automata and no search."""

from itertools import pairwise

from teamc.compiler.logic.ltl.lasso import holds_on
from teamc.compiler.model import interpret

from .play import Play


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


class Replay:
    """What the machines make of a run: `nodes` has one for each step, and `cycle` those that repeat."""

    def __init__(self, game, machines, run):
        self.play, self._steps, self.nodes, self.cycle = Play.of(game, machines), [], [], []
        self._automata, self._currents = (
            (0,) * len(game.monitor.parts),
            [m.initial for m in self.play.machines],
        )
        self._read(run.prefix)
        entered = {}
        while run.cycle and (key := (self._automata, tuple(self._currents))) not in entered:
            entered[key] = len(self.nodes)
            self._read(run.cycle)
        if run.cycle:
            self.cycle = self.nodes[entered[key] :]

    def _read(self, steps):
        game = self.play.game
        for step in steps:
            self._automata, _ = game.read(self._automata, state := game.number(step.state))
            self._currents = self.play.read(tuple(self._currents), state)
            self.nodes.append(((state, self._automata), self._currents))
            self._steps.append(step)

    @property
    def is_followed(self):
        return all(
            step.actions.get(agent, offers[0]) in offers
            for step, node in zip(self._steps, self.nodes, strict=True)
            for agent, offers in zip(self.play.game.team, self.play.offers(node), strict=True)
        )

    @property
    def keeps_accepting(self):
        if self.play.game.kind == "finishing":
            return any(map(self.play.has_ended, self.cycle))
        columns = zip(*map(self.play.states, self.cycle), strict=True)
        return all(any(state.accepting for state in column) for column in columns)


def refutes(game, machines, run):
    """Whether the run shows that following the machines does not win, or that they can be cheated."""
    if not is_possible(game.task, run):
        return False
    replay = Replay(game, machines, run)
    play, last = replay.play, replay.nodes[-1]
    if replay.is_followed and any(map(play.is_stuck, replay.nodes)):
        return True
    if replay.is_followed and game.task.assumptions and not game.is_try and game.is_ruined(last[0]):
        return True
    if not run.cycle:
        return play.has_ended(last) and not game.may_end(last[0])
    is_paid, is_won = replay.keeps_accepting, meets(game.formula, run)
    must_win = replay.is_followed and not game.is_try and meets(game.assumed, run)
    return not (is_paid and is_won) if must_win else is_paid and not is_won


def goes_unpaid(game, machines, run):
    """Whether the run is fair and meets the goal, but its episode fails or some machine is not paid."""
    replay = Replay(game, machines, run)
    is_paid = replay.keeps_accepting or any(map(replay.play.has_ended, replay.nodes))
    return bool(run.cycle) and is_possible(game.task, run) and meets(game.formula, run) and not is_paid
