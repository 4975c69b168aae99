"""Steps exported machines in the other libraries' own loaders, if a variable names their checkouts."""

import os
import runpy
import tempfile
from pathlib import Path

import pytest
from teamc.runtime.formats import icarte, neary

from support.sample_machines import trace


def _checkout(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} does not name a checkout of the library")
    return Path(os.environ[variable])


def _loaded(loader, exported):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "machine.txt")
        file.write_text(exported.text, encoding="utf-8")
        return loader(file)


def compare_with_icarte(machine, runs):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(_checkout("ICARTE_CHECKOUT") / "reward_machines")
        from reward_machines.reward_machine import RewardMachine
    exported = icarte.export(machine)
    theirs = _loaded(RewardMachine, exported)
    for observations in runs:
        state, done = theirs.reset(), False
        for observation, (_, expected) in zip(observations, trace(machine, observations), strict=True):
            state, reward, done = (
                (state, 0, True) if done else theirs.step(state, exported.label(observation), {})
            )
            assert reward == expected


def compare_with_neary(machine, runs):
    module = runpy.run_path(_checkout("NEARY_CHECKOUT") / "src/reward_machines/sparse_reward_machine.py")
    exported = neary.export(machine)
    theirs = _loaded(module["SparseRewardMachine"], exported)
    assert theirs.get_states() == list(range(len(exported.events)))
    for observations in runs:
        state = theirs.get_initial_state()
        for observation, expected in zip(observations, trace(machine, observations), strict=True):
            paid = 0
            for event in exported.label(state, observation):
                before, state = state, theirs.get_next_state(state, event)
                paid += theirs.get_reward(before, state)
            assert paid == expected[1]
            assert state == expected[0] or state >= len(machine.states)  # Or in a copy of it.
