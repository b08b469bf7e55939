"""The word embedders, by their names in `RoveConfig`."""

from hf_rove.words.base import Embedder
from hf_rove.words.lookup import SubwordTable, TableWithCnn, WordTable
from hf_rove.words.rove import RoveEmbedder

EMBEDDERS: dict[str, type[Embedder]] = {
    "rove": RoveEmbedder,
    "table": WordTable,
    "subwords": SubwordTable,
    "table_cnn": TableWithCnn,
}
