"""Named sets of `RoveConfig` settings: the thesis's systems."""

from typing import Any

# BME alone into one biSRU of equation 2.2.
_THESIS = {
    "hidden_size": 300,
    "n_buckets": 0,
    "lexicon_width": 0,
    "intermediate_size": 0,
    "encoder": "bisru",
    "num_hidden_layers": 1,
}
_NO_CONTEXT = {"encoder": "sru", "num_hidden_layers": 0, "lexicon_width": 0}
_GRU = {"head_encoder": "gru", "head_pooling": "last", "dropout": 0.5}
_TAGGER = {"head_width": 128, "dropout": 0.2}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "thesis": _THESIS,
    "thesis_m_alone": _THESIS | {"n_begin": 0, "n_end": 0},
    "thesis_no_context": _THESIS | {"num_hidden_layers": 0},
    # Chapter 3. The last goes on top of a checkpoint, such as fastText's or RoVe's.
    "char_cnn": _NO_CONTEXT | {"embedder": "characters", "head_pooling": "max", "dropout": 0.5},
    "char_cnn_word_rnn": _NO_CONTEXT | _GRU | {"embedder": "word_cnn", "head_width": 128},
    "vectors_gru": _GRU | {"head_width": 256, "frozen": "base"},
    # Chapter 4, on top of any word embedder.
    "cnn_crf": _TAGGER | {"head_encoder": "cnn"},
    "bilstm_crf": _TAGGER | {"head_encoder": "bilstm"},
}
