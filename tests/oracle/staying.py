"""ISPL formulas by their definitions, in the explicit game where a run that stops stays in its last state."""

from functools import cache
from itertools import product

from support.peer_models import after, initial_states, reachable
from teamc.compiler.logic.expr import Apply, Modality, Op, has_state_formula
from teamc.compiler.model.interpret import calculate, enabled_actions, evaluate


class OutOfScopeError(Exception):
    """Such as LTL, or a strategy under fairness."""


class Staying:
    def __init__(self, task):
        self.task, self.values = task, reachable(task)
        self.agents = list(task.agent)
        self.states = frozenset(range(len(self.values)))
        self.choices = [[enabled_actions(a, state) or [None] for a in task.agents] for state in self.values]
        self.moves = [
            {joint: self._after(state, joint) for joint in product(*self.choices[state])}
            for state in range(len(self.values))
        ]
        self.fair = []
        self.where = cache(self._where)
        self.fair = [self.where(each.condition) for each in task.fairness]
        self.states = self._always(self.states)
        self.where = cache(self._where)
        self.initial = self.states & {self.values.index(state) for state in initial_states(task)}

    def holds(self, formula):
        return self.initial <= self.where(formula)

    def holds_uniformly(self, formula, most=300):
        """Tries every table from views to actions, for a `<g> f` that is the whole formula."""
        members = [self.agents.index(name) for name in formula.agents]
        slots = {
            (m, self._view([self.agents[m]], s)): self.choices[s][m] for m in members for s in self.states
        }
        sets = [self.where(operand) for operand in formula.body.args]
        for number, picks in enumerate(product(*slots.values())):
            if number > most or self.fair:
                raise OutOfScopeError
            table = dict(zip(slots, picks, strict=True))
            nexts = {
                s: self._outcomes(
                    s, members, tuple(table[m, self._view([self.agents[m]], s)] for m in members)
                )
                for s in self.states
            }
            if self.initial <= self._fixpoint(formula.body.op, sets, lambda s, to, n=nexts: n[s] <= to):
                return True
        return False

    def _after(self, state, joint):
        actions = dict(zip(self.agents, joint, strict=True))
        found = [] if None in joint else after(self.task, self.values[state], **actions)
        return {self.values.index(new) for new in found} or {state}

    def _view(self, agents, state):
        return tuple(self.values[state][name] for agent in agents for name in self.task.agent[agent].view)

    def _outcomes(self, state, members, picks):
        moves = self.moves[state].items()
        return {new for joint, ends in moves if tuple(joint[m] for m in members) == picks for new in ends}

    def _may(self, state, target):
        return any(ends & target for ends in self.moves[state].values())

    def _fixpoint(self, op, sets, step):
        def before(target):
            return frozenset(state for state in self.states if step(state, target))

        if op is Op.NEXT:
            return before(sets[0])
        found, old = sets[-1], None
        through = sets[0] if op is Op.UNTIL else self.states
        while found != old:
            old, found = (
                found,
                found & before(found) if op is Op.ALWAYS else found | (through & before(found)),
            )
        return found

    def _always(self, inside):
        old = None
        while inside != old:
            old = inside
            for fair in self.fair or [self.states]:
                leading = self._fixpoint(Op.UNTIL, [inside, inside & fair], self._may)
                inside &= self._fixpoint(Op.NEXT, [leading], self._may)
        return inside

    def _some(self, op, *sets):
        return self._always(sets[0]) if op is Op.ALWAYS else self._fixpoint(op, sets, self._may)

    def _every(self, op, *sets):
        *first, last = (self.states - each for each in sets)
        if op is Op.UNTIL:
            return self.states - self._some(op, last, first[0] & last) - self._always(last)
        return self.states - self._some(
            {Op.ALWAYS: Op.EVENTUALLY, Op.EVENTUALLY: Op.ALWAYS}.get(op, op), last
        )

    def _known(self, agents, true):
        doubted = {self._view(agents, state) for state in self.states - true}
        return frozenset(state for state in self.states if self._view(agents, state) not in doubted)

    def _where(self, formula):
        if isinstance(formula, Apply) and formula.op in (Op.NEXT, Op.ALWAYS, Op.EVENTUALLY, Op.UNTIL):
            raise OutOfScopeError
        if not has_state_formula(formula):
            return frozenset(state for state in self.states if evaluate(formula, self.values[state]))
        if isinstance(formula, Apply):
            sets = [self.where(operand) for operand in formula.args]
            return frozenset(s for s in self.states if calculate(formula.op, [s in each for each in sets]))
        agents, body = formula.agents, formula.body
        if formula.modality is Modality.KNOWS:
            return self._known(agents, self.where(body))
        if formula.modality is Modality.COMMON:
            true = self.where(body)
            for _ in self.states:
                true = true.intersection(*(self._known([agent], true) for agent in agents))
            return true
        if formula.modality is Modality.CAN and (self.fair or not agents):
            raise OutOfScopeError
        sets = [self.where(operand) for operand in body.args]
        if formula.modality is not Modality.CAN:
            return (self._every if formula.modality is Modality.CTL_ALL else self._some)(body.op, *sets)
        members = [self.agents.index(name) for name in agents]

        def forces(state, target):
            options = product(*(self.choices[state][member] for member in members))
            return any(self._outcomes(state, members, picks) <= target for picks in options)

        return self._fixpoint(body.op, sets, forces)
