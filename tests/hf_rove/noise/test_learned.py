import random

import pytest

from hf_rove.noise import EditTable, Noise


@pytest.mark.parametrize(
    ("wrong", "right", "edit"),
    [
        ("recieve", "receive", ("ei", "ie")),
        ("ocur", "occur", ("cc", "c")),
        ("untill", "until", ("l", "ll")),
        ("Fone", "Phone", ("ph", "f")),
        ("we wre here", "we were here", ("e", "")),
    ],
)
def test_edits_are_read_with_their_context(wrong, right, edit):
    assert [entry[:2] for entry in EditTable.fit([(wrong, right)]).edits] == [edit]


def test_spaces_and_case_are_learned():
    table = EditTable.fit([("alot", "a lot"), ("my self", "myself"), ("paris", "Paris")])
    assert dict(table.general) == {"case": 1, "join": 1, "split": 1}
    assert {"ab", "A b", "a B"} <= set(Noise(0.5, kinds=table).batch(["a b"] * 99, range(99)))


def test_learned_noise_finds_held_out_errors_more_often_than_uniform_noise():
    generator = random.Random(0)
    words = ["".join(generator.choices("abcdefgh", k=6)) + "ie" for _ in range(400)]
    errors = [generator.choice([w[:-2] + "ei", w.replace("c", "k", 1), w + "e"]) for w in words]
    table = EditTable.fit(zip(errors[:200], words[:200], strict=True))

    def hits(kinds):
        noisy = Noise(0.125, kinds=kinds).batch(words[200:] * 10, range(2000))
        rows = zip(noisy, errors[200:] * 10, words[200:] * 10, strict=True)
        return sum(text == error != word for text, error, word in rows)

    assert hits(table) > 5 * hits(None) > 0


def test_saved_tables_load_and_follow_case(tmp_path):
    table = EditTable.fit([("fone", "phone")], credit="a test")
    table.save(tmp_path / "edits.json")
    assert EditTable.load(tmp_path / "edits.json") == table
    noise = Noise(1, kinds=str(tmp_path / "edits.json"))
    assert noise.batch(["GRAPH", "Photo", "word"]) == ["GRAF", "Foto", "word"]


@pytest.mark.parametrize(
    "content",
    [
        "not JSON",
        '{"version": 2}',
        '{"version": 1, "credit": "", "general": {}, "edits": [["a", "toolong", 1, 1]]}',
    ],
)
def test_bad_files(tmp_path, content):
    (tmp_path / "edits.json").write_text(content)
    with pytest.raises(ValueError, match="cannot read an edit table from .*edits.json"):
        EditTable.load(tmp_path / "edits.json")


def test_bad_pairs():
    with pytest.raises(ValueError, match="found no small edits"):
        EditTable.fit([("same", "same")])
    with pytest.raises(ValueError, match="pairs of strings"):
        EditTable.fit(["ab"])
