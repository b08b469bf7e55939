import dataclasses
import pickle
import random
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import DamerauLevenshtein

from hf_rove.noise import KINDS, PRESETS, Noise, edit_rate

WORDS = {
    "en": "The committee will meet in a small room on Tuesday, and I shall bring 3 good apples",
    "ru": "Мы встретимся в маленькой комнате во вторник, и я принесу яблоки",
    "vi": "Tôi sẽ gặp bạn ở đó để ăn phở và đọc từ điển",
    "hi": "हम मंगलवार को छोटे कमरे में मिलेंगे",
}
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
texts = st.text(st.sampled_from("aabeilmnrAZéЖяΣ字ሰ \n\t1.'\u0301\u200d😀\ud800\0"), max_size=40)


def sentences(language, n=1200):
    generator = random.Random(0)
    return [" ".join(generator.choices(WORDS[language].split(), k=10)) for _ in range(n)]


@pytest.mark.parametrize("level", [0.05, 0.15, 0.3])
@pytest.mark.parametrize("kinds", [*PRESETS, *KINDS])
def test_level_is_the_measured_rate(kinds, level):
    rows = sentences({"keyboard_russian": "ru", "accents": "vi"}.get(kinds, "en"))
    level /= 3 if kinds in ("join", "accents") else 1  # a text has few places for these
    noisy = Noise(level, kinds=kinds).batch(rows)
    edits = sum(map(DamerauLevenshtein.distance, rows, noisy))
    assert edits / len(regex.findall(r"\p{L}", "".join(rows))) == pytest.approx(level, rel=0.05)


@pytest.mark.parametrize("language", ["ru", "hi"])
def test_level_holds_in_other_scripts_and_for_single_words(language):
    words = " ".join(sentences(language)).split()
    noisy = Noise(0.2).batch(words, range(len(words)))
    assert edit_rate(words, noisy) == pytest.approx(0.2, rel=0.05)


def test_kinds_mix_by_weight():
    rows = sentences("en")
    noisy = Noise(0.1, kinds={"insert": 3, "delete": 1}).batch(rows)
    growth = len("".join(noisy)) - len("".join(rows))
    assert growth / sum(map(DamerauLevenshtein.distance, rows, noisy)) == pytest.approx(
        0.5, abs=0.05
    )


@quick
@given(texts, st.floats(0, 1), st.integers())
def test_only_letters_change_and_no_word_vanishes(text, level, seed):
    def shape(text):
        return regex.sub(r"\p{L}[\p{L}\p{M}\u200d]*", "w", text)

    assert shape(Noise(level, seed)(text)) == shape(text)
    assert Noise(0, seed, "broad")(text) == text


@quick
@given(st.lists(texts, max_size=4), st.sampled_from(["broad", *KINDS]))
def test_noise_does_not_depend_on_the_batch(rows, kinds):
    noise = Noise(0.7, kinds=kinds)
    assert noise.batch(rows) == [noise(row) for row in rows]


@quick
@given(st.lists(texts, max_size=6))
def test_token_lists_keep_their_length_and_spaces(tokens):
    [noisy] = Noise(0.7, kinds="broad").batch([tokens])
    assert [(bool(t), t.count(" ")) for t in noisy] == [(bool(t), t.count(" ")) for t in tokens]


@pytest.mark.parametrize(
    ("word", "pattern"),
    [
        ("ПРИВЕТ", r"[А-Я]+"),
        ("λογος", r"[α-ω]+"),
        ("HELLO", "[A-Z]+"),
        ("ሰላምታ", r"\p{Ethiopic}+"),
        ("你好世界", r"\p{Han}+"),
    ],
)
def test_new_letters_follow_script_and_case(word, pattern):
    noisy = Noise(0.5, kinds="insert,replace,keyboard").batch([word] * 50, range(50))
    assert len(set(noisy)) > 10
    assert all(regex.fullmatch(pattern, text) for text in noisy)


def test_marks_and_emoji_stay_whole():
    text, emoji = unicodedata.normalize("NFD", "éñéü 한국"), " 👨‍👩‍👧 ℹ️ 1️⃣ 🇫🇷"
    for noisy in Noise(0.8, kinds="swap,delete,double,split").batch([text + emoji] * 50, range(50)):
        assert noisy.endswith(emoji)
        assert set(regex.findall(r"\X", noisy)) <= set(regex.findall(r"\X", text + emoji))


