"""Holds what is written to what was certified."""

from collections.abc import Collection, Hashable

from ...runtime.guards import AtLeast, Condition, Guard, allowed
from ...runtime.machine import Machine
from ..model.results import Certificate


def require_certified(certificate: Certificate | None, machines: Collection[Machine]) -> None:
    """A difference, in any field that the certifier reads, is a bug of ours."""
    if certificate is None:
        raise AssertionError("these machines have no certificate")
    certified = (*certificate.machines.values(), *certificate.joint.values())
    if list(map(_essence, machines)) != list(map(_essence, certified)):
        raise AssertionError("the machines that would be written are not those that were certified")


def _essence(machine: Machine) -> Hashable:
    states = tuple(
        (
            (state.action, state.accepting, state.failed),
            tuple((_terms(edge.guard), edge.target, edge.reward) for edge in state.edges),
            tuple((_terms(offer.guard), offer.action) for offer in state.offers),
            tuple((_terms(share.guard), share.amount) for share in state.shares),
        )
        for state in machine.states
    )
    return (
        tuple(machine.members) or machine.name,
        (machine.kind, machine.initial, machine.clocked),
        tuple((name, _values(values)) for name, values in machine.variables.items()),
        frozenset((name, _condition(each)) for name, each in machine.conditions.items()),
        states,
    )


def _condition(condition: Condition) -> Hashable:
    return (condition.count, _terms(condition.terms)) if isinstance(condition, AtLeast) else _terms(condition)


def _terms(guard: Guard) -> Hashable:
    return tuple(tuple((name, _values(allowed(values))) for name, values in term.items()) for term in guard)


def _values(values: Collection[object]) -> Hashable:
    return values if isinstance(values, range) else tuple(values)
