"""Automata that are in several states at once, for formulas that never leave a choice of what to owe.

After any letter, `(a U b) U c` owes the next position some of its subformulas, and must pay them all. With n
of those a deterministic automaton has 2^n states, but a circuit needs only a latch for each. This is the
universal case of the alternating automata of Vardi (1996).
"""

from .. import bdd
from ..bdd import Bdd, and_exists, support
from .formulas import Formula
from .graph import BAD, GOOD, Graph, Move
from .unfolding import Unfolding


def universal(formula: Formula, atoms: int) -> Graph | None:
    """Of a safety or co-safety formula. Every move whose guard holds is taken, and all must accept.

    The last two states are the accepting and the rejecting sink.
    """
    manager, unfolding = bdd.manager(), Unfolding(formula, atoms)
    owed: list[Bdd] = [unfolding.now[formula]]
    states: dict[int, int] = {}  # For each variable that has been owed.
    rows: list[tuple[Bdd, dict[int, Bdd]]] = []
    for debt in owed:
        manager.checkpoint()
        later = {number: manager.variable(number) for number in sorted(support(debt)) if number >= atoms}
        cube = manager.cube(later)
        payable = debt.exists(cube)
        owes = {number: payable & ~and_exists(debt, ~each, cube) for number, each in later.items()}
        if debt != payable & manager.all_of(owes[number].imp(each) for number, each in later.items()):
            return None
        for number in (number for number in later if number not in states):
            states[number] = len(owed)
            owed.append(unfolding.advance(later[number]))
        rows.append((payable, owes))
    paid, lost, waiting = len(rows), len(rows) + 1, GOOD if formula.pi <= 1 else BAD
    graph = [
        [
            *(Move(guard, states[number], waiting) for number, guard in owes.items()),
            Move(payable & ~manager.any_of(owes.values()), paid, GOOD),
            Move(~payable, lost, BAD),
        ]
        for payable, owes in rows
    ]
    return [*graph, [Move(manager.true, paid, GOOD)], [Move(manager.true, lost, BAD)]]
