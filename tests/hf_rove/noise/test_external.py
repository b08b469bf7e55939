import random

import numpy as np
import pytest
import regex

from hf_rove.noise import Noise, edit_rate

nac = pytest.importorskip("nlpaug.augmenter.char")
naw = pytest.importorskip("nlpaug.augmenter.word")

TEXT = "Another ordinary sentence costs $3.50,  which seems rather cheap today"


def test_seeded_without_touching_the_callers_generators():
    noise = Noise(0.2, augmenter=nac.KeyboardAug())
    random.seed(1), np.random.seed(1)
    first = noise.batch([TEXT, "other words", TEXT], [0, 1, 2])
    assert random.random() == random.Random(1).random()
    assert np.random.rand() == np.random.RandomState(1).rand()
    assert first[0] == noise(TEXT) != first[2]


@pytest.mark.parametrize("level", [0, 0.05, 0.2])
def test_level_and_spacing_hold(level):
    noise = Noise(level, augmenter=nac.RandomCharAug("delete"), protect="sentence")
    noisy = noise.batch([TEXT] * 200, range(200))
    assert edit_rate([TEXT] * 200, noisy) == pytest.approx(level * 47 / 55, rel=0.1)
    assert {regex.sub("[A-Za-z]+", "w", text) for text in noisy} == {"w w w w $3.50,  w w w w w"}
    assert all("sentence" in text for text in noisy)


def test_labels_follow_a_splitting_augmenter():
    noise, tokens = Noise(1, augmenter=naw.SplitAug()), ["visit", "London"]
    [row] = noise.aligned([tokens])
    assert row.labels(["O", "B-LOC"]) == ["O", "O", "B-LOC", "I-LOC"]
    assert noise.batch([tokens, [], ""]) == [tokens, [], ""]


def test_moving_words_is_allowed_for_strings_only():
    noise = Noise(1, augmenter=naw.RandomWordAug("swap"))
    assert noise("first second") == "second first"
    assert noise.batch([]) == []
    with pytest.raises(ValueError, match="labels cannot follow"):
        noise.batch([["first", "second"]])
