import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from datasets import ClassLabel, Dataset
from nlpaug.augmenter.char import KeyboardAug
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, roc_auc_score

from hf_rove import Noise
from hf_rove.evaluation import Predictor, evaluate_models

TEXTS = ["the dinner was wonderful", "a dreadful waste of money", "wonderful people"] * 20
LABELS = ["good", "bad", "good"] * 20
REVIEWS = {"text": TEXTS, "label": LABELS}
NAMES = {
    "tokens": [["we", "saw", "Maria", "Lopez", "near", "Lisbon", "today"]] * 20,
    "tags": [["O", "O", "B-PER", "I-PER", "O", "B-LOC", "O"]] * 20,
}
PAIRS = {
    "text1": ["green apples", "green apples", "quick fox", "blue sky", "old book", "red wine"],
    "text2": ["green apple", "black coffee", "quiet box", "blue skies", "new car", "red wines"],
}


def keyword(texts):
    return ["good" if "wonderful" in text else "bad" for text in texts]


def gazetteer(rows):
    known = {"Maria": "B-PER", "Lopez": "I-PER", "Lisbon": "B-LOC"}
    return [[known.get(token, "O") for token in row] for row in rows]


def letters(texts):
    return np.array([[text.count(c) for c in "abcdefghijklmnopqrstuvwxyz"] for text in texts])


def cosines(first, second):
    a, b = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in map(letters, (first, second)))
    return (a * b).sum(1)


def clean(model, data, **settings):
    results = evaluate_models({"m": model}, data, levels=[0], **settings)
    return results.score("m", 0)


def test_scores_are_those_of_a_plain_loop():
    noise = Noise(seed=5, kinds=["swap", "delete"])
    results = evaluate_models(keyword, REVIEWS, levels=[0.2, 0.1], repeats=2, noise=noise)

    def predict(**settings):
        return keyword(replace(noise, **settings).batch(TEXTS, range(60)))

    curve = results.models["keyword"]
    assert results.levels == [0, 0.1, 0.2]
    assert results.edit_rates == pytest.approx(results.levels, rel=0.2)
    for point in curve.points[1:]:
        runs = [predict(level=point.level, epoch=epoch) for epoch in range(2)]
        assert point.runs == pytest.approx([f1_score(LABELS, r, average="macro") for r in runs])
        assert point.kept == pytest.approx(np.mean(point.runs))
        assert point.flipped == pytest.approx(np.mean(np.array(runs) != LABELS))
    alone = {kind: predict(level=0.1, kinds=[kind]) for kind in ("swap", "delete")}
    assert curve.kinds == pytest.approx(
        {kind: f1_score(LABELS, run, average="macro") for kind, run in alone.items()}
    )
    assert {flip.level for flip in curve.flips} == {0.1, 0.2}
    assert len({flip.row for flip in curve.flips}) == len(curve.flips)
    for flip in curve.flips:
        assert flip.clean == TEXTS[flip.row]
        assert keyword([flip.clean, flip.noisy]) == [flip.expected, flip.predicted]


def test_models_share_the_copies_and_the_clean_data_runs_once():
    seen = {"first": [], "second": []}
    models = {name: lambda t, log=log: log.append(t) or keyword(t) for name, log in seen.items()}
    models["always"] = lambda texts: ["bad"] * len(texts)
    results = evaluate_models(models, REVIEWS, levels=[0, 0.1], repeats=3, breakdown=False)
    assert seen["first"] == seen["second"]
    assert seen["first"][0] == TEXTS
    assert len(seen["first"]) == len(set(map(tuple, seen["first"]))) == 4
    tests = {(t.first, t.second): t for t in results.comparisons if t.level == 0}
    assert (tests["first", "second"].difference, tests["first", "second"].p) == (0, 1)
    assert tests["first", "always"].difference == pytest.approx(0.75)
    assert tests["first", "always"].p < 0.01


