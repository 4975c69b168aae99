"""LTL in negation normal form, simplified as it is built.

Each formula is made once, together with its negation, so equal formulas are identical and each rule
is written for `&` or `U` alone and serves their duals too. `F a` is `true U a`, `G a` is `false R a`,
and `a W b` is `b R (a | b)`. `F[2:5] a` is `X[2] F[0:3] a`, and a node holds its number of steps.

The rules are those of Somenzi and Bloem (CAV 2000), for syntactic implication, and of Etessami and
Holzmann (CONCUR 2000) and Babiak et al. (TACAS 2012), for eventual and universal formulas. They also
move Boolean operators outwards: `G (a & F (b | X c))` becomes `G a & (G F b | G F c)`.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import cache

from ...base.recursion import deeply_recursive
from .. import bdd
from ..bdd import Bdd
from ..traversal import bottom_up

_MOST_MEMBERS_COMPARED = 12  # Not a matter of effort, as a goal's kind depends on it.


class Connective(Enum):
    LETTERS = auto()
    AND = auto()
    OR = auto()
    NEXT = auto()
    UNTIL = auto()
    RELEASE = auto()
    WITHIN = auto()  # `F[0:steps]`
    THROUGHOUT = auto()  # `G[0:steps]`


class Formula:
    """A node that only `Formulas` makes.

    `sigma` and `pi` are its least classes in the safety-progress hierarchy: `sigma <= 1` is co-safety,
    `pi <= 1` safety and `pi <= 2` recurrence. It is `eventual` if it equals `F` of itself, and
    `universal` if it equals `G` of itself. With no temporal operator but `X`, it has a `reach`: how many
    steps ahead it looks.
    """

    __slots__ = (
        "eventual",
        "kind",
        "letters",
        "negation",
        "operands",
        "pi",
        "reach",
        "sigma",
        "steps",
        "universal",
    )

    kind: Connective
    operands: tuple["Formula", ...]
    letters: Bdd  # For `Connective.LETTERS` alone.
    steps: int  # For `NEXT`, `WITHIN` and `THROUGHOUT`, and otherwise 0.
    negation: "Formula"
    sigma: int
    pi: int
    reach: int | None
    eventual: bool
    universal: bool

    @property
    def left(self) -> "Formula":
        return self.operands[0]

    @property
    def right(self) -> "Formula":
        return self.operands[-1]

    @property
    def suspendable(self) -> bool:
        """No finite prefix matters to it."""
        return self.eventual and self.universal

    def members(self, kind: Connective) -> tuple["Formula", ...]:
        """Its conjuncts or disjuncts, which may be itself alone."""
        return self.operands if self.kind is kind else (self,)


_DUALS = {
    Connective.LETTERS: Connective.LETTERS,
    Connective.AND: Connective.OR,
    Connective.NEXT: Connective.NEXT,
    Connective.UNTIL: Connective.RELEASE,
    Connective.WITHIN: Connective.THROUGHOUT,
}


def _with_negation(kind: Connective, operands: tuple[Formula, ...], steps: int = 0) -> Formula:
    formula, negation = Formula(), Formula()
    formula.steps = negation.steps = steps
    formula.kind, negation.kind = kind, _DUALS[kind]
    formula.operands, negation.operands = operands, tuple(operand.negation for operand in operands)
    formula.negation, negation.negation = negation, formula
    reaches = [operand.reach for operand in operands if operand.reach is not None]
    is_short = len(reaches) == len(operands) and kind not in (Connective.UNTIL, Connective.WITHIN)
    formula.reach = negation.reach = max(reaches, default=0) + steps if is_short else None
    sigma = max((operand.sigma for operand in operands), default=0)
    if kind is Connective.UNTIL:
        sigma = max(sigma, 1)
        pi = sigma + 1
        left, right = operands
        eventual, universal = left.kind is Connective.LETTERS and left.letters.valid(), right.universal
    else:
        pi = max((operand.pi for operand in operands), default=0)
        eventual = bool(operands) and all(operand.eventual for operand in operands)
        universal = bool(operands) and all(operand.universal for operand in operands)
    formula.sigma = negation.pi = sigma
    formula.pi = negation.sigma = pi
    formula.eventual = negation.universal = eventual
    formula.universal = negation.eventual = universal
    return formula


def subformulas(root: Formula) -> list[Formula]:
    """Each once, operands first."""
    return bottom_up(root, lambda formula: formula.operands)


class Formulas:
    """Makes the formulas of one translation."""

    def __init__(self) -> None:
        self._manager = bdd.manager()
        self._made: dict[object, Formula] = {}
        self.next = cache(self._next)
        self.eventually = cache(self._eventually)
        self.implies = cache(self._implies)
        self.true = self.letters(self._manager.true)
        self.false = self.true.negation
        for constant in (self.true, self.false):
            constant.eventual = constant.universal = True

    def letters(self, letters: Bdd) -> Formula:
        if letters not in self._made:
            formula = _with_negation(Connective.LETTERS, ())
            formula.letters, formula.negation.letters = letters, ~letters
            self._made[letters], self._made[~letters] = formula, formula.negation
        return self._made[letters]

    def conjoin(self, members: Iterable[Formula]) -> Formula:
        flat = dict.fromkeys(inner for member in members for inner in member.members(Connective.AND))
        now = self.letters(
            self._manager.all_of(each.letters for each in flat if each.kind is Connective.LETTERS)
        )
        kept = [each for each in flat if each.kind is not Connective.LETTERS]
        if now is self.false or any(each.negation in flat for each in kept):
            return self.false
        if now is not self.true or not kept:
            kept.insert(0, now)
        for member in kept[::-1] if len(kept) <= _MOST_MEMBERS_COMPARED else ():
            others = [other for other in kept if other is not member]
            if any(self.implies(other, member.negation) for other in others):
                return self.false
            if any(self.implies(other, member) for other in others):
                kept = others
        return kept[0] if len(kept) == 1 else self._make(Connective.AND, *kept)

    def disjoin(self, members: Iterable[Formula]) -> Formula:
        return self.conjoin(member.negation for member in members).negation

    @deeply_recursive
    def until(self, hold: Formula, goal: Formula) -> Formula:
        if goal.eventual:
            return goal
        if self.implies(goal.negation, hold):
            return self.eventually(goal)
        hold = self._without(hold, goal)
        if hold is self.false or (goal.kind is Connective.UNTIL and self.implies(hold, goal.left)):
            return goal
        if hold.kind is Connective.UNTIL and hold.right is goal:
            return hold
        if hold.universal:
            return self.disjoin((goal, self.conjoin((hold, self.eventually(goal)))))
        if hold.kind is goal.kind is Connective.NEXT:
            steps, sooner = self._shared_delay((hold, goal))
            return self.next(self.until(*sooner), steps)
        return self._make(Connective.UNTIL, hold, goal)

    @deeply_recursive
    def within(self, goal: Formula, steps: int) -> Formula:
        if goal.eventual or not steps:
            return goal
        if goal.universal:
            return self.next(goal, steps)
        if goal.kind is Connective.WITHIN:
            return self.within(goal.left, goal.steps + steps)
        members = goal.members(Connective.AND)
        if any(member.eventual for member in members):  # The first time that the rest holds is the best.
            rest = self.conjoin(member for member in members if not member.eventual)
            return self.conjoin((self.within(rest, steps), self.eventually(goal)))
        for kind, join in ((Connective.AND, self.conjoin), (Connective.OR, self.disjoin)):
            if all(member.kind is Connective.NEXT for member in goal.members(kind)):
                delay, sooner = self._shared_delay(goal.members(kind))
                return self.next(self.within(join(sooner), steps), delay)
        return self._make(Connective.WITHIN, goal, steps=steps)

    def throughout(self, hold: Formula, steps: int) -> Formula:
        return self.within(hold.negation, steps).negation

    def release(self, release: Formula, hold: Formula) -> Formula:
        return self.until(release.negation, hold.negation).negation

    def weak_until(self, hold: Formula, goal: Formula) -> Formula:
        return self.release(goal, self.disjoin((hold, goal)))

    def always(self, hold: Formula) -> Formula:
        return self.eventually(hold.negation).negation

    def as_weak_until(self, release: Formula) -> tuple[Formula, Formula]:
        """The `a` and `b` for which `a W b` means `release`."""
        if self.implies(release.left, release.right):
            return self._without(release.right, release.left), release.left
        return release.right, self.conjoin(release.operands)

    def replace(self, root: Formula, old: Formula, new: Formula) -> Formula:
        changed = {old: new}
        for formula in subformulas(root):
            operands = tuple(changed.get(operand, operand) for operand in formula.operands)
            if operands != formula.operands:
                changed[formula] = self.with_operands(formula, operands)
        return changed.get(root, root)

    def with_operands(self, formula: Formula, operands: Sequence[Formula]) -> Formula:
        build: dict[Connective, Callable[[], Formula]] = {
            Connective.AND: lambda: self.conjoin(operands),
            Connective.OR: lambda: self.disjoin(operands),
            Connective.NEXT: lambda: self.next(operands[0], formula.steps),
            Connective.UNTIL: lambda: self.until(*operands),
            Connective.RELEASE: lambda: self.release(*operands),
            Connective.WITHIN: lambda: self.within(operands[0], formula.steps),
            Connective.THROUGHOUT: lambda: self.throughout(operands[0], formula.steps),
        }
        return build[formula.kind]()

    def _without(self, hold: Formula, goal: Formula) -> Formula:
        """`hold` less the disjuncts that imply `goal`, which `hold U goal` does not need."""
        return self.disjoin(each for each in hold.members(Connective.OR) if not self.implies(each, goal))

    def _shared_delay(self, delayed: Sequence[Formula]) -> tuple[int, list[Formula]]:
        """The steps that all of these `X` formulas wait, and what is then left of each."""
        steps = min(each.steps for each in delayed)
        return steps, [self.next(each.left, each.steps - steps) for each in delayed]

    def _make(self, kind: Connective, *operands: Formula, steps: int = 0) -> Formula:
        key = frozenset(operands) if kind is Connective.AND else (kind, steps, operands)
        if key not in self._made:
            formula = self._made[key] = _with_negation(kind, operands, steps)
            if kind is Connective.NEXT:
                self._made[kind, steps, formula.negation.operands] = formula.negation
        return self._made[key]

    @deeply_recursive
    def _next(self, body: Formula, steps: int = 1) -> Formula:
        if body.suspendable or not steps:
            return body
        if body.kind is Connective.AND:
            return self.conjoin(self.next(member, steps) for member in body.operands)
        if body.kind is Connective.OR:
            return self.disjoin(self.next(member, steps) for member in body.operands)
        if body.kind is Connective.NEXT:
            return self.next(body.left, body.steps + steps)
        return self._make(Connective.NEXT, body, steps=steps)

    @deeply_recursive
    def _eventually(self, goal: Formula) -> Formula:
        if goal.eventual:
            return goal
        match goal.kind:
            case Connective.OR:
                return self.disjoin(map(self.eventually, goal.operands))
            case Connective.NEXT:
                return self.next(self.eventually(goal.left), goal.steps)
            case Connective.UNTIL | Connective.WITHIN:
                return self.eventually(goal.right)
            case Connective.AND:
                return self._eventually_all(goal)
            case Connective.RELEASE if goal.left is self.false:
                return self._eventually_always(goal)
            case Connective.RELEASE:
                held, released = self.as_weak_until(goal)
                return self.disjoin((self.eventually(released), self.eventually(self.always(held))))
            case _:
                return self._make(Connective.UNTIL, self.true, goal)

    def _eventually_all(self, goal: Formula) -> Formula:
        if goal.universal:
            return self.conjoin(map(self.eventually, goal.operands))
        if all(member.kind is Connective.NEXT for member in goal.operands):
            steps, sooner = self._shared_delay(goal.operands)
            return self.next(self.eventually(self.conjoin(sooner)), steps)
        if lasting := [member for member in goal.operands if member.suspendable]:
            rest = self.conjoin(member for member in goal.operands if not member.suspendable)
            return self.conjoin((self.eventually(rest), *lasting))
        return self._make(Connective.UNTIL, self.true, goal)

    def _eventually_always(self, goal: Formula) -> Formula:
        """In the limit, an eventual or universal disjunct holds always or never."""
        options = goal.right.members(Connective.OR)
        settled = [option for option in options if option.eventual or option.universal]
        if not settled or len(options) == 1:
            return self._make(Connective.UNTIL, self.true, goal)
        rest = self.disjoin(option for option in options if option not in settled)
        return self.disjoin(self.eventually(self.always(option)) for option in (rest, *settled))

    @deeply_recursive
    def _implies(self, strong: Formula, weak: Formula) -> bool:
        """Sound, and far from complete."""
        if strong is weak or strong is self.false or weak is self.true:
            return True
        if strong.kind is weak.kind is Connective.LETTERS:
            return bdd.within(strong.letters, weak.letters)
        if strong.kind is weak.kind and self._follows_by_operands(strong, weak):
            return True
        return self._introduces(strong, weak) or self._introduces(weak.negation, strong.negation)

    def _follows_by_operands(self, strong: Formula, weak: Formula) -> bool:
        """For two formulas of one kind."""
        match strong.kind:
            case Connective.NEXT:
                return self.implies(*self._shared_delay((strong, weak))[1])
            case Connective.WITHIN:
                return strong.steps <= weak.steps and self.implies(strong.left, weak.left)
            case Connective.THROUGHOUT:
                return strong.steps >= weak.steps and self.implies(strong.left, weak.left)
            case Connective.UNTIL | Connective.RELEASE:
                return all(map(self.implies, strong.operands, weak.operands))
            case _:
                return False

    def _introduces(self, strong: Formula, weak: Formula) -> bool:
        """Whether `strong` implies `weak` by way of the operands of `weak`."""
        match weak.kind:
            case Connective.AND:
                return all(self.implies(strong, member) for member in weak.operands)
            case Connective.OR:
                return any(self.implies(strong, member) for member in weak.operands)
            case Connective.NEXT | Connective.THROUGHOUT:
                return strong.universal and self.implies(strong, weak.left)
            case Connective.UNTIL | Connective.WITHIN:
                return self.implies(strong, weak.right)
            case Connective.RELEASE:
                forever = strong.universal or self.implies(strong, weak.left)
                return forever and self.implies(strong, weak.right)
            case _:
                return False
