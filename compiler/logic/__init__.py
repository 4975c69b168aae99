"""Formulas, and their translation to deterministic automata."""
