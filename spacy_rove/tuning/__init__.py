"""`rove tune`: choose values for a spaCy config's keys that hold up under typos."""

from spacy_rove.tuning.search import tune

__all__ = ["tune"]
