"""Users' files for spaCy: the one reader with `.spacy` added, and its rows as Docs."""

from spacy_rove.data.corpus import read_corpus
from spacy_rove.data.docbin import read, read_docs, stream, write_docs
from spacy_rove.data.docs import labels_of, to_docs

__all__ = ["labels_of", "read", "read_corpus", "read_docs", "stream", "to_docs", "write_docs"]
