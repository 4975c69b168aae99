"""The task's own conditions, from its goal and its actions' `pre`, as phrases."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ...base.context import remembered
from ...base.recursion import deeply_recursive
from ...certify.certifier import Claim
from ...game.block import Block
from ...logic.bdd import Bdd, meets
from ...logic.expr import Apply, Const, Expr, Op, Var, walk
from .branches import Branches
from .vocabulary import Phrase, Vocabulary

_MOST_TERMS = 100_000  # For one comparison of numbers.
_CONNECTIVES = frozenset({Op.NOT, Op.AND, Op.OR, Op.IMPLIES, Op.IFF})
_COMPARISONS = frozenset({Op.EQ, Op.NE, Op.LT, Op.LE, Op.GT, Op.GE})


class Sources:
    def __init__(self, claim: Claim, words: Vocabulary, branches: Branches) -> None:
        self._claim, self._words, self._branches = claim, words, branches
        self._phrases: dict[Expr, Phrase] = {}

    @cached_property
    def reads(self) -> dict[Expr, frozenset[Block]]:
        """Those that read several variables, all in view. The goal's come first, and wholes before parts."""
        seen = frozenset(self._words.view)
        return {each: blocks for each, blocks in _conditions(self._claim).items() if blocks <= seen}

    def views(self, condition: Expr) -> Bdd:
        return self._claim.game.encoder.condition(condition)

    def phrase(self, condition: Expr) -> Phrase:
        if condition not in self._phrases:
            self._phrases[condition] = self._phrase(condition)
        return self._phrases[condition]

    @deeply_recursive
    def _phrase(self, condition: Expr) -> Phrase:
        words, views = self._words, self.views(condition)
        if condition in self.reads:
            match condition:
                case Apply(Op.NOT, (inner,)):
                    return words.negated(self.phrase(inner))
                case Apply(Op.AND, parts):
                    return words.all_of([self.phrase(part) for part in parts])
                case Apply(Op.OR, parts):
                    return words.at_least(1, [self.phrase(part) for part in parts])
                case _:
                    if count := self._count(views, [self.phrase(part) for part in _counted(condition)]):
                        return count
        return words.phrase(self._branches.cover(views, _MOST_TERMS))

    def _count(self, views: Bdd, members: Sequence[Phrase]) -> Phrase | None:
        """If the views are those in which the number of true members lies in some interval."""
        words, enough = self._words, self._words.counts(members)
        met = [n for n in range(len(members) + 1) if meets(views & enough[n], ~enough[n + 1])]
        if not met or meets(words.valid, views ^ (enough[met[0]] & ~enough[met[-1] + 1])):
            return None
        bounds = [words.at_least(met[0], members)] if met[0] else []
        if met[-1] < len(members):
            bounds.append(words.negated(words.at_least(met[-1] + 1, members)))
        return words.all_of(bounds)


def _counted(comparison: Expr) -> Iterator[Expr]:
    """The members of a `count` that it compares."""
    if isinstance(comparison, Apply) and comparison.op in _COMPARISONS:
        for side in comparison.args:
            for part in side.args if isinstance(side, Apply) and side.op is Op.ADD else ():
                if isinstance(part, Apply) and part.op is Op.IF and part.args[1:] == (Const(1), Const(0)):
                    yield part.args[0]


@remembered
def _conditions(claim: Claim) -> dict[Expr, frozenset[Block]]:
    task, blocks = claim.game.task, claim.game.blocks
    pending = [edge.guard for part in claim.monitor.parts for edges in part.edges for edge in edges]
    pending += [action.enabled for agent in task.agents for action in agent.actions]
    pending.reverse()
    found: dict[Expr, frozenset[Block]] = {}
    seen: set[Expr] = set()
    while pending:
        condition = pending.pop()
        if isinstance(condition, Apply) and condition not in seen:
            seen.add(condition)
            pending += reversed(condition.args if condition.op in _CONNECTIVES else [*_counted(condition)])
            leaves = [node for node in walk(condition) if not isinstance(node, (Apply, Const))]
            names = [leaf.name for leaf in leaves if isinstance(leaf, Var)]
            if len(names) == len(leaves) > 1:
                found[condition] = frozenset(blocks[name] for name in names)
    return found
