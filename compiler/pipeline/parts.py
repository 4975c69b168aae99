"""Answers a query from its independent parts where it has them, and else from the whole task.

Parts that differ only in their names are solved once. They settle the query if all hold or one surely fails.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from attrs import evolve

from ...runtime.machine import Kind
from ..base.budget import stage
from ..base.context import current, remembered
from ..game.block import bits_for
from ..game.game import Game
from ..logic.expr import Modal, Modality, has_state_formula
from ..model.ir import Query, Question, Task
from ..model.results import Certificate, Options, Plans, Result, Verdict
from ..solve.solver import Refutation
from . import pipeline
from .slices import encoded

if TYPE_CHECKING:
    from ..model.independence import Cones, TaskPart

_KINDS: Sequence[Kind | None] = (None, "safety", "finishing", "ongoing")  # A goal has the last of its parts'.


def decide(game: Game, query: Query, options: Options) -> Result:
    parts = _parts(game, query)
    result = _decided(query, parts, options) if parts else None
    return result or pipeline.decide(game, query, options)


def synthesise(game: Game, query: Query, options: Options) -> Result:
    from . import delegation

    most = current().effort.parts_built_as_one
    parts = _parts(game, query) if len(query.team) > most and not options.joint else []
    result = _synthesised(game.task, query, parts, options) if len(parts) > most else None
    return result or delegation.synthesise(game, query, options)


def _parts(game: Game, query: Query) -> "list[TaskPart]":
    """None has more than half of the variables, so that little is lost if they settle nothing."""
    team, formula = query.team, query.formula
    if query.question is Question.STATE and isinstance(formula, Modal) and formula.modality is Modality.CAN:
        team, formula = formula.agents, formula.body
    elif query.question is not Question.STRATEGY:
        return []
    cones = None if query.is_try else _cones(game)
    if not cones or has_state_formula(formula):
        return []
    with stage("slicing"):
        return cones.parts(team, formula, len(game.task.variables) // 2)


@remembered
def _cones(game: Game) -> "Cones | None":
    task = game.task
    is_plain = task.is_always_fair and not (task.may_have_dead_ends or task.assumptions)
    bits = sum(bits_for(len(each.domain)) for each in task.variables)
    if not is_plain or bits <= current().effort.bits_solved_as_one:
        return None
    from ..model.independence import Cones

    with stage("slicing"):
        return Cones(task)


@remembered
def _answers(options: Options) -> Callable[[Task], Result]:
    """The goals of one file often have the same parts."""

    def answer(task: Task) -> Result:
        return pipeline.decide(encoded(task), task.queries[0], options)

    return cache(answer)


def _decided(query: Query, parts: "Sequence[TaskPart]", options: Options) -> Result | None:
    answer, is_goal = _answers(options), query.question is Question.STRATEGY
    results = [answer(part.task) for part in parts]
    kind = _KINDS[max(_KINDS.index(result.kind) for result in results) if is_goal else 0]
    for part, result in zip(parts, results, strict=True):
        # What a member sees or does outside a part can help it only if its view there is too narrow.
        if result.verdict is Verdict.FAILS and (part.is_sealed or result.reason == Refutation.FULL_VIEW):
            return evolve(result, name=query.name, kind=kind) if is_goal else None
    tasks = (evolve(p.task, queries=(evolve(p.task.queries[0], formula=p.enough),)) for p in parts)
    if all(result.verdict is Verdict.HOLDS for result in chain(results, map(answer, tasks))):
        return Result(query.name, Verdict.HOLDS, kind=kind)
    return None


def _synthesised(task: Task, query: Query, parts: "Sequence[TaskPart]", options: Options) -> Result | None:
    from ..certify.composition import composed
    from .synthesis import described

    verdict = _decided(query, parts, options)
    if not verdict or verdict.verdict is Verdict.FAILS:
        return verdict
    # A shield offers all that stays safe, and so also what the parts leave out.
    if verdict.kind == "safety" and not all(part.is_sealed for part in parts):
        return None
    tasks = {part.task: part for part in parts}

    def joined(build: "Callable[[TaskPart], Result]") -> tuple[Certificate, Iterable[Result]] | None:
        results = {each: build(part) for each, part in tasks.items()}
        proofs = {each: result.certificate for each, result in results.items() if result.certificate}
        with stage("certifying"):
            certificate = len(proofs) == len(results) and composed(task, query.team, parts, proofs)
        return (certificate, results.values()) if certificate else None

    found = joined(lambda part: _built(part.task, options))
    if not found and all(part.target for part in parts):
        found = joined(partial(_built_among_others, options=options))
    if not found:
        return None
    certificate, results = found
    plans = max((result.plans or Plans.ONE for result in results), key=list(Plans).index)
    probability = 1.0 if task.chances else None
    built = evolve(verdict, machines=certificate.machines, certificate=certificate)
    return described(task, evolve(built, plans=plans, probability=probability))


def _built(task: Task, options: Options) -> Result:
    return pipeline.synthesise(encoded(task), task.queries[0], options)


def _built_among_others(part: "TaskPart", options: Options) -> Result:
    """These machines give their pay back when their work is undone."""
    result, (query,) = _built(part.among_others(), options), part.task.queries
    if not result.certificate:
        return result
    own = {name: result.certificate.machines[name] for name in query.team}
    return evolve(pipeline.verify(encoded(part.task), query, own), plans=result.plans)