@pytest.mark.parametrize(
    ("kind", "clean", "expected"),
    [
        ("keyboard", "g", set("tyfhvb")),
        ("keyboard", "Я", set("ФЫЧ")),
        ("keyboard_azerty", "a", set("zq")),
        ("keyboard_qwertz", "y", set("asx")),
        ("keyboard_turkish_q", "ç", set("ölş")),
        ("double", "a", {"aa"}),
        ("case", "İa", {"iA"}),
        ("accents", "é ø e\u0301 й ё", {"e o e й е"}),
        ("lookalike", "o", {"\u043e", "\u03bf"}),
        ("split", "ab", {"a b"}),
        ("join", "a b, c", {"ab, c"}),
    ],
)
def test_what_each_kind_writes(kind, clean, expected):
    assert set(Noise(1, kinds=kind).batch([clean] * 100, range(100))) == expected


def test_ocr_confuses_groups_and_digits():
    assert {"m", "rn", "0"} <= set(Noise(1, kinds="ocr").batch(["rn", "m", "o"] * 99, range(297)))


def test_seed_epoch_and_index_each_give_fresh_noise():
    noise, text = Noise(0.3, kinds="broad"), WORDS["en"]
    others = [dataclasses.replace(noise, **{name: 1})(text) for name in ("seed", "epoch")]
    assert len({noise(text), *others, *noise.batch([text] * 2, [5, 6])}) == 5
    assert pickle.loads(pickle.dumps(noise))(text) == noise(text)
    assert noise.batch([text] * 2, levels=[0, 0.3]) == [text, noise(text)]


def test_drawn_levels():
    levels = Noise(0.3).drawn_levels(20_000, share=0.25)
    assert np.mean(levels > 0) == pytest.approx(0.25, abs=0.01)
    assert np.quantile(levels[levels > 0], [0, 0.5, 1]) == pytest.approx([0, 0.15, 0.3], abs=0.01)
    assert (Noise(0.3).drawn_levels(range(50, 90), 0.25) == levels[50:90]).all()


def test_protected_text_is_untouched():
    kept = ["https://example.org/some/page", "@someone", "name@example.org", "#topic", "ACME"]
    noise = Noise(1, protect=["urls", "mentions", "emails", "hashtags", r"[A-Z]{4}"])
    first, *rest = noise(" ".join(["elsewhere", *kept])).split()
    assert first != "elsewhere"
    assert rest == kept


@pytest.mark.parametrize("kinds", ["default", "broad"])
def test_a_very_long_word(kinds):
    word = "".join(random.Random(0).choices("abcdefghij", k=100_000))
    noisy = Noise(0.1, kinds=kinds)(word)
    assert edit_rate(word, noisy) == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Noise(14), "noise level 14 is outside 0 to 1; for 14%, pass 0.14"),
        (lambda: Noise(float("nan")), "nan is outside"),
        (lambda: Noise("0.1"), "not a number"),
        (lambda: Noise(seed=None), "pass an integer"),
        (lambda: Noise(kinds="typo"), "unknown kind of noise 'typo'; choose"),
        (lambda: Noise(kinds={"swap": -1}), "weight -1"),
        (lambda: Noise(kinds=[]), "at least one kind"),
        (lambda: Noise(protect="("), "cannot protect"),
        (lambda: Noise()(["a"]), "use `batch`"),
        (lambda: Noise().batch("text"), "pass a list of rows"),
        (lambda: Noise().batch([None]), "but got None"),
        (lambda: Noise().batch(["a"], [1, 2]), "2 indices for 1 rows"),
        (lambda: Noise().batch(["a"], levels=[2]), "level 2 is outside"),
        (lambda: edit_rate(["a"], []), "1 clean and 0 noisy"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_new_process_agrees_and_loads_no_model_code():
    code = (
        "import sys; from hf_rove import Noise; print(Noise(0.3)('some ordinary text'));"
        "assert not {'torch', 'transformers', 'spacy'} & set(sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.strip() == Noise(0.3)("some ordinary text")
