import pytest
from datasets import Dataset
from datasets.fingerprint import Hasher

from hf_rove.noise import Noise

TEXTS = ["the same sentence again"] * 10 + [None, "", "and another one"]
NAMES = ["O", "B-LOC", "I-LOC"]


def test_output_is_the_same_however_it_is_mapped():
    noise, data = Noise(0.3), Dataset.from_dict({"text": TEXTS})
    expected = [text and noise.batch([text], [i])[0] for i, text in enumerate(TEXTS)]
    assert len(set(expected)) > 10
    streamed = data.to_iterable_dataset()
    for source, options in [(data, {"batch_size": 3}), (data, {"num_proc": 2}), (streamed, {})]:
        mapped = source.map(noise.mapper("text"), batched=True, with_indices=True, **options)
        assert [row["text"] for row in mapped] == expected


def test_fingerprint_depends_only_on_the_settings():
    mapper = Noise(0.3).mapper("text")
    before = Hasher.hash(mapper)
    mapper({"text": TEXTS})
    assert before == Hasher.hash(mapper) != Hasher.hash(Noise(0.3, epoch=1).mapper("text"))


@pytest.mark.parametrize("protect", [False, True])
def test_token_labels_follow(protect):
    data = Dataset.from_dict({"t": [["visit", "New", "York"]] * 20, "y": [[0, 1, 2]] * 20})
    mapper = Noise(0.4, kinds="split").mapper(
        "t", labels="y", label_names=NAMES, protect_entities=protect
    )
    rows = list(data.map(mapper, batched=True, with_indices=True))
    assert all(row["t"][-2:] == ["New", "York"] for row in rows) == protect
    for row in rows:
        start = row["y"].index(1)
        assert "".join(row["t"][start:]) == "NewYork"
        assert row["y"][start + 1 :] == [2] * (len(row["t"]) - start - 1)


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([[3, 7]], [[5, 13]]),
        ([{"start": 3, "end": 7, "label": "X"}], [{"start": 5, "end": 13, "label": "X"}]),
        ({"start": [3], "end": [7]}, {"start": [5], "end": [13]}),
    ],
)
def test_spans_follow(spans, expected):
    mapper = Noise(1, kinds="double").mapper("text", spans="s")
    assert mapper({"text": ["in Rome"], "s": [spans]}) == {
        "text": ["iinn RRoommee"],
        "s": [expected],
    }


@pytest.mark.parametrize(
    ("options", "batch", "message"),
    [
        ({}, {"body": ["a"]}, r"no column 'text'; choose from \['body'\]"),
        ({}, {"text": "a"}, "batched=True"),
        ({"labels": "y"}, {"text": [["a"]], "y": [[1]]}, "pass label_names"),
    ],
)
def test_bad_use(options, batch, message):
    with pytest.raises(ValueError, match=message):
        Noise().mapper("text", **options)(batch)
