"""Only the certifier makes a certificate, and only what it certified is written."""

import ast

import pytest
from attrs import evolve
from oracle.mutations import changed
from support.compiling import build, case
from support.places import ROOT
from teamc.compiler.emit import package
from teamc.compiler.loading import loads
from teamc.runtime.guards import AtLeast
from teamc.runtime.machine import Offer, Share


def makes_a_certificate(node):
    """By calling the class, or by changing the fields that only a certificate has."""
    is_made = ast.unparse(node.func).split(".")[-1] == "Certificate"
    return is_made or any(keyword.arg in ("guarantees", "unpaid") for keyword in node.keywords)


def test_only_the_certifier_makes_certificates():
    makers = {
        path.relative_to(ROOT).as_posix()
        for folder in ("compiler", "runtime")
        for path in (ROOT / folder).rglob("*.py")
        if any(word in (text := path.read_text(encoding="utf-8")) for word in ("ertificate", "guarantees"))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and makes_a_certificate(node)
    }
    assert makers == {f"compiler/certify/{name}.py" for name in ("certifier", "composition", "in_parts")}


def with_first_edge(machine, **changes):
    first, *others = machine.states[0].edges
    return changed(machine, 0, edges=[evolve(first, **changes), *others])


CHANGES = {
    "action": lambda machine: changed(machine, 1, action="to_goal"),
    "accepting": lambda machine: changed(machine, 1, accepting=True),
    "failed": lambda machine: changed(machine, 3, accepting=False, failed=True),
    "offers": lambda machine: changed(machine, 0, offers=[Offer("press_yellow"), Offer("wait")]),
    "progress": lambda machine: changed(machine, 0, progress=[Share(0.5, [{"red": True}])]),
    "guard": lambda machine: with_first_edge(machine, guard=[{"red": False}]),
    "target": lambda machine: with_first_edge(machine, target=3),
    "reward": lambda machine: with_first_edge(machine, reward=1),
    "kind": lambda machine: evolve(machine, kind="ongoing"),
    "initial": lambda machine: evolve(machine, initial=1),
    "clocked": lambda machine: evolve(machine, clocked=True),
    "variables": lambda machine: evolve(machine, variables={**machine.variables, "green": (False, True)}),
    "conditions": lambda machine: evolve(machine, conditions={"#some": AtLeast(1, [{"red": True}])}),
}


@pytest.fixture(scope="module")
def result():
    return build(case("buttons"))


def written(result):
    return package.package_files(loads(case("buttons")), result)


@pytest.mark.parametrize("field", CHANGES)
def test_a_package_that_differs_from_its_certificate_is_refused(result, field):
    machines = {**result.machines, "a1": CHANGES[field](result.machines["a1"])}
    with pytest.raises(AssertionError, match="not those that were certified"):
        written(evolve(result, machines=machines))


def test_a_package_needs_a_certificate(result):
    assert "a1.py" in written(result)
    with pytest.raises(AssertionError, match="no certificate"):
        written(evolve(result, certificate=None))
