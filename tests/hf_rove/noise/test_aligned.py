import numpy as np
import pytest

from hf_rove.noise import Aligned, Noise

TOKENS = ["we", "saw", "New", "York", "Alice", "in", "a", "film"]


def test_each_noisy_word_maps_to_its_clean_word():
    text = "the quick brown fox, a lazy dog"
    word_of = np.cumsum([character == " " for character in text])
    for row in Noise(0.5, kinds="insert,delete,swap,ocr,human").aligned([text] * 50, range(50)):
        assert (np.diff(row.source) >= 0).all()
        assert (word_of[row.source] == np.cumsum([c == " " for c in row.text])).all()


def test_spans_follow_splits_and_joins():
    noise = Noise(0.4, kinds="split,join,case")
    for row in noise.aligned([" ".join(TOKENS)] * 50, range(50)):
        [(start, end)] = row.spans([(7, 15)])
        assert row.text[start:end].lower().replace(" ", "") == "newyork"


def test_breaks_keep_tokens_apart_and_protected_spans_whole():
    noise = Noise(1, kinds="delete,swap")
    given = {"breaks": [[2]] * 30, "protected": [[(6, 10)]] * 30}
    for row in noise.aligned(["don't stop"] * 30, range(30), **given):
        [(start, end)] = row.spans([(0, 2)])
        assert row.text[start:end] in ("d", "o", "od")
        assert row.text.endswith("n't stop")


@pytest.mark.parametrize(
    ("clean", "expected"),
    [
        ("O O B-L I-L B-P O O O", "O B-L I-L I-L B-P I-P O"),
        ("O O I-L I-L B-L O O O", "O I-L I-L I-L B-L I-L O"),
        ("O O B-L L-L U-P O O O", "O B-L I-L L-L B-P L-P O"),
        ("O S-V B-L E-L S-P O O O", "O S-V B-L E-L B-P E-P O"),
        ("a b c d e f g h", "a b d d e e g"),
    ],
)
def test_labels_follow_splits_and_joins(clean, expected):
    source = [*range(6), *range(7, 13), 12, *range(13, 18), 17, *range(18, 21)]
    source += [*range(22, 26), *range(27, 31)]
    row = Aligned(TOKENS, "we sawNew Yo rk Al icein afilm", np.array(source))
    assert row.row == ["we", "sawNew", "Yo", "rk", "Al", "icein", "afilm"]
    assert row.labels(clean.split()) == expected.split()


def test_empty_rows():
    rows = Noise(0.5).aligned(["", [], [""]])
    assert [row.row for row in rows] == ["", [], [""]]
    assert rows[1].labels([]) == []


def test_bad_annotations():
    [row] = Noise().aligned([TOKENS])
    with pytest.raises(ValueError, match="1 labels for 8 tokens"):
        row.labels(["O"])
    with pytest.raises(ValueError, match="for a text of 31 characters"):
        row.spans([(0, 99)])
