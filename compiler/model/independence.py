"""Splits a goal into parts that have no variable and no member of the team in common.

`all(i in 1..N: F done[i])`, where only `a[i]` sets `done[i]`, has a part for each `i`. A part is the cone of
influence of its conjuncts: what they read, what can change that, and so on. Any other action is as good as
waiting there. So every fair run of the task is one of each part, and the team wins if it wins them all.
Names are replaced by numbers, which makes parts that differ only in their names equal.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from attrs import evolve, frozen

from ..base.budget import checkpoint
from ..base.recursion import deeply_recursive
from ..logic.expr import (
    FALSE,
    TEMPORAL,
    TRUE,
    Apply,
    Chose,
    Const,
    Expr,
    Op,
    Var,
    all_of,
    apply,
    children,
    negate,
    operands,
    rewrite,
    walk,
)
from .families import family_of
from .folding import folder
from .ir import BOOLEAN, WAIT, Action, Agent, ChoiceKind, Query, Question, Task, Update, Variable

# Over `a & b`, each implies itself over `a` and over `b`. All but `F` are also implied by those.
_SPREADING = frozenset({Op.AND, Op.ALWAYS, Op.NEXT, Op.EVENTUALLY})
_ONE_OR_NONE = (Const(1), Const(0))
_OTHERS = "others"  # A part's own names are all numbered.

_Node = Expr | str  # Or the name of a member of the team.


@frozen(eq=False, repr=False)
class TaskPart:
    task: Task  # Its one query follows from the whole goal.
    enough: Expr  # These formulas of all the parts imply the whole goal.
    names: Mapping[str, str]  # What each of its names is in the whole task.
    is_sealed: bool  # Its members do and see nothing outside it, and no other member sees into it.
    target: Expr | None  # Its share of `a`, if the whole goal is `F a` and else only `G` of plain conditions.

    def among_others(self) -> Task:
        """With one more member for all the other parts, so that the target must last until that is done."""
        task, (query,) = self.task, self.task.queries
        assert self.target
        done, finishes = Var(_OTHERS), Chose(_OTHERS + " agent", "finish")
        actions = (Action(WAIT, TRUE), Action(finishes.action, TRUE, (), finishes, (_OTHERS,)))
        kept = (each for each in operands(Op.AND, query.formula) if _is_plain(Op.ALWAYS, each))
        formula = all_of((apply(Op.EVENTUALLY, all_of((self.target, done))), *kept))
        return evolve(
            task,
            variables=(*task.variables, Variable(_OTHERS, BOOLEAN)),
            initial=all_of((task.initial, negate(done))),
            agents=(*task.agents, Agent(finishes.agent, actions, (_OTHERS,))),
            updates=(*task.updates, (Update(finishes, ((_OTHERS, TRUE),)),)),
            queries=(evolve(query, formula=formula, team=(*query.team, finishes.agent)),),
        )


class Cones:
    """What bears on what, in a task in which every run can go on fairly and nothing is assumed."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._choices = {choice.name: choice for choice in task.choices}
        self._place = {name: n for n, name in enumerate((*task.variable, *self._choices, *task.agent))}
        self._group = {name: n for n, group in enumerate(task.updates) for name in _assigned(group)}
        self._fairness = {each.agent: each for each in task.fairness}
        self._conditions: defaultdict[_Node, list[Expr]] = defaultdict(list)  # By what they constrain.
        for condition in operands(Op.AND, task.initial):
            self._file(condition, Var)
        for condition in task.constraints:
            self._file(condition, Chose)

    def _file(self, condition: Expr, kind: type) -> None:
        for node in walk(condition):
            if isinstance(node, kind):
                self._conditions[node].append(condition)

    def parts(self, team: Sequence[str], formula: Expr, most_variables: int) -> list[TaskPart]:
        """There are none if some part would have more variables."""
        members, formula = frozenset(team), rewrite(formula, _all_counted)
        conjuncts = [each for each in dict.fromkeys(_conjuncts(formula)) if each != TRUE]
        cone_of = self._cones(conjuncts, members, most_variables)
        if not cone_of:
            return []
        watchers = self._watchers if len(members) == len(self._task.agent) else _seen(self._task, members)
        part_of = {each: id(cone_of[each]) for each in conjuncts}
        formulas, targets = _shares(formula, part_of), _shares(_target(formula), part_of)
        cones = {id(cone): cone for cone in cone_of.values()}
        return [
            self._part(cones[key], members, *pair, targets[key][0] if key in targets else None, watchers)
            for key, pair in formulas.items()
        ]

    @cached_property
    def _watchers(self) -> Counter[str]:
        return _seen(self._task, self._task.agent)

    def _cones(self, roots: Sequence[Expr], team: frozenset[str], most: int) -> Mapping[_Node, list[_Node]]:
        """For each node, all those of its cone. Cones that meet are one."""
        cone_of: dict[_Node, list[_Node]] = {}
        variables = Counter[int]()
        for root in roots:
            checkpoint()
            cone: list[_Node] = []
            pending: list[_Node] = [root]
            count = 0
            while pending and count <= most:
                node = pending.pop()
                if node not in cone_of:
                    cone_of[node] = cone
                    cone.append(node)
                    count += isinstance(node, Var) and node.name in self._task.variable
                    pending += filter(self._is_shared, self._causes(node, team))
                elif (other := cone_of[node]) is not cone:
                    count += variables.pop(id(other))
                    smaller, cone = sorted((other, cone), key=len)
                    cone_of |= dict.fromkeys(smaller, cone)
                    cone += smaller
            if not 0 < count <= most:
                return {}
            variables[id(cone)] = count
        return cone_of

    def _is_shared(self, node: _Node) -> bool:
        """Constants tie nothing together. Nor does an opponent's delay, as it waits in the other parts."""
        if isinstance(node, Var):
            return node.name not in self._choices or self._choices[node.name].kind is ChoiceKind.CHANCE
        return isinstance(node, Apply | Chose | str)

    def _causes(self, node: _Node, team: frozenset[str]) -> Iterator[_Node]:
        if isinstance(node, str):
            return
        yield from children(node)
        yield from self._conditions.get(node, ())
        if isinstance(node, Chose):
            agent = self._task.agent[node.agent]
            yield from (agent.action[node.action].enabled, agent.action[node.action].completes)
            if node.agent in team:
                yield node.agent
            if node.action == WAIT or not agent.may_wait:
                yield from (Chose(agent.name, action.name) for action in agent.actions)
        elif isinstance(node, Var) and node.name in self._choices:
            yield self._choices[node.name].drawn
        elif isinstance(node, Var) and node.name in self._group:
            for update in self._task.updates[self._group[node.name]]:
                yield update.guard
                yield from (each for name, value in update.assignments for each in (Var(name), value))

    def _part(
        self,
        cone: Sequence[_Node],
        team: frozenset[str],
        needed: Expr,
        enough: Expr,
        target: Expr | None,
        watchers: Counter[str],
    ) -> TaskPart:
        checkpoint()
        task, nodes = self._task, set(cone)
        read = {
            each.name for node in cone if isinstance(node, Apply) for each in node.args if type(each) is Var
        }
        read = self._in_order(read.union(node.name for node in cone if isinstance(node, Var)))
        variables = [name for name in read if name in task.variable]
        agents = [task.agent[name] for name in self._in_order({n.agent for n in cone if type(n) is Chose})]
        number = _Numbering()

        def leaf(node: Expr) -> Expr:
            if isinstance(node, Chose):
                return Chose(number(node.agent), number(node.action)) if node in nodes else FALSE
            return Var(number(node.name)) if isinstance(node, Var) else node

        cut = folder(leaf)

        def conditions(kind: type) -> Iterable[Expr]:
            found = (self._conditions.get(node, ()) for node in cone if isinstance(node, kind))
            return map(cut, dict.fromkeys(chain.from_iterable(found)))

        members = [agent for agent in agents if agent.name in team]
        query = Query("part", Question.STRATEGY, cut(needed), tuple(number(a.name) for a in members), True)
        groups = dict.fromkeys(self._group[name] for name in variables if name in self._group)
        fairness = (self._fairness[agent.name] for agent in agents if agent.name in self._fairness)
        choices = (self._choices[name] for name in read if name in self._choices)
        part = evolve(
            task,
            variables=tuple(evolve(task.variable[name], name=number(name)) for name in variables),
            initial=all_of(conditions(Var)),
            agents=tuple(_cut_agent(agent, nodes, number, cut) for agent in agents),
            updates=tuple(tuple(_cut_update(u, number, cut) for u in task.updates[n]) for n in groups),
            queries=(query,),
            choices=tuple(evolve(c, name=number(c.name), drawn=cut(c.drawn)) for c in choices),
            constraints=tuple(conditions(Chose)),
            fairness=tuple(
                evolve(f, condition=cut(f.condition), agent=number(f.agent or "")) for f in fairness
            ),
        )
        seen = sum(len(agent.view) for agent in members)
        is_sealed = seen == sum(map(watchers.__getitem__, variables)) and all(
            (len(agent.view), len(agent.actions)) == (len(own.view), len(own.actions))
            for agent, own in zip(agents, part.agents, strict=True)
            if agent.name in team
        )
        return TaskPart(part, cut(enough), number.originals, is_sealed, target and cut(target))

    def _in_order(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=self._place.__getitem__)


