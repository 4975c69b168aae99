"""From a task and one of its queries to a verdict, and on to certified machines."""

from collections.abc import Mapping

from attrs import evolve

from ..runtime.machine import Machine
from .budget import stage
from .game.game import Game, encode
from .logic.expr import Modal, walk
from .logic.translate import translate
from .model.ir import Query, Question, Task
from .results import Options, Result, Verdict
from .solve.arena import arena_for
from .solve.search import Search


def open_game(task: Task, options: Options) -> Game:
    if options.perfect_information:
        everything = tuple(task.variable)
        task = evolve(task, agents=tuple(evolve(agent, view=everything) for agent in task.agents))
    if any(isinstance(node, Modal) for node in walk(*(each.condition for each in task.fairness))):
        from .solve.checks import encode_with_fairness

        return encode_with_fairness(task)
    return encode(task)


def decide(game: Game, query: Query, options: Options) -> Result:
    if query.question is Question.STATE:
        from .solve.checks import check

        return check(game, query, options)
    if query.question is not Question.STRATEGY:
        from .solve.equilibria import decide

        return decide(game, query, options)
    if any(isinstance(node, Modal) for node in walk(query.formula)):
        from .solve.checks import settle

        settle(game, query.formula, options)
    with stage("translating"):
        monitor = translate(query.formula)
    search = Search(arena_for(game, query.team, monitor), options.max_memory)
    if next(iter(search), None):
        return Result(query.name, Verdict.HOLDS)
    if search.refutation:
        return Result(query.name, Verdict.FAILS, search.refutation)
    return Result(query.name, Verdict.UNKNOWN, "no strategy was found")


def synthesise(game: Game, query: Query, options: Options) -> Result:
    raise NotImplementedError


def verify(game: Game, query: Query, machines: Mapping[str, Machine]) -> Result:
    raise NotImplementedError