def test_an_nlpaug_augmenter_is_reported_with_its_measured_rate():
    noise = Noise(augmenter=KeyboardAug())
    results = evaluate_models(keyword, REVIEWS, levels=[0.1], repeats=1, noise=noise)
    assert (results.noise, results.kind_level) == ("KeyboardAug", None)
    assert results.edit_rates[1] == pytest.approx(0.1, rel=0.3)


def test_class_numbers_take_their_names():
    data = Dataset.from_dict(REVIEWS).cast_column("label", ClassLabel(names=["bad", "good"]))
    assert clean(keyword, data) == 1
    numbers = {"text": TEXTS, "label": [int(label == "good") for label in LABELS]}
    assert clean(lambda texts: (np.array(keyword(texts)) == "good").astype(int), numbers) == 1


@pytest.mark.parametrize("metric, score", [("accuracy", 0.5), ("micro_f1", 0.8)])
def test_several_labels_take_every_score_from_a_half_up(metric, score):
    data = [{"text": "one", "labels": ["a", "b"]}, {"text": "two", "labels": []}]
    answers = [{"a": 0.9, "b": 0.6}, {"a": 0.7, "b": 0.1}]
    assert clean(lambda texts: answers, data, metric=metric) == pytest.approx(score)


def test_entities_follow_split_and_joined_tokens():
    def by_letters(rows):  # Finds the names wherever the spaces fall.
        tags = []
        for row in rows:
            ends = np.cumsum([len(token) for token in row])
            kinds = ["PER" if 5 < end <= 15 else "LOC" if 19 < end <= 25 else "" for end in ends]
            tags.append([f"I-{kind}" if kind else "O" for kind in kinds])
        return tags

    models = {"letters": by_letters, "words": gazetteer}
    results = evaluate_models(models, NAMES, levels=[0.2], repeats=1, noise=Noise(kinds="split"))
    assert results.score("letters", 0.2) == results.score("words", 0) == 1
    assert results.score("words", 0.2) < 0.8


def test_protected_entities_stay_findable():
    results = evaluate_models(gazetteer, NAMES, levels=[0.3], repeats=1, protect_entities=True)
    assert results.score("gazetteer", 0.3) == 1
    assert results.edit_rates[1] > 0.05


def test_unannotated_tokens_do_not_count():
    data = {"tokens": [["Maria", "in", "Lisbon"]], "tags": [["B-PER", "O", "-"]]}
    assert clean(gazetteer, data) == 1
    data = {"tokens": [["a", "b", "c"]], "xpos": [["DT", "_", "NN"]]}
    assert clean(lambda rows: [["DT"] * 3], data, task="tagging", tagset="xpos") == 0.5


def test_similarity_by_scores_and_by_classes():
    found = cosines(*PAIRS.values())
    graded = [5.0, 0.5, 3.0, 4.0, 1.0, 2.0]
    expected = spearmanr(found, graded).statistic
    assert clean(letters, PAIRS | {"label": graded}) == pytest.approx(expected)
    for names in (["no", "yes"], [0, 1]):
        labels = [names[i] for i in (1, 0, 1, 0, 0, 1)]
        expected = roc_auc_score(labels, found)
        assert clean(letters, PAIRS | {"label": labels}) == pytest.approx(expected)


def test_similarity_leaves_out_unnamed_classes_and_says_so():
    data = PAIRS | {"label": ["same", "other", "other", "unsure", "same", "same"]}
    with pytest.raises(ValueError, match="cannot tell which of the labels.*--positive"):
        clean(letters, data)
    results = evaluate_models(letters, data, levels=[0.3], positive="same", negative=["other"])
    expected = roc_auc_score([1, 0, 0, 1, 1], np.delete(cosines(*PAIRS.values()), 3))
    assert results.score("letters", 0) == pytest.approx(expected)
    assert results.rows == 5
    assert "left out" in results.notes[0]


