import random

import pytest
from seqeval.metrics.sequence_labeling import get_entities
from spacy.training import iob_to_biluo

from hf_rove.data.tags import SCHEMES, convert_tags, spans_to_tags, tags_to_spans


def random_tags(seed):
    rng = random.Random(seed)
    return rng.choices(["O", "B-A", "I-A", "B-X-Y", "I-X-Y"], k=rng.randrange(12))


def test_spans_agree_with_seqeval_and_bilou_with_spacy():
    for tags in map(random_tags, range(300)):
        assert tags_to_spans(tags) == [(a, b + 1, label) for label, a, b in get_entities(tags)]
        assert convert_tags(tags, "BILOU") == iob_to_biluo(convert_tags(tags))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_keeps_the_spans(scheme):
    for tags in map(random_tags, range(300)):
        assert tags_to_spans(convert_tags(tags, scheme)) == tags_to_spans(tags)


def test_iob1_marks_only_touching_entities_and_missing_stays_missing():
    tags = ["B-A", "B-A", "B-C", "-", "O"]
    assert convert_tags(tags, "IOB1") == ["I-A", "B-A", "I-C", "-", "O"]


@pytest.mark.parametrize("tag", ["PER", "B-", "", 3, None])
def test_a_bad_tag_is_named(tag):
    with pytest.raises(ValueError, match=f"{tag!r} is not an entity tag"):
        tags_to_spans(["O", tag])


@pytest.mark.parametrize("spans", [[(0, 2, "A"), (1, 3, "B")], [(1, 1, "A")], [(2, 4, "A")]])
def test_spans_that_tags_cannot_hold_are_refused(spans):
    with pytest.raises(ValueError, match="separate spans"):
        spans_to_tags(spans, 3)
