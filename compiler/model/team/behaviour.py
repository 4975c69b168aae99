"""Lowers what agents and rules do, what agents see and want, and what the file asks."""

from collections.abc import Iterator
from itertools import count

from ...base.diagnostics import Source, Span
from ...base.findings import AbandonedError, independent
from ...logic.expr import (
    FALSE,
    TRUE,
    Chose,
    Const,
    Expr,
    Modal,
    Op,
    Value,
    Var,
    all_of,
    any_of,
    has_value,
    negate,
    operands,
)
from ...syntax.team import tree
from ..ir import WAIT, Action, Agent, Assumption, Query, Question, Task
from ..printing import show_domain
from . import errors, scopes
from .declarations import Declarations, Placed
from .effects import EffectWriter, VariableEffect
from .errors import ErrorLog
from .expressions import Evaluator
from .names import ENVIRONMENT, NameKind
from .scopes import Scope
from .symbols import Meter, Symbols
from .timing import Attempt, Timing, lower_timing
from .updates import UpdateGroups

_CHEAP = 32  # So many names can be copied in the time that one node takes to write out.


class Behaviour:
    """Takes the statements in order, and then gives the task and what is left for the range check."""

    def __init__(
        self, declared: Declarations, symbols: Symbols, evaluator: Evaluator, meter: Meter, report: ErrorLog
    ) -> None:
        self.writer = EffectWriter(symbols, evaluator, meter, report)
        self.updates = UpdateGroups(symbols, report)
        self._declared = declared
        self._symbols = symbols
        self._evaluator = evaluator
        self._references = evaluator.references
        self._meter = meter
        self._report = report
        self._lockstep = "timing" in declared.settings and declared.settings["timing"].text == "lockstep"

        everyone = [*symbols.agents, ENVIRONMENT]
        self._actions: dict[str, list[Action]] = {agent: [] for agent in everyone}
        self._views: dict[str, set[str]] = {agent: set() for agent in everyone}
        self._wants: dict[str, list[Expr]] = {agent: [] for agent in everyone}
        self._all_seeing: set[str] = set()
        self._must_act: set[str] = set()
        self._inits: dict[str, tuple[Value, Span]] = {}
        self._assumptions: list[Assumption] = []
        self._rule_numbers = count(1)
        self._queries: list[Query] = []
        self._query_names: dict[str, Span] = {}
        self._attempts: dict[str, list[Attempt]] = {}
        self._timing = self._find_timing()

    def _each(self, kind: type[object] = object) -> Iterator[Placed]:
        for placed in self._declared.rest:
            if isinstance(placed.statement, kind):
                self._evaluator.begin_statement(placed.statement.span, placed.position)
                yield placed

    def _find_timing(self) -> Timing:
        """Comes first, because `did` and the guards of effects say when an attempt completes."""
        for node, scope, _, action in self._each(tree.Action):
            assert isinstance(node, tree.Action)
            self._attempts[action] = []
            try:
                agents = self._references.select_all(node.who, NameKind.AGENT, scope)
            except AbandonedError:
                self._symbols.names.meanings[node.name.text].is_broken = True
                continue
            companies = [agents] if node.together and agents else [(agent,) for agent in agents]
            self._attempts[action] = [Attempt(action, company) for company in companies]

        exclusive: list[list[Attempt]] = []
        for node, scope, _, _ in self._each(tree.Exclusive):
            assert isinstance(node, tree.Exclusive)
            with independent:
                actions = self._references.select_all(node.actions, NameKind.ACTION, scope)
                exclusive.append([attempt for action in actions for attempt in self._attempts[action]])
                self._meter.add(len(exclusive[-1]))

        attempts = [attempt for own in self._attempts.values() for attempt in own]
        timing = lower_timing(list(self._actions), attempts, exclusive, self._lockstep)
        for attempt, completes in timing.completes.items():
            self._symbols.completes.update({(agent, attempt.action): completes for agent in attempt.agents})
        return timing

    def lower(self, source: Source) -> Task:
        for placed in self._each():
            with independent:
                self._statement(placed)
        variables = self._symbols.variables
        starts = self._declared.starts | {name: value for name, (value, _) in self._inits.items()}
        return Task(
            source,
            "team",
            tuple(variables.values()),
            all_of(has_value(Var(name), value) for name, value in starts.items() if value is not None),
            tuple(self._agents()),
            tuple(self.updates.groups()),
            tuple(self._queries),
            (*self._timing.choices, *self.updates.chances),
            self._timing.constraints,
            self._timing.fairness,
            self._lockstep,
            memoryless="memory" in self._declared.settings,
            assumptions=tuple(self._assumptions),
        )

    def _statement(self, placed: Placed) -> None:
        node, scope = placed.statement, placed.scope
        match node:
            case tree.Action():
                self._action(node, placed.member, scope)
            case tree.Rule():
                when, effects = self.writer.guarded(node.when, node.post, scope, scopes.RULE, scopes.RULE)
                self._write(f"rule{next(self._rule_numbers)}", when, effects)
            case tree.Init():
                self._init(node, scope)
            case tree.Sees():
                self._sees(node, scope)
            case tree.MustAct():
                self._must_act.update(self._references.select_all(node.who, NameKind.AGENT, scope))
            case tree.Wants():
                self._want(node, scope)
            case tree.Assume():
                formula = self.writer.formula(node.formula, scope, scopes.ASSUME)
                self._assumptions += [Assumption(part, node.span) for part in operands(Op.AND, formula)]
            case tree.Query():
                self._query(node, scope)
            case _:
                pass

    def _write(self, owner: str, guard: Expr, effects: list[VariableEffect]) -> None:
        self._meter.add(sum(1 + len(effect.branches) for effect in effects))
        self.updates.add(owner, guard, effects)

    def _action(self, node: tree.Action, name: str, scope: Scope) -> None:
        pre, effects = self.writer.guarded(node.pre, node.post, scope, scopes.PRE, scopes.POST)
        writes = tuple(dict.fromkeys(effect.variable for effect in effects))
        mentioned = self._evaluator.mentioned
        for attempt in self._attempts[name]:
            completes, agents = self._timing.completes[attempt], attempt.agents
            self._write(f"{agents[0]}.{name}", completes, effects)
            self._meter.add(len(agents) * (len(agents) + len(mentioned)) // _CHEAP)
            for position, agent in enumerate(agents):
                partners = agents[:position] + agents[position + 1 :]
                self._actions[agent].append(Action(name, pre, partners, completes, writes, node.name.span))
                self._views[agent] |= mentioned

    def _init(self, node: tree.Init, scope: Scope) -> None:
        for effect in self.writer.effects(node.effects, TRUE, scope, scopes.CONSTANT):
            name, term, span = effect.variable, effect.value, effect.span
            assert isinstance(term.expr, Const)
            value, domain = term.expr.value, self._symbols.variables[name].domain
            first, first_span = self._inits.setdefault(name, (value, span))
            if value not in domain:
                self._report.error(errors.BAD_START, span, value=value, domain=show_domain(domain))
            elif value != first:
                self._report.error(errors.TWO_STARTS, span, other=first_span, name=name)

    def _sees(self, node: tree.Sees, scope: Scope) -> None:
        agents: tuple[str, ...] = ()
        with independent:
            agents = self._references.select_all(node.who, NameKind.AGENT, scope)
        if not isinstance(node.what, tree.Word):
            seen = self._references.select_all(node.what, NameKind.VARIABLE, scope)
            self._meter.add(len(agents) * len(seen) // _CHEAP)
            for agent in agents:
                self._views[agent].update(seen)
        elif "everything" in self._symbols.variables:
            self._report.error(errors.AMBIGUOUS, node.what.span, name="everything")
        else:
            self._all_seeing.update(agents)

    def _want(self, node: tree.Wants, scope: Scope) -> None:
        agents: tuple[str, ...] = ()
        with independent:
            agents = self._references.select_all(node.who, NameKind.AGENT, scope)
        if ENVIRONMENT in agents:
            self._report.error(errors.ENVIRONMENT, node.who[0].span, role="want anything")
        formula = self.writer.formula(node.formula, scope, scopes.WANTS)
        self._meter.add(len(agents) * len(operands(Op.AND, formula)) // _CHEAP)
        for agent in agents:
            self._wants[agent].append(formula)

    def _query(self, node: tree.Query, scope: Scope) -> None:
        span, name = node.name
        if name in self._query_names:
            first = self._query_names[name]
            self._report.error(errors.QUERY_TWICE, span, other=None if first == span else first, name=name)
        self._query_names.setdefault(name, span)
        if node.try_word and (node.equilibria or not node.is_goal):
            place = "a question about equilibria" if node.equilibria else "a check"
            raise self._report.error(errors.MISPLACED_TRY, node.try_word, place=place)
        is_try = node.try_word is not None
        self._queries.append(Query(name, *self._question(node, scope), node.is_goal, node.span, is_try))

    def _question(self, node: tree.Query, scope: Scope) -> tuple[Question, Expr, tuple[str, ...]]:
        everyone = tuple(self._symbols.agents)
        if node.equilibria:
            if node.is_goal and node.equilibria == "every":
                self._report.error(errors.EVERY_GOAL, node.span)
            question = Question.EVERY_EQUILIBRIUM if node.equilibria == "every" else Question.EQUILIBRIUM
            return question, self.writer.formula(node.formula, scope, scopes.EQUILIBRIUM), everyone
        if not node.is_goal:
            return Question.STATE, self.writer.formula(node.formula, scope, scopes.CHECK), ()
        formula = self.writer.formula(node.formula, scope, scopes.GOAL)
        if isinstance(formula, Modal) and self._evaluator.is_coalition(node.formula, scope):
            return Question.STRATEGY, formula.body, formula.agents
        return Question.STRATEGY, formula, everyone

    def _agents(self) -> Iterator[Agent]:
        everything = tuple(self._symbols.variables)
        order = {name: position for position, name in enumerate(everything)}
        for name, actions in self._actions.items():
            if name == ENVIRONMENT and not actions:
                continue
            may_wait = (
                negate(any_of(action.enabled for action in actions)) if name in self._must_act else TRUE
            )
            yield Agent(
                name,
                (Action(WAIT, may_wait, completes=Chose(name, WAIT)), *actions),
                everything
                if name in self._all_seeing
                else tuple(sorted(self._views[name], key=order.__getitem__)),
                all_of(self._wants[name]),
                self._timing.delayed.get(name, FALSE),
                is_environment=name == ENVIRONMENT,
                span=self._symbols.agents.get(name),
            )
