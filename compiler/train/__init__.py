"""Learns a task in a grid world.

reader            a `World`, from a TOML `document` with its `chart`, and the task
program, arena    the task, its machines and the world as arrays for the kernel
survey, stages    what each agent meets when it trains alone
kernel/           the simulator and the learners' inner loops, compiled by numba where it is installed
learners, runs    one learner for each seed, trained and tested in turn
session           all of that for the command, ending in `results`, `curves` and `pictures`
environment       the same simulator for PettingZoo
"""
