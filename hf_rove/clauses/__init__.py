"""Which words go together in a clause: a sparse six-way tensor and its non-negative factors."""

from hf_rove.clauses.extraction import SLOTS, Clause, Parse, find_clauses
from hf_rove.clauses.model import ClauseModel
from hf_rove.clauses.store import ClauseStore

__all__ = ["SLOTS", "Clause", "ClauseModel", "ClauseStore", "Parse", "find_clauses"]
