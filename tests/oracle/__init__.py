"""Explicit-state solvers and checkers, against which the tests hold the symbolic ones.

They take the LTL translation from the compiler, and nothing that uses diagrams. Random tasks are stepped
by the manual's rules, from their text; other tasks, by the interpreter of the intermediate form. They are
for tasks of a few hundred states that have no dead ends.
"""
