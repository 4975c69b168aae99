"""Explicit-state solvers and checkers, against which the tests hold the symbolic ones.

They take the intermediate form, its interpreter and the LTL translation from the compiler, and nothing
that uses diagrams. They are for tasks of a few hundred states that have no dead ends.
"""
