"""LTL to deterministic automata."""
