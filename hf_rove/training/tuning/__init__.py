"""Tuning by m×2 regularised cross-validation (Cao et al., 2024), for any kind of model."""

from hf_rove.training.tuning.design import orthogonal_design
from hf_rove.training.tuning.splits import BalancedHalves
from hf_rove.training.tuning.statistics import anova, mcnemar, signal_to_noise

__all__ = ["BalancedHalves", "anova", "mcnemar", "orthogonal_design", "signal_to_noise"]
