import pytest

from hf_rove.clauses import Clause, Parse, find_clauses

# Each sentence under Universal Dependencies and under spaCy's labels, as lemma/head/label.
SENTENCES = [
    (
        "she/1/nsubj GIVE/1/root he/1/iobj book/1/obj in/5/case park/1/obl",
        "she/1/nsubj GIVE/1/ROOT he/1/dative book/1/dobj in/1/prep park/4/pobj",
        [Clause("give", "she", "book", "he", "in_park")],
    ),
    (
        "cake/2/nsubj:pass BE/2/aux:pass EAT/2/root by/4/case dog/2/obl:agent",
        "cake/2/nsubjpass BE/2/auxpass EAT/2/ROOT by/2/agent dog/3/pobj",
        [Clause("eat", "dog", "cake")],
    ),
    (
        "soup/2/nsubj BE/2/cop cold/2/root",
        "soup/1/nsubj BE/1/ROOT cold/1/acomp",
        [Clause("be", "soup", complement="cold")],
    ),
    (
        "he/3/nsubj BE/3/cop in/3/case town/3/root",
        "he/1/nsubj BE/1/ROOT in/1/prep town/2/pobj",
        [Clause("be", "he", phrase="in_town")],
    ),
    (
        "we/1/nsubj COME/1/root and/3/cc WANT/1/conj to/5/mark EAT/3/xcomp fish/5/obj",
        "we/1/nsubj COME/1/ROOT and/1/cc WANT/1/conj to/5/aux EAT/3/xcomp fish/5/dobj",
        [Clause("come", "we"), Clause("want", "we", complement="eat"), Clause("eat", "", "fish")],
    ),
    (
        "SEND/0/root it/0/obj to/3/case she/0/obl",
        "SEND/0/ROOT it/0/dobj to/0/dative she/2/pobj",
        [Clause("send", "", "it", phrase="to_she")],
    ),
    ("cat/0/root in/2/case hat/0/nmod", "cat/0/ROOT in/0/prep hat/1/pobj", []),
]


@pytest.mark.parametrize("scheme", [0, 1], ids=["UD", "spaCy"])
@pytest.mark.parametrize("sentence", SENTENCES)
def test_both_schemes_give_the_same_clauses(sentence, scheme):
    lemmas, heads, deps = zip(*(word.split("/") for word in sentence[scheme].split()), strict=True)
    pos = ["VERB" if lemma.isupper() else "X" for lemma in lemmas]
    parse = Parse(lemmas, pos, list(map(int, heads)), deps)
    assert [parse.clause(slots) for slots in find_clauses(parse)] == sentence[2]
