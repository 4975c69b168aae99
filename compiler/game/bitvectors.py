"""Integers whose bits are diagrams, in two's complement. Each is as wide as its bounds need."""

from collections.abc import Sequence

from attrs import frozen

from ..logic.bdd import Bdd, Manager


@frozen(eq=False, repr=False)
class Word:
    """Lowest bit first; the last is the sign. The bounds hold in every valid state."""

    bits: tuple[Bdd, ...]
    low: int
    high: int

    def extended(self, width: int) -> tuple[Bdd, ...]:
        return self.bits[:width] + self.bits[-1:] * (width - len(self.bits))

    def bounded(self, low: int, high: int) -> "Word":
        return Word(self.extended(_width(low, high)), low, high)


def _width(low: int, high: int) -> int:
    return 1 + max((~bound if bound < 0 else bound).bit_length() for bound in (low, high))


class Arithmetic:
    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self.zero = self.constant(0)

    def constant(self, value: int) -> Word:
        truth = (self._manager.false, self._manager.true)
        return Word(tuple(truth[value >> bit & 1] for bit in range(_width(value, value))), value, value)

    def unsigned(self, bits: Sequence[Bdd], high: int) -> Word:
        return Word((*bits, self._manager.false), 0, high)

    def add(self, left: Word, right: Word, *, subtract: bool = False) -> Word:
        if subtract:
            low, high = left.low - right.high, left.high - right.low
        else:
            low, high = left.low + right.low, left.high + right.high
        width = _width(low, high)
        carry = self._manager.true if subtract else self._manager.false
        bits: list[Bdd] = []
        for one, other in zip(left.extended(width), right.extended(width), strict=True):
            self._manager.checkpoint()
            differ = one.equiv(other) if subtract else one ^ other
            bits.append(differ ^ carry)
            carry = differ.ite(carry, one)
        if low >= 0:
            bits[-1] = self._manager.false
        return Word(tuple(bits), low, high)

    def total(self, terms: Sequence[Word]) -> Word:
        if len(terms) <= 1:
            return terms[0] if terms else self.zero
        half = len(terms) // 2
        return self.add(self.total(terms[:half]), self.total(terms[half:]))

    def negated(self, word: Word) -> Word:
        return self.add(self.zero, word, subtract=True)

    def choose(self, condition: Bdd, then: Word, otherwise: Word) -> Word:
        low, high = min(then.low, otherwise.low), max(then.high, otherwise.high)
        width = _width(low, high)
        return Word(tuple(map(condition.ite, then.extended(width), otherwise.extended(width))), low, high)

    def equal(self, left: Word, right: Word) -> Bdd:
        width = max(len(left.bits), len(right.bits))
        return self._manager.all_of(map(Bdd.equiv, left.extended(width), right.extended(width)))

    def less(self, left: Word, right: Word) -> Bdd:
        width = max(len(left.bits), len(right.bits))
        *digits, (left_sign, right_sign) = zip(left.extended(width), right.extended(width), strict=True)
        result = self._manager.false
        for one, other in digits:
            result = (one ^ other).ite(other, result)
        return (left_sign ^ right_sign).ite(left_sign, result)

    def least(self, left: Word, right: Word) -> Word:
        chosen = self.choose(self.less(left, right), left, right)
        return chosen.bounded(chosen.low, min(left.high, right.high))

    def greatest(self, left: Word, right: Word) -> Word:
        chosen = self.choose(self.less(left, right), right, left)
        return chosen.bounded(max(left.low, right.low), chosen.high)

    def absolute(self, word: Word) -> Word:
        if word.low >= 0:
            return word
        return self.choose(word.bits[-1], self.negated(word), word).bounded(0, max(-word.low, word.high))

    def _shifted(self, word: Word, places: int) -> Word:
        return Word((self._manager.false,) * places + word.bits, word.low << places, word.high << places)

    def multiply(self, left: Word, right: Word) -> Word:
        if left.high - left.low < right.high - right.low:
            left, right = right, left
        *terms, sign = (
            self.choose(bit, self._shifted(left, n), self.zero) for n, bit in enumerate(right.bits)
        )
        corners = [one * other for one in (left.low, left.high) for other in (right.low, right.high)]
        return self.add(self.total(terms), sign, subtract=True).bounded(min(corners), max(corners))

    def divide(self, dividend: Word, divisor: Word) -> tuple[Word, Word]:
        """Python's `divmod`, by long division, and (0, 0) for a zero divisor."""
        size, step = self.absolute(dividend), self.absolute(divisor)
        rest = self.zero
        digits: list[Bdd] = []
        for bit in reversed(size.bits[:-1]):
            rest = Word((bit, *rest.bits), 0, 2 * rest.high + 1)
            fits = ~self.less(rest, step)
            digits.append(fits)
            rest = self.choose(fits, self.add(rest, step, subtract=True), rest).bounded(
                0, max(0, step.high - 1)
            )
        quotient = self.unsigned(digits[::-1], size.high)
        if dividend.low < 0 or divisor.low < 0:
            opposite = dividend.bits[-1] ^ divisor.bits[-1]
            rounds_down = opposite & ~self.equal(rest, self.zero)
            quotient = self.add(quotient, self.unsigned([rounds_down], 1))
            quotient = self.choose(opposite, self.negated(quotient), quotient)
            rest = self.choose(rounds_down, self.add(step, rest, subtract=True), rest)
            rest = self.choose(divisor.bits[-1], self.negated(rest), rest)
        by_zero = self.equal(divisor, self.zero)
        return self.choose(by_zero, self.zero, quotient), self.choose(by_zero, self.zero, rest)