def test_other_label_names_get_an_offer_that_works():
    def numbered(texts):
        return [f"LABEL_{int(label == 'bad')}" for label in keyword(texts)]

    with pytest.raises(ValueError, match="--map LABEL_0=good --map LABEL_1=bad"):
        clean(numbered, REVIEWS)
    rules = {"LABEL_0": "bad", "m:LABEL_0": "good", "LABEL_1": "bad"}
    assert clean(numbered, REVIEWS, label_map=rules) == 1


def test_declared_labels_are_checked_on_a_few_rows():
    sizes = []

    def shouting(texts):
        sizes.append(len(texts))
        return [label.upper() for label in keyword(texts)]

    data = {name: column * 20 for name, column in REVIEWS.items()}
    with pytest.raises(ValueError, match="--map BAD=bad --map GOOD=good"):
        clean(Predictor(shouting, ["GOOD", "BAD"]), data)
    assert sum(sizes) <= 200


def test_a_partial_match_is_refused_too():
    def ontonotes(rows):
        return [[t.replace("PER", "PERSON") for t in r[:-1]] + ["B-DATE"] for r in gazetteer(rows)]

    with pytest.raises(ValueError, match=r"--map PERSON=PER --map '\*='"):
        clean(ontonotes, NAMES)
    results = evaluate_models(ontonotes, NAMES, levels=[0], label_map={"PERSON": "PER"})
    assert results.score("ontonotes", 0) == pytest.approx(0.8)
    assert "'DATE'" in results.notes[0]
    assert clean(ontonotes, NAMES, label_map={"PERSON": "PER", "*": None}) == 1


@pytest.mark.parametrize(
    "models, data, settings, message",
    [
        (keyword, REVIEWS, {"levels": [10]}, "for 10%, pass 0.1"),
        (keyword, REVIEWS, {"repeats": 0}, "repeats is 0"),
        (keyword, REVIEWS, {"metric": "f2"}, "no metric 'f2'; choose from macro_f1"),
        (keyword, REVIEWS, {"task": "parsing"}, "choose from classification"),
        (keyword, REVIEWS, {"positive": "good"}, "no option positive"),
        (keyword, REVIEWS, {"label_map": {"good": "GOOD"}}, "put the model's label first"),
        (keyword, {"text": TEXTS}, {}, "no labels to score against"),
        (keyword, [], {}, "no rows"),
        ([keyword, keyword], REVIEWS, {}, "different names"),
        (3, REVIEWS, {}, "cannot get classes from"),
        (lambda texts: "good", REVIEWS, {}, "one output for each"),
        (lambda texts: [[0.2, 0.8]] * 60, REVIEWS, {}, "one label a row"),
        (lambda texts: [None] * 60, REVIEWS, {}, "predicts nothing"),
        (lambda rows: [["O"]] * 20, NAMES, {}, "for 7 tokens"),
        (Predictor(gazetteer, ["LABEL_0"]), NAMES, {}, "are not entity tags"),
        (lambda t: letters(t) * np.nan, PAIRS | {"label": [0, 1] * 3}, {}, "finite vector"),
        (letters, PAIRS | {"label": [1] * 6}, {}, "the same label"),
    ],
)
def test_bad_input_is_explained(models, data, settings, message):
    with pytest.raises(ValueError, match=message):
        evaluate_models(models, data, **settings)


def test_importing_it_loads_no_model_library():
    code = "import sys, hf_rove.evaluation; print({'spacy', 'evaluate'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_ranking_is_the_roc_auc_of_a_score():
    data = {"text": ["a", "bb", "ccc", "dddd"], "label": ["low", "high", "low", "high"]}
    models = {"length": lambda texts: [{"high": len(text), "low": 0} for text in texts]}
    results = evaluate_models(models, data, task="ranking", positive=["high"], levels=[0.1])
    assert (results.metric, results.score("length", 0)) == ("roc_auc", 0.75)
