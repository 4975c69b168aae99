"""State formulas of `.team` tasks by their definition: one search for each class of look-alike states."""

from functools import cache

from teamc.compiler.logic.expr import Modal, Modality, Var, rewrite
from teamc.compiler.logic.ltl.translate import translate
from teamc.compiler.model.interpret import evaluate

from .controllers import find_controllers
from .full_view import winning_positions
from .game import Game
from .graphs import can_reach_cycle


class Labelling:
    """Each state formula becomes one more proposition. A team with memory must see everything."""

    def __init__(self, text):
        self._text = text
        self.game = Game(text)
        self.reachable = sorted({state for state, _ in self.game.graph})
        self.initial = {state for state, _ in self.game.starts}
        self._label = cache(self._label)

    def states(self, formula):
        plain = self.plain(formula)
        return {state for state in self.reachable if evaluate(plain, self.game.states[state])}

    def plain(self, formula):
        return rewrite(formula, lambda node: self._label(node) if isinstance(node, Modal) else None)

    def _label(self, modal):
        classes = {}
        for state in self.reachable:
            view = tuple(self.game.view(agent, state) for agent in modal.agents) or state
            classes.setdefault(view, []).append(state)
        if modal.modality is Modality.KNOWS:
            holds = self.states(modal.body).issuperset
        else:
            holds = self._ability(modal.agents, self.plain(modal.body))
        true = {state for alike in classes.values() if holds(alike) for state in alike}
        name = f"label {len(self.game.states[0])}"
        for state, values in enumerate(self.game.states):
            values[name] = state in true
        return Var(name)

    def _ability(self, team, formula):
        game = Game(self._text)
        game.team, game.monitor, game.states = team, translate(formula), self.game.states
        parts = len(game.monitor.parts)
        game.goal_marks, game.fair_marks = (1 << parts) - 1, ((1 << len(game.stepper.fairness)) - 1) << parts
        start = {state: (state, game.read((0,) * parts, state)[0]) for state in self.reachable}
        game.starts = list(start.values())
        hopeful = {position for position in game.graph if position[1] not in game.violated}

        def has_table(states):
            game.starts = [start[state] for state in states]
            return find_controllers(game, region=hopeful, tries=300) is not None

        if not team:
            won = game.graph.keys() - can_reach_cycle(game.graph, game.is_loss, game.goal_marks)
        elif game.task.memoryless:
            return has_table
        else:
            won = winning_positions(game)
        return lambda states: all(start[state] in won for state in states)
