"""`Openings`: what a term that reads named conditions asks of the variables beneath them."""

from collections.abc import Iterable

from ...runtime.algebra import complement, meet
from ...runtime.guards import BOOLEAN, AtLeast, Term, Values, allowed, terms_of
from ...runtime.machine import Machine
from .value_sets import Box, beyond

_Entries = dict[tuple[str, Values], None]


class Openings:
    def __init__(self, machine: Machine) -> None:
        self._variables = machine.variables
        self._helping: dict[tuple[str, object], _Entries] = {}  # By a condition and its truth.
        self._forced: dict[str, Term] = {}
        self._whole: dict[str, Term] = {}  # The conditions that say no more than they force.
        for name, condition in machine.conditions.items():
            terms = terms_of(condition)
            for truth in BOOLEAN:
                self._helping[name, truth] = {
                    e: None for term in terms for e in self.helping(term, truth=truth)
                }
            needs_all = (condition.count if isinstance(condition, AtLeast) else 1) == len(terms)
            self._forced[name] = _together(map(self.forced, terms)) if needs_all else {}
            if needs_all and sum(map(len, terms)) == len(self._forced[name]):
                self._whole[name] = self._forced[name]

    def helping(self, term: Term, *, truth: bool = True) -> Iterable[tuple[str, Values]]:
        """The values that bring the term closer to this truth. A count rises with each of its terms."""
        if truth and not self._forced:
            return term.items()
        found: _Entries = {}
        for name, values in term.items():
            if name in self._forced:
                for value in allowed(values):
                    found |= self._helping[name, value == truth]
            else:
                pieces = [values] if truth else complement(values, self._variables[name])
                found |= dict.fromkeys((name, piece) for piece in pieces)
        return found

    def may_hold(self, box: Box, term: Term) -> bool:
        """It errs towards true."""
        if beyond(box, self.forced(term)):
            return False
        denied = (
            self._whole[name] for name, values in term.items() if values is False and name in self._whole
        )
        return not any(_is_sure(box, each) for each in denied)

    def forced(self, term: Term) -> Term:
        """The term, with what its conditions plainly imply."""
        implied = [
            self._forced[name] for name, values in term.items() if values is True and name in self._forced
        ]
        return _together([term, *implied]) if implied else term


def _is_sure(box: Box, term: Term) -> bool:
    return all(name in box and all(v in allowed(values) for v in box[name]) for name, values in term.items())


def _together(terms: Iterable[Term]) -> Term:
    """A term that clashes with those before it is left out, which only allows more."""
    found: dict[str, Values] = {}
    for term in terms:
        new = {name: values for name, values in term.items() if found.get(name) != values}
        found |= meet({name: found[name] for name in new if name in found}, new) or {}
    return found
