"""Learns a task in a grid world.

world, reader     a `World`, from the text of a TOML file and the task
program, arena    the task, its machines and the world as arrays for the kernel
survey            what each agent meets when it trains alone
kernel/           the simulator and the learners' inner loops, compiled by numba where it is installed
learners, runs    one learner for each seed, trained and tested in turn
results, curves, pictures   tables, learning curves and animations
environment       the same simulator for PettingZoo
"""
