"""Lowers an SRML file to a `Task`, with the meaning that EVE gives it.

Without an environment, the players' variables are the state. The `init` commands are a move like any other,
so they take one step ahead of position 0, and each formula stands under an `X`.

With an environment, its variables are the state. The players' variables last for one round, and only the
environment's guards can read them.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from ..base.budget import checkpoint
from ..base.diagnostics import Source
from ..base.recursion import deeply_recursive
from ..logic.expr import FALSE, TRUE, Apply, Chose, Expr, Op, Var, all_of, any_of, apply, negate
from ..syntax.srml import CHAIN, LIST, RESERVED, Command, Module, SrmlFile, parse_srml
from ..syntax.terms import NAME, Term
from .ir import BOOLEAN, WAIT, Action, Agent, Query, Question, Task, Update, Variable
from .term_checks import TermChecks

ENVIRONMENT = "environment"

_LITERALS: Mapping[str, Expr] = {"true": TRUE, "false": FALSE}
_USUAL_TIGHTNESS = {"U": 4, "and": 3, "or": 2, "->": 1, "<->": 0}

# What each name stands for. `None` marks a player's variable where the environment form reads it as false.
Scope = Mapping[str, Expr | None]


def lower_srml(source: Source) -> Task:
    return _Lowering(source, parse_srml(source)).task()


class _Lowering:
    def __init__(self, source: Source, file: SrmlFile) -> None:
        self.file = file
        self.findings = TermChecks(source, RESERVED)
        self.players = [module for module in file.modules if module.name.text != ENVIRONMENT]
        self.environment = next((module for module in file.modules if module.name.text == ENVIRONMENT), None)
        self.owner = {name.text: module for module in reversed(file.modules) for name in module.controls}
        holders = [self.environment] if self.environment else self.players
        self.state = {name.text: name for module in holders for name in module.controls}
        self.scope: Scope = {name: Var(name) if name in self.state else None for name in self.owner}

    def task(self) -> Task:
        self._check_declarations()
        variables = [Variable(name, BOOLEAN, self.findings.span(at)) for name, at in self.state.items()]
        if self.environment:
            started = TRUE
            initial, updates = self._environment_steps(self.environment)
        else:
            started = Var(self._unused("started"))
            variables.insert(0, Variable(started.name, BOOLEAN))
            initial = all_of(negate(Var(variable.name)) for variable in variables)
            updates = ((Update(TRUE, ((started.name, TRUE),)),), *map(self._player_updates, self.players))
        view = tuple(variable.name for variable in variables)
        agents = tuple(self._agent(player, started, view) for player in self.players)
        queries = tuple(self._queries())
        return Task(
            self.findings.source,
            "srml",
            tuple(variables),
            initial,
            agents,
            updates,
            queries,
            warnings=self.findings.finish(),
        )

    def _unused(self, name: str) -> str:
        while name in self.owner:
            name += "_"
        return name

    def _check_declarations(self) -> None:
        findings = self.findings
        modules: dict[str, Term] = {}
        variables: dict[str, Term] = {}
        for module in self.file.modules:
            findings.is_new("module", module.name, modules)
            for name in module.controls:
                findings.check_name(name)
                findings.is_new("variable", name, variables)
            for command in module.init:
                self._check_init(command)
        for player in self.players:
            findings.check_name(player.name)
            if player.goal is None:
                findings.error("missing-goal", f"the module `{player.name.text}` has no goal", player.name)
        if environment := self.environment:
            if environment.goal:
                findings.error("environment", "the environment cannot have a goal", environment.goal)
            for extra in environment.init[1:]:
                findings.error("environment", "the environment has only one `init` command", extra.guard)
            if not self.players:
                findings.error(
                    "environment", "a game needs a module beside the environment", environment.name
                )

    def _check_init(self, command: Command) -> None:
        if command.guard.text != "true":
            self.findings.error("init", "the guard of an `init` command must be `true`", command.guard)
        for _, value in command.assignments:
            if value.text not in _LITERALS:
                self.findings.error("init", "an `init` command can only assign `true` or `false`", value)

    def _agent(self, player: Module, started: Expr, view: tuple[str, ...]) -> Agent:
        guards = [self._expression(command.guard, self.scope) for command in player.update]
        conditions = [negate(started)] * (0 if self.environment else len(player.init))
        conditions += [all_of([started, guard]) for guard in guards]
        actions = [Action(WAIT, all_of([started, negate(any_of(guards))]))]
        for (name, command), enabled in zip(self._moves(player), conditions, strict=True):
            writes = () if self.environment else tuple(variable.text for variable in player.controls)
            actions.append(Action(name, enabled, writes=writes, span=self.findings.span(command.guard)))
        wants = self._formula(player.goal) if player.goal else TRUE
        return Agent(player.name.text, tuple(actions), view, wants, span=self.findings.span(player.name))

    def _moves(self, player: Module) -> list[tuple[str, Command]]:
        """The commands that the player can take, each under the name of its action."""
        sections = {"init": () if self.environment else player.init, "update": player.update}
        return [
            (f"{section}_{number}", command)
            for section, commands in sections.items()
            for number, command in enumerate(commands, 1)
        ]

    def _player_updates(self, player: Module) -> tuple[Update, ...]:
        return tuple(
            self._update(Chose(player.name.text, action), player, command)
            for action, command in self._moves(player)
        )

    def _environment_steps(self, environment: Module) -> tuple[Expr, tuple[tuple[Update, ...], ...]]:
        """The starting state, and the updates."""
        scope = dict(self.scope)
        for player in self.players:
            for unused in player.init:
                self._values(player, unused)
            moves = [
                (Chose(player.name.text, action), self._values(player, command))
                for action, command in self._moves(player)
            ]
            for name in player.controls:
                scope[name.text] = any_of(all_of([chosen, values[name.text]]) for chosen, values in moves)

        guards = _first_only([self._expression(command.guard, scope) for command in environment.update])
        group = tuple(
            self._update(guard, environment, command)
            for guard, command in zip(guards, environment.update, strict=True)
        )
        start = self._values(environment, environment.init[0])
        initial = all_of(Var(name) if value == TRUE else negate(Var(name)) for name, value in start.items())
        return initial, (group,)

    def _update(self, guard: Expr, module: Module, command: Command) -> Update:
        span = self.findings.span(command.guard, command.assignments[-1][1])
        return Update(guard, tuple(self._values(module, command).items()), span)

    def _values(self, module: Module, command: Command) -> dict[str, Expr]:
        """The next value of each of the module's variables. One that the command omits becomes false."""
        values: dict[str, Expr] = {name.text: FALSE for name in module.controls}
        assigned: dict[str, Term] = {}
        for target, term in command.assignments:
            name, value = target.text, self._expression(term, self.scope)
            if name not in self.owner:
                self.findings.unknown("variable", target, values)
            elif name not in values:
                message = (
                    f"`{module.name.text}` cannot assign `{name}`: `{self.owner[name].name.text}` controls it"
                )
                self.findings.error("not-owner", message, target)
            elif assigned.setdefault(name, target) is not target:
                self.findings.error(
                    "duplicate", f"`{name}` is assigned twice", target, earlier=assigned[name]
                )
            else:
                values[name] = value
        return values

    def _queries(self) -> Iterator[Query]:
        team = tuple(player.name.text for player in self.players)
        yield Query("nonempty", Question.EQUILIBRIUM, TRUE, team, is_goal=True)
        for ignored in self.file.properties[1:]:
            self.findings.warn("ignored", "only the first property counts", ignored, "join them with `and`")
        for first in self.file.properties[:1]:
            formula, span = self._formula(first), self.findings.span(first)
            yield Query("e_nash", Question.EQUILIBRIUM, formula, team, is_goal=True, span=span)
            yield Query("a_nash", Question.EVERY_EQUILIBRIUM, formula, team, span=span)

    def _formula(self, term: Term) -> Expr:
        formula = self._expression(term, self.scope)
        return formula if self.environment else apply(Op.NEXT, formula)

    @deeply_recursive
    def _expression(self, term: Term, scope: Scope, depth: int = 0) -> Expr:
        self.findings.check_nesting(depth, term)
        if term.kind == NAME:
            return self._read(term, scope)
        if term.kind == LIST:
            message = "a comma in a guard does not mean `and`: as in EVE, only the last part counts"
            self.findings.warn("ignored", message, term.args[-2], "write `and` if all must hold")
            return self._expression(term.args[-1], scope, depth)
        if term.kind == CHAIN:
            return self._chain(term, scope, depth)
        operand = self._expression(term.args[0], scope, depth + 1)
        return negate(operand) if term.kind == "!" else apply(Op(term.kind), operand)

    def _read(self, name: Term, scope: Scope) -> Expr:
        if name.text in _LITERALS:
            return _LITERALS[name.text]
        if name.text not in scope:
            self.findings.unknown("variable", name, [*scope, *_LITERALS])
        elif scope[name.text] is None:
            hint = "only the environment's guards can read a player's variable"
            self.findings.warn("always-false", f"`{name.text}` is always false here", name, hint)
        return scope.get(name.text) or FALSE

    def _chain(self, chain: Term, scope: Scope, depth: int) -> Expr:
        """Groups to the left. A run of `and`s or of `or`s is one node, and so one level of nesting."""
        checkpoint()
        links = list(zip(chain.args[1::2], chain.args[2::2], strict=True))
        self._check_grouping([operator for operator, _ in links])
        runs = [
            list(run)
            for _, run in groupby(
                links, lambda link: link[0].text if link[0].text in ("and", "or") else link[0].start
            )
        ]
        depth += len(runs)
        result = self._expression(chain.args[0], scope, depth)
        for run in runs:
            operator = run[0][0].text
            parts = (result, *(self._expression(operand, scope, depth) for _, operand in run))
            if operator in ("and", "or"):
                result = all_of(parts) if operator == "and" else any_of(parts)
            else:
                result = Apply(Op(operator), parts)
        return result

    def _check_grouping(self, operators: Sequence[Term]) -> None:
        for before, after in pairwise(operators):
            first, second = before.text, after.text
            if _USUAL_TIGHTNESS[second] > _USUAL_TIGHTNESS[first] or first == second in ("->", "U"):
                message = f"SRML reads `a {first} b {second} c` as `(a {first} b) {second} c`"
                hint = f"the usual reading is `a {first} (b {second} c)`; add brackets to say which you mean"
                self.findings.warn("precedence", message, after, hint)
                return


def _first_only(guards: Sequence[Expr]) -> Iterator[Expr]:
    """Each guard, where no earlier one holds.

    The earlier guards are kept in blocks of 1, 2, 4, ..., so that neither the width nor the depth of the
    result grows faster than their logarithm.
    """
    blocks: list[Expr] = []
    for count, guard in enumerate(guards, 1):
        yield all_of([guard, *map(negate, blocks)])
        blocks.append(guard)
        for _ in range((count & -count).bit_length() - 1):
            blocks[-2:] = [any_of(blocks[-2:])]
