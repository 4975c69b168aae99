import pytest
from support import spot_oracle as spot

pytestmark = pytest.mark.skipif(not spot.HAS_SPOT, reason="Spot's tools are not on PATH")


def test_formulas_from_the_literature_get_equivalent_and_small_automata():
    formulas = spot.literature()
    automata = list(map(spot.our_automaton, formulas))
    assert len(formulas) == 169
    assert not spot.disagreements(formulas, automata)
    assert sum(map(spot.count_states, automata)) <= sum(spot.spot_states(formulas))


def test_random_formulas_get_equivalent_automata():
    formulas = spot.random_formulas()
    assert len(formulas) == 1000
    assert not spot.disagreements(formulas, list(map(spot.our_automaton, formulas)))


@pytest.mark.parametrize("style", ["--spin", "--utf8", "--full-parentheses"])
def test_each_of_spots_styles_is_read(style):
    quoted = () if style == "--spin" else ("Go", "x y")  # Spin has no quotes.
    formulas = spot.tool("randltl", "-n", "40", "--seed=2", "a", "b", "p0", *quoted).splitlines()
    restyled = spot.tool("ltlfilt", style, lines=formulas).splitlines()
    assert not spot.disagreements(formulas, list(map(spot.our_automaton, restyled)))


def test_long_labels_get_aliases_that_spot_reads():
    formula = "F(" + " xor ".join(f"p{index}" for index in range(10)) + ")"
    automaton = spot.our_automaton(formula)
    assert "Alias:" in automaton
    assert not spot.disagreements([formula], [automaton])


def test_the_oracle_rejects_a_wrong_automaton():
    assert spot.disagreements(["Fa", "GFa"], [spot.our_automaton("Fa"), spot.our_automaton("FGa")])
