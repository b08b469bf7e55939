"""The word embedders, by their names in `RoveConfig`."""

from collections.abc import Callable
from functools import partial

from hf_rove.configuration import RoveConfig
from hf_rove.words.base import Embedder
from hf_rove.words.characters import TextCnn, WordCnn
from hf_rove.words.lookup import FloretTable, WordTable
from hf_rove.words.rove import RoveEmbedder

EMBEDDERS: dict[str, Callable[[RoveConfig], Embedder]] = {
    "rove": RoveEmbedder,
    "table": WordTable,
    "table_cnn": partial(WordTable, cnn=True),
    "subwords": partial(WordTable, subwords=True),
    "subwords_cnn": partial(WordTable, subwords=True, cnn=True),
    "floret": FloretTable,
    "word_cnn": WordCnn,
    "characters": TextCnn,
}
