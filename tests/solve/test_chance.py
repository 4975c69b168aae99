"""Goals with chance are decided, and their machines certified, with probability 1."""

from collections import Counter
from random import Random

import pytest
from oracle.chance import ChanceGame, ChancePlay, allowed_verdicts, broken_by_chance, is_complete
from oracle.guarantees import COMPLETE, FOLLOWING, GUARANTEES
from oracle.mutations import mutated
from support.compiling import EFFORTS, LEAST, WIDE, build, decide, verify
from support.random_chance import chance_task

SETTINGS = {
    "full view": {"full_view": True, "memoryless": False},
    "no memory": {"memoryless": True},
    "partial views": {"memoryless": False},
}


def check_verdict(text):
    allowed = allowed_verdicts(ChanceGame(text))
    verdict = decide(text, max_memory=2).verdict
    assert verdict in allowed, text
    for effort in (LEAST, WIDE) if len(allowed) == 1 else (LEAST,):
        assert decide(text, effort=effort, max_memory=2).verdict in {*allowed, "unknown"}, text
    return verdict


@pytest.mark.parametrize("name", SETTINGS)
def test_verdicts_agree_with_brute_force(name):
    verdicts = Counter(check_verdict(chance_task(Random(seed), **SETTINGS[name])) for seed in range(40))
    assert min(verdicts["holds"], verdicts["fails"]) >= 8


def check_certifier(text, game, machines):
    play = ChancePlay.of(game, machines)
    broken = broken_by_chance(play)
    for effort in (*EFFORTS, WIDE):
        result = verify(text, machines, effort=effort)
        assert result.verdict == ("fails" if broken else "holds"), (text, broken, result.reason)
        if broken:
            assert next(name for name in GUARANTEES if f"({name})" in result.reason) in broken
        else:
            assert (COMPLETE in result.certified) == is_complete(play), text
    return set(broken)


def check_build(text, random, mutants=3):
    result, game = build(text, max_memory=2), ChanceGame(text)
    if result.verdict != "holds":
        is_owed = game.is_open_book and game.has_buchi_goal
        assert result.verdict == decide(text, max_memory=2).verdict or not is_owed, (text, result.reason)
        return []
    assert check_certifier(text, game, result.machines) == set()
    return [check_certifier(text, game, mutated(result.machines, game.task, random)) for _ in range(mutants)]


@pytest.mark.parametrize("name", SETTINGS)
def test_certificates_agree_with_brute_force(name):
    texts = (chance_task(Random(seed), **SETTINGS[name]) for seed in range(100, 116))
    found = [broken for text in texts for broken in check_build(text, Random(text))]
    assert set() in found
    assert {FOLLOWING} in found
