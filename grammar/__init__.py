"""Lark grammars of the input languages."""
