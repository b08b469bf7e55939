import os
from itertools import combinations

import numpy as np
import pandas as pd
import pydoe
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score
from statsmodels.formula.api import ols
from statsmodels.stats import contingency_tables
from statsmodels.stats.anova import anova_lm

from hf_rove.training.trials import run_trials
from hf_rove.training.tuning import (
    BalancedHalves,
    anova,
    mcnemar,
    orthogonal_design,
    signal_to_noise,
)


@pytest.mark.parametrize("burst", [1, 15])
def test_halves_meet_the_chi_square_condition(burst):
    random = np.random.default_rng(0)
    rows = [[*random.choice(list("abcdef"), random.integers(3))] * burst for _ in range(101)]
    folds = list(BalancedHalves(4).split(rows, rows))
    assert len({tuple(train) for train, _ in folds}) == 8
    for halves in folds:
        assert sorted(np.concatenate(halves)) == list(range(101)) and len(halves[0]) in (50, 51)
        table = [[sum(rows[i].count(label) for i in own) for label in "abcdef"] for own in halves]
        assert chi2_contingency(table, correction=False).statistic / 6 <= 1 + 1e-9


def test_scikit_learn_takes_the_splitter():
    labels = np.arange(40) % 2
    scores = cross_val_score(DummyClassifier(), labels[:, None], labels, cv=BalancedHalves(3))
    assert scores == pytest.approx(np.full(6, 0.5), abs=0.11)


@given(st.lists(st.integers(2, 5), min_size=1, max_size=6))
def test_any_two_factors_meet_in_proportion(n_levels):
    design = orthogonal_design(n_levels)
    assert [len(set(column)) for column in design.T] == n_levels
    for first, second in combinations(design.T, 2):
        table = pd.crosstab(first, second).to_numpy()
        assert np.array_equal(table * len(design), np.outer(table.sum(1), table.sum(0)))


def test_four_factors_of_three_levels_take_l18():
    assert orthogonal_design([3] * 4).shape == (18, 4)


def test_the_signal_to_noise_ratio_is_taguchis():
    scores = np.array([0.7, 0.84, 0.9])
    expected = pydoe.compute_snr(scores / (1 - scores), pydoe.TaguchiObjective.LARGER_IS_BETTER)
    assert signal_to_noise(scores) == pytest.approx(expected)
    assert signal_to_noise([0.84]) == pytest.approx(14.4, abs=0.01)
    assert -np.inf < signal_to_noise([0, 1]) < signal_to_noise([0.5, 0.5])


@pytest.mark.parametrize("n_failed", [0, 2])
def test_anova_is_statsmodels(n_failed):
    design = orthogonal_design([3, 3, 3, 3])[: -n_failed or None]
    responses = design[:, 0] + np.random.default_rng(0).normal(size=len(design))
    frame = pd.DataFrame(design, columns=list("abcd")).assign(y=responses)
    theirs = anova_lm(ols("y ~ C(a) + C(b) + C(c) + C(d)", frame).fit(), typ=2)
    assert np.array(anova(design, responses)) == pytest.approx(
        theirs[["F", "PR(>F)"]][:4].to_numpy()
    )


@pytest.mark.parametrize(("gained", "lost"), [(9, 2), (0, 0), (40, 55)])
def test_mcnemar_is_statsmodels(gained, lost):
    first, second = np.repeat([[0, 1, 1], [1, 0, 1]], [gained, lost, 30], 1)
    theirs = contingency_tables.mcnemar([[30, lost], [gained, 0]]).pvalue
    assert mcnemar(first, second) == pytest.approx((gained, lost, theirs))


def test_a_failed_or_killed_trial_loses_no_other_and_is_tried_again(tmp_path):
    def risky(n):
        return os._exit(1) if n == 1 else 6 // n

    outcomes = run_trials(risky, [0, 1, 2, 3], tmp_path, n_jobs=2)
    assert [own.result for own in outcomes] == [None, None, 3, 2]
    assert "ZeroDivisionError" in outcomes[0].error and outcomes[1].error
    resumed = run_trials(lambda n: -1, [0, 1, 2, 3], tmp_path, n_jobs=1)
    assert [own.result for own in resumed] == [-1, -1, 3, 2]
