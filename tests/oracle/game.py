"""A task and a goal, state by state."""

from functools import cache, cached_property
from itertools import product

from teamc.compiler.loading import loads
from teamc.compiler.logic.expr import all_of
from teamc.compiler.logic.ltl.automaton import Both, Fin, Inf, Monitor
from teamc.compiler.logic.ltl.translate import translate
from teamc.compiler.model import interpret
from teamc.compiler.model.ir import Question

from .graphs import can_reach_cycle, explore
from .languages import is_accepted, is_buchi_type, kind_of
from .stepping import stepper_for, valuations


class Game:
    """A *state* is an index into `states`. A *position* is a state and the automata after reading it:
    the goal's, and then those of the assumptions.

    A *move* has an action for each team member. The marks of a step are those of the automata, in the low
    bits, and then one for each fairness condition that it meets.
    """

    def __init__(self, text, goal="goal"):
        self.task = task = loads(text)
        self.stepper = stepper_for(task, text)
        (query,) = (query for query in task.queries if query.name == goal)
        self.team, self.formula, self.is_try = query.team, query.formula, query.is_try
        if query.question is Question.EQUILIBRIUM:  # One that everybody wins.
            self.team = tuple(agent.name for agent in task.agents if not agent.is_environment)
            self.formula = all_of([query.formula, *(agent.wants for agent in task.agents)])
        self.assumed = all_of(each.formula for each in task.assumptions)
        self._goal, self._assumed = translate(self.formula), translate(self.assumed)
        beside = self._assumed.parts if task.assumptions else ()
        self.monitor = Monitor((*self._goal.parts, *beside), self._goal.acceptance)
        self.states = valuations({variable.name: variable.domain for variable in task.variables})
        self.goal_marks = (1 << len(self.monitor.parts)) - 1
        self.fair_marks = ((1 << len(self.stepper.fairness)) - 1) << len(self.monitor.parts)
        self.first_free_mark = (self.goal_marks | self.fair_marks) + 1
        self._numbers = {tuple(values.values()): state for state, values in enumerate(self.states)}
        for name in ("view", "enabled", "outcomes", "read", "steps", "meets_goal", "_met"):
            setattr(self, name, cache(getattr(self, name)))

    @cached_property
    def starts(self):
        unread = (0,) * len(self.monitor.parts)
        return [
            (state, self.read(unread, state)[0])
            for state, values in enumerate(self.states)
            if interpret.evaluate(self.task.initial, values)
        ]

    @cached_property
    def kind(self):
        return kind_of(self.monitor)

    @cached_property
    def has_buchi_goal(self):
        """Whether the goal has a deterministic Büchi automaton."""
        return is_buchi_type(self._words, self.meets_goal)

    def all_see(self, names):
        return all(set(names) <= set(self.stepper.view(agent)) for agent in self.team)

    @property
    def is_open_book(self):
        """Whether each team member sees everything, and may remember it."""
        return not self.task.memoryless and self.all_see(self.task.variable)

    def number(self, values):
        return self._numbers[tuple(values[name] for name in self.task.variable)]

    def view(self, agent, state):
        return tuple(self.states[state][name] for name in self.stepper.view(agent))

    def enabled(self, agent, state):
        return self.stepper.enabled(agent, self.states[state])

    def moves(self, state):
        return list(product(*(self.enabled(agent, state) for agent in self.team)))

    def fair_mark(self, name):
        """That of the steps in which the agent is not delayed, or 0 if it never is."""
        names = self.stepper.fairness
        return 1 << len(self.monitor.parts) + names.index(name) if name in names else 0

    def outcomes(self, state, move, alone=False):
        """Each next state, with the step's fairness. If `alone`, the other agents wait where they may."""
        options = {name: self.enabled(name, state)[: 1 if alone else None] for name in self.task.agent}
        options |= {name: [action] for name, action in zip(self.team, move, strict=True)}
        found = (
            (self.number(after), self.fair_marks - sum(map(self.fair_mark, missed)))
            for actions in valuations(options)
            for after, missed in self.stepper.outcomes(self.states[state], actions)
        )
        return list(dict.fromkeys(found))

    def read(self, automata, state):
        """The automata after reading the state, and their marks."""
        targets, marks = [], 0
        for index, (part, current) in enumerate(zip(self.monitor.parts, automata, strict=True)):
            (edge,) = (e for e in part.edges[current] if interpret.evaluate(e.guard, self.states[state]))
            targets.append(edge.target)
            marks |= edge.marked << index
        return tuple(targets), marks

    def steps(self, position, move, alone=False):
        """The edges that the move allows."""
        state, automata = position
        found = []
        for after, fairness in self.outcomes(state, move, alone):
            targets, marks = self.read(automata, after)
            found.append(((after, targets), marks | fairness))
        return found

    def free_steps(self, position):
        return [edge for move in self.moves(position[0]) for edge in self.steps(position, move)]

    def is_fair(self, repeated):
        return repeated & self.fair_marks == self.fair_marks

    def meets_goal(self, repeated):
        return is_accepted(self.monitor.acceptance, repeated)

    def keeps_assumptions(self, repeated):
        marks = repeated >> len(self._goal.parts)
        return not self.task.assumptions or is_accepted(self._assumed.acceptance, marks)

    def is_loss(self, repeated):
        return self.is_fair(repeated) and not self.meets_goal(repeated)

    def is_win(self, repeated):
        return self.is_fair(repeated) and self.meets_goal(repeated)

    def may_end(self, position):
        """Whether an episode that ends here is a true success."""
        return self.has_achieved(position[1]) and position in self.winnable

    @cached_property
    def graph(self):
        """Every run, whatever anyone does."""
        return explore(self.starts, self.free_steps)

    @cached_property
    def _words(self):
        """The automata on any sequence of states, possible or not."""
        return explore(
            (automata for _, automata in self.starts),
            lambda automata: (self.read(automata, state) for state in range(len(self.states))),
        )

    @cached_property
    def violated(self):
        """The states of the automata after which nothing meets the goal."""
        return self._words.keys() - can_reach_cycle(self._words, self.meets_goal, self.goal_marks)

    def has_achieved(self, automata):
        """Whether all that is left of the goal is to keep something."""

        def is_met(condition):
            if isinstance(condition, Inf | Fin):
                return automata[condition.mark] in self._met(condition)
            return (all if isinstance(condition, Both) else any)(map(is_met, condition.members))

        return is_met(self.monitor.acceptance)

    def _met(self, condition):
        """The states of one automaton in which it is surely content, or may stay content for ever."""
        part, wanted = self.monitor.parts[condition.mark], isinstance(condition, Inf)
        graph = {n: [(edge.target, int(edge.marked)) for edge in edges] for n, edges in enumerate(part.edges)}
        good = can_reach_cycle(graph, lambda marks: bool(marks) == wanted, 1)
        bad = can_reach_cycle(graph, lambda marks: bool(marks) != wanted, 1)
        undecided = {n: [edge for edge in graph[n] if edge[0] in good & bad] for n in good & bad}
        is_kept = can_reach_cycle(undecided, lambda marks: bool(marks) == wanted, 1)
        return good if is_kept else good - bad

    @cached_property
    def winnable(self):
        """The positions from which some fair run meets the goal."""
        return self._leading_to(self.is_win)

    @cached_property
    def promising(self):
        """Those from which one does so and keeps the assumptions."""
        return self._leading_to(lambda seen: self.is_win(seen) and self.keeps_assumptions(seen))

    @cached_property
    def excused(self):
        """Those from which no fair run keeps the assumptions."""
        kept = self._leading_to(lambda seen: self.is_fair(seen) and self.keeps_assumptions(seen))
        return self.graph.keys() - kept

    def is_ruined(self, position):
        return position not in self.promising and position not in self.excused

    def _leading_to(self, accepts):
        return can_reach_cycle(self.graph, accepts, self.goal_marks)

    @cached_property
    def achieved(self):
        """The states of the automata after which anything meets the goal."""
        missed = can_reach_cycle(self._words, lambda marks: not self.meets_goal(marks), self.goal_marks)
        return self._words.keys() - missed
