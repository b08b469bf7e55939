"""The peers that the projects compare RoVe with."""

from importlib.util import find_spec

if not all(map(find_spec, ("gensim", "symspellpy", "sentence_transformers"))):
    raise ImportError('the peers need more packages; run pip install "spacy-rove[baselines]"')
