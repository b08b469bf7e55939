import math
import random

import numpy as np
import pytest
from rapidfuzz.distance import OSA

from hf_rove import Noise
from hf_rove.words.alphabet import BASES, N_SLOTS, SLOTS, code_points, fold, spell
from hf_rove.words.edits import DROP, cheapest_edits, fit_costs, uniform_costs
from hf_rove.words.lexicon import Lexicon
from hf_rove.words.search import NO_ENTRY
from hf_rove.words.spelling import spelling_bags


def edit_cost(wrong, right, costs):
    rows = np.empty((4, len(wrong) + 1), np.float32)
    return cheapest_edits(code_points(wrong), code_points(right), costs, SLOTS, BASES, np.inf, rows)


def random_words(n, seed):
    draw = random.Random(seed)
    return ["".join(draw.choices("abcdeor", k=draw.randint(3, 7))) for _ in range(n)]


def shares(lexicon, word):
    entries, scores, _ = (row[0] for row in lexicon.match(spell([word], None)))
    weights = np.exp(scores - scores.max())
    names = [*(lexicon.words[entry] for entry in entries), None]
    return {name: w / weights.sum() for name, w in zip(names, weights, strict=True) if w}


def test_even_costs_give_the_damerau_distance():
    costs = np.full_like(uniform_costs(), 4)
    for wrong, right in zip(random_words(300, 0), random_words(300, 1), strict=True):
        assert edit_cost(wrong, right, costs) == 4 * OSA.distance(wrong, right)


def test_the_search_finds_what_brute_force_does():
    draw = random.Random(0)
    frequencies = {word: 10 ** draw.uniform(-6, -2) for word in random_words(300, 2)}
    lexicon, costs = Lexicon(1, 0, 4), uniform_costs()
    lexicon.add(frequencies)
    queries = Noise(0.2).batch(list(frequencies)[:120])
    matches, n_checked = lexicon.match(spell(queries, None)), 0
    for query, entries, scores in zip(queries, matches.entries, matches.scores, strict=True):
        everything = {
            word: math.log(share) - edit_cost(query, word, costs)
            for word, share in frequencies.items()
            if OSA.distance(query, word) <= 2
        }
        for entry, score in zip(entries, scores[:-1], strict=True):
            word = lexicon.words[entry]
            if score > NO_ENTRY:
                expected = math.log(frequencies[word]) - edit_cost(query, word, costs)
                assert score == pytest.approx(expected, abs=1e-3)
        if (best := max(everything.values(), default=-99)) > -5.5 - 2.5 * len(query):
            n_checked += 1
            assert scores[0] >= best - 1e-3
    assert n_checked > 80


def test_a_typo_finds_its_word_and_a_new_name_does_not():
    lexicon = Lexicon(1, 0, 4)
    lexicon.add({"woman": 5e-4, "man": 1e-3, "1990": 1e-3, "café": 1e-4})
    assert shares(lexicon, "wman")["woman"] > 0.8
    assert shares(lexicon, "cafe")["café"] > 0.9
    assert shares(lexicon, "Kowalski") == shares(lexicon, "1991") == {None: 1}


def test_fitted_costs_are_the_log_odds_of_the_edit():
    costs = fit_costs([("ab", "ab")] * 50_000 + [("b", "ab")] * 500)
    assert costs[DROP, SLOTS[ord("a")]] == pytest.approx(math.log(100), abs=0.05)


def test_bme_is_the_thesis_vector():
    def bme(word):
        rows, weights, _ = spelling_bags(spell([word], None), 3, 3, 0)
        return np.bincount(rows, weights, 7 * N_SLOTS).reshape(7, N_SLOTS)

    one_hots = np.eye(N_SLOTS)[SLOTS[[ord(letter) for letter in "information"]]]
    expected = np.vstack([one_hots[:3], one_hots.sum(0), one_hots[:-4:-1]])
    assert np.array_equal(bme("information"), expected)
    assert np.array_equal(bme("infomration"), expected)


def test_turkish_keeps_its_two_letters_i():
    assert fold("IŞIK İçin", "tr") == "ışık için"
    assert fold("İt IS ı", "en") == "it is ı"
