"""Loops over arrays. They allocate nothing, and give the same numbers with or without numba.

The simulator:  rules (a task and its machines), grid (one agent's move), team (an episode), and following
                (the task with no grid)
The explorer:   explorer, knowledge, ways, acting
The Q-learners: dqprm with solo, centralised, independent, and the policy that they share

Words that all of them use:

register  An entry of the one array that holds an episode's task and machines.
walker    An agent on the grid. Opponents are off it.
move      What a walker does in a step: go one way, stay, or do one of its chosen actions.
gate      What decides whether a cell can be entered: floor, a wall or a door.
site      The kind of a cell, which says the actions of which it is a place.
sense     A register that says whether a gate is open, or an action enabled. Each is known by that number.
dice      The state of a random number generator.
film      A record of an episode, with the walkers' cells and the registers after each step.
beta      The inverse of a softmax's temperature.

A table's columns are constants made by `range`. Where the last is named after the table, it is the width.
"""