class _Numbering:
    """Members of one family stay so, since searches treat a family alike."""

    def __init__(self) -> None:
        self._families: dict[str, int] = {}
        self._new = {WAIT: WAIT}

    def __call__(self, name: str) -> str:
        if name not in self._new:
            family = self._families.setdefault(family_of(name), len(self._families))
            self._new[name] = f"n{family}[{len(self._new)}]"
        return self._new[name]

    @property
    def originals(self) -> dict[str, str]:
        return {new: old for old, new in self._new.items()}


def _cut_agent(agent: Agent, nodes: set[_Node], number: _Numbering, cut: Callable[[Expr], Expr]) -> Agent:
    def among(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(number(name) for name in names if Var(name) in nodes)

    actions = (
        Action(
            number(a.name), cut(a.enabled), tuple(map(number, a.partners)), cut(a.completes), among(a.writes)
        )
        for a in agent.actions
        if a.name == WAIT or Chose(agent.name, a.name) in nodes
    )
    return evolve(
        agent,
        name=number(agent.name),
        actions=tuple(actions),
        view=among(agent.view),
        wants=TRUE,
        delayed=cut(agent.delayed),
        unseen=among(agent.unseen),
    )


def _cut_update(update: Update, number: _Numbering, cut: Callable[[Expr], Expr]) -> Update:
    return Update(cut(update.guard), tuple((number(name), cut(value)) for name, value in update.assignments))


def _assigned(group: Iterable[Update]) -> Iterator[str]:
    return (name for update in group for name, _ in update.assignments)


def _seen(task: Task, team: Iterable[str]) -> Counter[str]:
    """By how many members each variable is seen."""
    return Counter(chain.from_iterable(task.agent[name].view for name in team))


def _all_counted(node: Expr) -> Expr | None:
    """`count(i in 1..N: done[i]) == N` is a conjunction too."""
    match node:
        case Apply(Op.EQ | Op.GE, (Apply(Op.ADD, terms), Const(total))) if total == len(terms):
            ones = [
                t.args[0]
                for t in terms
                if isinstance(t, Apply) and t.op is Op.IF and t.args[1:] == _ONE_OR_NONE
            ]
            return all_of(ones) if len(ones) == total else None
        case _:
            return None


def _conjuncts(formula: Expr) -> Iterator[Expr]:
    pending, seen = [formula], set[Expr]()
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            if isinstance(node, Apply) and node.op in _SPREADING:
                pending += reversed(node.args)
            else:
                yield node


def _is_plain(op: Op, formula: Expr) -> bool:
    """Whether it is this operator on a condition."""
    if not (isinstance(formula, Apply) and formula.op is op):
        return False
    return not any(isinstance(node, Apply) and node.op in TEMPORAL for node in walk(*formula.args))


def _target(formula: Expr) -> Expr:
    """The `a` of `F a & G b & G c`, or else `TRUE`."""
    match [each for each in operands(Op.AND, formula) if not _is_plain(Op.ALWAYS, each)]:
        case [Apply(_, (target,)) as only] if _is_plain(Op.EVENTUALLY, only):
            return target
        case _:
            return TRUE


def _shares(formula: Expr, part_of: Mapping[Expr, int]) -> dict[int, tuple[Expr, Expr]]:
    """For each part, what the formula needs of it, and what is enough.

    `F (a & b)` needs `F a` and `F b`, and `F G a` with `F G b` is enough.
    """
    known: dict[Expr, dict[int, tuple[Expr, Expr]]] = {TRUE: {}}

    @deeply_recursive
    def shares(node: Expr) -> dict[int, tuple[Expr, Expr]]:
        if node in part_of:
            return {part_of[node]: (node, node)}
        if node not in known:
            assert isinstance(node, Apply)
            found: defaultdict[int, list[tuple[Expr, Expr]]] = defaultdict(list)
            for part, pair in chain.from_iterable(shares(each).items() for each in node.args):
                found[part].append(pair)
            known[node] = {part: _joined(node.op, pairs, len(found) > 1) for part, pairs in found.items()}
        return known[node]

    return shares(formula)


def _joined(op: Op, pairs: Sequence[tuple[Expr, Expr]], is_spread: bool) -> tuple[Expr, Expr]:
    needed, enough = map(all_of, zip(*pairs, strict=True))
    if op is Op.AND:
        return needed, enough
    return apply(op, needed), apply(
        op, apply(Op.ALWAYS, enough) if is_spread and op is Op.EVENTUALLY else enough
    )
