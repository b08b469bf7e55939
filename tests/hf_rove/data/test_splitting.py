import random
from collections import Counter

import pytest
from datasets import Dataset

from hf_rove.data import hold_out


def numbered(**columns):
    return Dataset.from_dict({"id": list(range(len(next(iter(columns.values()))))), **columns})


@pytest.mark.parametrize("seed", range(20))
def test_each_label_gives_its_share_and_stays_in_train(seed):
    rng = random.Random(seed)
    sizes = {str(label): rng.choice([1, 2, 3, 10, 57]) for label in range(12)}
    dataset = numbered(label=list(Counter(sizes).elements()))
    train, dev = hold_out(dataset, 0.2, seed)
    assert sorted(train["id"][:] + dev["id"][:]) == dataset["id"][:]
    assert set(train["label"]) == set(sizes)
    assert abs(len(dev) - 0.2 * len(dataset)) <= 1
    assert all(abs(n - 0.2 * sizes[label]) < 3 for label, n in Counter(dev["label"]).items())


def test_the_seed_decides():
    dataset = numbered(label=[number / 7 for number in range(100)])
    first, again, other = (hold_out(dataset, 0.1, seed)[1]["id"][:] for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == 10


def test_documents_stay_whole_and_a_rare_entity_stays_in_train():
    tags = [["B-RARE"]] + [["B-A"]] * 59
    for seed in range(10):
        train, dev = hold_out(numbered(tags=tags, doc=[i // 3 for i in range(60)]), 0.5, seed)
        assert not set(train["doc"]) & set(dev["doc"])
        assert train[0]["tags"] == ["B-RARE"]


def test_several_labels_all_stay_in_train():
    dataset = numbered(labels=[["a", "b"], ["b", "c"], ["a", "c"], [], ["a"]])
    train, _ = hold_out(dataset, 0.8, 0)
    assert {label for labels in train["labels"] for label in labels} == set("abc")


@pytest.mark.parametrize(
    ("labels", "share", "message"),
    [("aabb", 10, "between 0 and 1"), ("abc", 0.3, "add rows"), ("", 0.1, "add rows")],
)
def test_what_cannot_be_split(labels, share, message):
    with pytest.raises(ValueError, match=message):
        hold_out(numbered(label=list(labels)), share, 0)
