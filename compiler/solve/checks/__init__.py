"""The model checker for state formulas: CTL, LTL, strategies and knowledge, nested at will."""

from .dead_ends import model_warnings
from .verdicts import check, encode_with_fairness, settle

__all__ = ["check", "encode_with_fairness", "model_warnings", "settle"]
