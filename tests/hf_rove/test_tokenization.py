import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_rove import RoveTokenizer
from hf_rove.tokenization import read_ids
from hf_rove.words.splitting import split_words

TOKENIZER = RoveTokenizer()
CHARACTERS = "abZ09 \t\n\u00a0\u2003\x1c\x85.'’-_#é\u0301ıİЖ中😀\u200d\ufe0f\ud800\U00020000[]\x00"


def words_of(encoding):
    ids, mask = (np.array(encoding[name], ndmin=2) for name in ("input_ids", "attention_mask"))
    return read_ids(ids, mask).texts


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(CHARACTERS), max_size=20).map("".join))
def test_the_tokenizer_and_encode_split_alike(text):
    assert words_of(TOKENIZER(text)).words == split_words(text)


def test_offsets_and_word_ids():
    encoding = TOKENIZER("Hi, Zoë")
    assert encoding.word_ids() == [None, 0, 0, 1, 2, 2, 2, None]
    assert [encoding.word_to_chars(i) for i in range(3)] == [(0, 2), (2, 3), (4, 7)]


def test_special_tokens_in_a_text_are_text():
    words, starts = words_of(TOKENIZER("a [SEP] b", "c"))
    assert (words, starts.tolist()) == (["a", "[", "SEP", "]", "b", "c"], [0, 5, 6])


def test_another_tokenizers_ids_are_refused():
    with pytest.raises(ValueError, match="RoVe's own tokenizer"):
        read_ids(np.array([[2, 10**7]]), None)
