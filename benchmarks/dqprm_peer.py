"""Runs the DQPRM authors' own code for `experiments.py`, and prints its test lengths and speed as JSON.

python benchmarks/dqprm_peer.py CHECKOUT buttons|rendezvous STEPS SEEDS

CHECKOUT is cyrusneary/rm-cooperative-marl. Its machine files are parsed once, and its tests are not timed.
"""

import contextlib
import functools
import json
import os
import random
import sys
import time
from collections import Counter
from importlib import import_module

import numpy as np


def measured(function, name, calls, seconds):
    def wrapper(*arguments, **keywords):
        started, chosen = time.process_time(), calls["moves"]
        result = function(*arguments, **keywords)
        seconds[name] += time.process_time() - started
        calls[name] += calls["moves"] - chosen
        return result

    return wrapper


def main(checkout, task, steps, seeds):
    os.chdir(os.path.join(checkout, "src"))
    sys.path[0] = os.getcwd()
    machines = import_module("reward_machines.sparse_reward_machine")
    machines.SparseRewardMachine = functools.cache(machines.SparseRewardMachine)
    dqprm, agents = import_module("experiments.dqprm"), 3 if task == "buttons" else 10
    tester = getattr(import_module(f"{task}_config"), f"{task}_config")(seeds, agents)
    tester.total_steps = steps

    calls, seconds, choose = Counter(), Counter(), dqprm.Agent.get_next_action

    def counted(*arguments):
        calls["moves"] += 1
        return choose(*arguments)

    dqprm.Agent.get_next_action = counted
    dqprm.run_multi_agent_qlearning_test = measured(
        dqprm.run_multi_agent_qlearning_test, "tests", calls, seconds
    )
    dqprm.plot_multi_agent_results = lambda *_: None
    random.seed(0)
    np.random.seed(0)
    with contextlib.redirect_stdout(None):
        measured(dqprm.run_multi_agent_experiment, "all", calls, seconds)(
            tester, agents, seeds, show_print=False
        )
    lengths = np.array(list(tester.results["testing_steps"].values())).T.tolist()
    speed = (calls["all"] - calls["tests"]) / (seconds["all"] - seconds["tests"])
    print(json.dumps({"lengths": lengths, "speed": speed}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
