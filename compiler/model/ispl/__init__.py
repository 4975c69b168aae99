"""Lowers ISPL, the input language of MCMAS, to a `Task`."""
