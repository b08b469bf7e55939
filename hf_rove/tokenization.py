"""A fast tokenizer with one id for each character, and the way from those ids back to words.

A word's first character has an even id and the others odd ones (`##x`), so the ids spell the
words. The vocabulary is a formula, which is why a checkpoint needs no vocabulary file.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import TokenizersBackend

from hf_rove.limits import check_length
from hf_rove.pretrained import locate
from hf_rove.texts import Texts
from hf_rove.words.alphabet import starts_of
from hf_rove.words.splitting import N_CODE_POINTS, WORD_PATTERN, readable

SPECIAL_TOKENS = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
}
PAD, UNK, CLS, SEP = range(4)
_N_SPECIAL = len(SPECIAL_TOKENS)
# The code point of each pair of ids. Surrogates are not characters.
_CODES = np.r_[0:0xD800, 0xE000:N_CODE_POINTS].astype(np.uint32)
VOCAB_SIZE = _N_SPECIAL + 2 * len(_CODES)


@cache
def _characters() -> models.BPE:
    characters = _CODES.tobytes().decode("utf-32-le")
    tokens = [*SPECIAL_TOKENS.values(), *(t for c in characters for t in (c, "##" + c))]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    return models.BPE(vocabulary, [], unk_token="[UNK]", continuing_subword_prefix="##")


class RoveTokenizer(TokenizersBackend):
    vocab_files_names: dict[str, str] = {}
    model_input_names = ["input_ids", "attention_mask"]

    def __init__(self, **kwargs: Any) -> None:
        self._tokenizer = Tokenizer(_characters())
        beyond = Regex(f"[{chr(N_CODE_POINTS)}-\U0010ffff]")
        self._tokenizer.normalizer = normalizers.Sequence(
            [normalizers.Replace(beyond, "\ufffd"), normalizers.NFC()]
        )
        self._tokenizer.pre_tokenizer = pre_tokenizers.Split(
            Regex(WORD_PATTERN), "removed", invert=True
        )
        self._tokenizer.post_processor = processors.TemplateProcessing(
            single="[CLS] $A [SEP]",
            pair="[CLS] $A [SEP] $B:1 [SEP]:1",
            special_tokens=[("[CLS]", CLS), ("[SEP]", SEP)],
        )
        self._tokenizer.decoder = decoders.WordPiece(cleanup=False)
        # "[SEP]" in a user's text is text.
        super().__init__(**SPECIAL_TOKENS | {"split_special_tokens": True} | kwargs)

    @classmethod
    def from_pretrained(cls, name: Any, *args: Any, **kwargs: Any) -> "RoveTokenizer":
        return super().from_pretrained(locate(name), *args, **kwargs)

    def _encode_plus(self, text: Any, text_pair: Any = None, **kwargs: Any) -> Any:
        return super()._encode_plus(_readable(text), _readable(text_pair), **kwargs)

    def _save_pretrained(self, save_directory: Any, file_names: Any, **_: Any) -> Any:
        return file_names


def _readable(texts: Any) -> Any:
    """Rust refuses lone surrogates."""
    if isinstance(texts, str):
        check_length(texts)
        return readable(texts)
    return type(texts)(map(_readable, texts)) if isinstance(texts, list | tuple) else texts


class Layout(NamedTuple):
    """What `(batch, ids)` input ids spell. Each side of a pair is a text of its own."""

    texts: Texts
    row_starts: np.ndarray  # (batch + 1,) each row's first text
    word_index: np.ndarray  # (batch, ids) the word of each id; -1 for special tokens and padding
    text_index: np.ndarray  # (batch, ids) the text of [CLS] and [SEP]; -1 elsewhere
    is_first: np.ndarray  # (batch, ids) whether the id begins a word


def read_ids(ids: np.ndarray, mask: np.ndarray | None) -> Layout:
    if ids.ndim != 2 or ids.min(initial=0) < 0 or ids.max(initial=0) >= VOCAB_SIZE:
        raise ValueError(
            f"input_ids must be (batch, ids) with values below {VOCAB_SIZE}, but have shape "
            f"{ids.shape} and reach {ids.max(initial=0)}; make them with RoVe's own tokenizer"
        )
    if mask is not None:
        ids = np.where(mask, ids, PAD)
    real = ids >= _N_SPECIAL
    is_first = real & (ids % 2 == 0)
    is_first[:, :1] = real[:, :1]  # truncation on the left can leave half a word
    is_first[:, 1:] |= real[:, 1:] & ~real[:, :-1]

    marker = (ids == CLS) | (ids == SEP)
    side = np.cumsum(ids == SEP, 1) - (ids == SEP)
    row_starts = starts_of(np.where(real | marker, side, 0).max(1, initial=0) + 1)
    text_index = row_starts[:-1, None] + side

    codes = np.insert(_CODES[(ids[real] - _N_SPECIAL) // 2], np.flatnonzero(is_first[real]), 32)
    words = codes.tobytes().decode("utf-32-le").split(" ")[1:]
    if len(words) != is_first.sum():
        raise ValueError("input_ids hold the id of a space; make them with RoVe's own tokenizer")
    starts = starts_of(np.bincount(text_index[is_first], minlength=row_starts[-1]))
    word_index = np.where(real, np.cumsum(is_first).reshape(ids.shape) - 1, -1)
    return Layout(
        Texts(words, starts), row_starts, word_index, np.where(marker, text_index, -1), is_first
    )
