"""The mutants of `benchmarks/mutants.py` keep up with the code. That script runs them."""

import runpy

import pytest
from support.places import ROOT

MUTANTS = runpy.run_path(str(ROOT / "benchmarks" / "mutants.py"))["mutants"]()


def test_every_mutant_applies_and_names_a_test():
    assert len(MUTANTS) >= 25
    for mutant in MUTANTS:
        compile(mutant.source(), mutant.file, "exec")
        file, name = mutant.test.split("::")
        assert f"def {name}(" in (ROOT / "tests" / file).read_text(encoding="utf-8")


def test_a_mutant_that_does_not_apply_is_an_error():
    with pytest.raises(ValueError, match="does not apply"):
        MUTANTS[0]._replace(old="no such code").source()
