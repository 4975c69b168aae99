"""What the commands say and write for tasks with `chance`, `assume` and `try`."""

import json
from collections import Counter
from random import Random

import pytest
from support.compiling import CASES, case
from teamc.compiler import loads
from teamc.compiler.cli.main import main
from teamc.compiler.simulate.stepper import Stepper


@pytest.fixture
def teamc(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, name, *words):
        assert main([command, str(CASES / f"{name}.team"), *words]) == 0
        return capsys.readouterr().out

    return run


def test_the_summary_and_the_package_say_what_is_assumed(teamc, tmp_path):
    assert "assumed: `G !dead`" in teamc("build", "roof")
    assert "Assumed: `G !dead`." in (tmp_path / "roof_rm" / "__init__.py").read_text(encoding="utf-8")
    (result,) = json.loads(teamc("verify", "roof", "roof_rm", "--json"))["results"]
    assert (result["assume"], result["try"], result["probability"]) == (["G !dead"], False, None)
    assert "never gives up" in result["certified"]


def test_the_summary_says_that_a_goal_is_only_tried(teamc):
    summary = teamc("build", "gamble", "--goal=risky")
    assert "try: the goal can be met, but the team may lose" in summary
    assert "probability: 0.9 of success" in summary
    assert json.loads(teamc("build", "gamble", "--goal=risky", "--json"))["results"][0][
        "probability"
    ] == pytest.approx(0.9)
    (result,) = json.loads(teamc("verify", "gamble", "gamble_rm", "--goal=risky", "--json"))["results"]
    assert result["try"] and "following wins" not in result["certified"]


def test_draws_go_by_weight():
    stepper, random = Stepper(loads(case("rescue"))), Random(0)

    def choose(decision):
        return "descend" if decision.kind == "action" else "yes"

    ends = Counter(stepper.step({"at": "top", "rescued": False}, choose, random)[1]["at"] for _ in range(400))
    assert 250 < ends["halfway"] < 310


def test_a_simulation_shows_its_draws(teamc):
    assert "descend draws 0.7" in teamc("simulate", "rescue")
    steps = json.loads(teamc("simulate", "rescue", "--json"))["simulation"]["run"]["prefix"]
    for step in steps:
        if step["changes"] == {"at": "bottom"}:
            assert step["draws"] == {"climber.finish.draw1": 0.8}
        assert not (step["delayed"] and step["draws"])
    assert steps[-1]["state"]["rescued"]


def test_an_arrow_has_the_probability_of_its_draw(teamc):
    game, witness = (teamc("draw", "rescue", "--what", what) for what in ("game", "witness"))
    assert "climber: ledge + chance 0.05" in game
    assert "climber: finish + chance 0.2" in witness and "ledge" not in witness
    assert "river" in teamc("draw", "gamble", "--goal=risky", "--what=witness")
