import numpy as np
import pytest
from scipy import stats
from seqeval import metrics as seqeval
from seqeval.scheme import IOB2
from sklearn import metrics as sklearn
from sklearn.preprocessing import MultiLabelBinarizer

from hf_rove.evaluation import metrics
from hf_rove.evaluation.scores import label_scorer, plain_scores, rank_scorer
from hf_rove.evaluation.statistics import band, bootstrap, paired_test

SEEDS = pytest.mark.parametrize("seed", range(4))


def compute(module, predictions, references, **options):
    return module(keep_in_memory=True).compute(
        predictions=predictions, references=references, **options
    )


def by_sklearn(ours, gold):
    averages = ("macro", "weighted", "micro")
    f1 = {f"{a}_f1": sklearn.f1_score(gold, ours, average=a, zero_division=0) for a in averages}
    return pytest.approx(f1 | {"accuracy": sklearn.accuracy_score(gold, ours)})


@SEEDS
@pytest.mark.parametrize("labels", [["a", "b", "007", "NA", "é"], [0, 1, 2, 3, 4]])
def test_classes_agree_with_sklearn(seed, labels):
    rng = np.random.default_rng(seed)
    ours, gold = rng.choice(labels[1:], 40).tolist(), rng.choice(labels[:-1], 40).tolist()
    assert compute(metrics.ClassificationMetric, ours, gold) == by_sklearn(ours, gold)


@SEEDS
def test_several_labels_agree_with_sklearn(seed):
    rng = np.random.default_rng(seed)
    ours, gold = (
        [[]] + [[c for c in "abc" if rng.random() < 0.4] for _ in range(30)] for _ in "12"
    )
    binary = MultiLabelBinarizer().fit(ours + gold).transform
    assert compute(metrics.ClassificationMetric, ours, gold) == by_sklearn(
        binary(ours), binary(gold)
    )


@SEEDS
@pytest.mark.parametrize("strict", [True, False])
def test_entities_agree_with_seqeval_on_ill_formed_tags(seed, strict):
    rng = np.random.default_rng(seed)
    tags = ["O", "B-PER", "I-PER", "B-WORK-OF-ART", "I-WORK-OF-ART"]
    gold = [rng.choice(tags, rng.integers(1, 9)).tolist() for _ in range(40)]
    ours = [[str(rng.choice(tags)) if rng.random() < 0.3 else t for t in row] for row in gold]
    mode = {"mode": "strict", "scheme": IOB2} if strict else {}
    assert compute(metrics.EntityMetric, ours, gold, strict=strict) == pytest.approx(
        {
            "f1": seqeval.f1_score(gold, ours, **mode),
            "macro_f1": seqeval.f1_score(gold, ours, average="macro", **mode),
            "precision": seqeval.precision_score(gold, ours, **mode),
            "recall": seqeval.recall_score(gold, ours, **mode),
        }
    )


def test_no_entities_on_either_side_score_zero():
    assert compute(metrics.EntityMetric, [[], ["O"]], [[], ["O"]])["f1"] == 0


def test_tagging_leaves_out_unannotated_tokens():
    ours, gold = [["N", "V", "N"], ["A"]], [["N", "", "V"], ["A"]]
    assert compute(metrics.TaggingMetric, ours, gold) == {"accuracy": pytest.approx(2 / 3)}
    with pytest.raises(ValueError, match="row 0 has 1 predicted tags for 2 tokens"):
        compute(metrics.TaggingMetric, [["N"]], [["N", "V"]])


@SEEDS
def test_ranks_agree_with_scipy_and_sklearn_under_ties(seed):
    rng = np.random.default_rng(seed)
    ours, graded, binary = (rng.integers(n, size=50).astype(float) for n in (9, 5, 2))
    assert compute(metrics.SimilarityMetric, ours, graded) == pytest.approx(
        {"spearman": stats.spearmanr(ours, graded).statistic}
    )
    auc = compute(metrics.SimilarityMetric, ours, binary)["roc_auc"]
    assert auc == pytest.approx(sklearn.roc_auc_score(binary, ours))


def test_constant_predictions_score_as_chance():
    scores = compute(metrics.SimilarityMetric, [1.0] * 4, [0, 1, 0, 1])
    assert scores == {"spearman": 0, "roc_auc": 0.5}


@SEEDS
@pytest.mark.parametrize("scorer", [label_scorer, rank_scorer])
def test_weights_score_as_the_resampled_rows_do(seed, scorer):
    rng = np.random.default_rng(seed)
    ours, gold = rng.integers(6, size=25).tolist(), rng.integers(2, size=25).tolist()
    if scorer is label_scorer:
        ours, gold = ([frozenset({(None, str(n))}) for n in side] for side in (ours, gold))
    picks = rng.integers(25, size=(3, 25))
    together = scorer(ours, gold)(np.array([np.bincount(p, minlength=25) for p in picks], float))
    for draw, rows in enumerate(picks):
        alone = plain_scores(scorer([ours[i] for i in rows], [gold[i] for i in rows]), 25)
        assert {name: values[draw] for name, values in together.items()} == pytest.approx(alone)


def test_band_is_students_interval():
    runs = [0.7, 0.74, 0.71, 0.78]
    assert band(runs) == pytest.approx(tuple(stats.ttest_1samp(runs, 0).confidence_interval()))
    assert band([0.7]) is None


@pytest.mark.parametrize("wins, losses", [(60, 40), (70, 30), (50, 50), (40, 55)])
def test_paired_p_is_close_to_mcnemars(wins, losses):
    first = np.array([1] * wins + [0] * losses + [1] * 900)
    second = np.array([0] * wins + [1] * losses + [1] * 900)
    draws = [bootstrap(lambda w, x=x: w @ x / len(x), len(x), seed=1) for x in (first, second)]
    (low, high), p = paired_test(*draws)
    assert p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, abs=0.04)
    assert low < (wins - losses) / len(first) < high
