"""Make a token model's confidence in an entity match how often such entities are right."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from torch import Tensor

from hf_rove.data.tags import tags_to_spans

_MIN_ENTITIES = 50  # with fewer, the fit would follow chance


def gold_entities(model: Any, labels: np.ndarray) -> set[tuple[int, int, str]]:
    names = model.config.id2label
    return set(tags_to_spans([names.get(n, "O") for n in labels.tolist()]))


def calibration_error(confidences: np.ndarray, right: np.ndarray, n_bins: int = 10) -> float:
    """Expected calibration error over bins of equal width (Naeini et al., 2015)."""
    bins = np.minimum((confidences * n_bins).astype(int), n_bins - 1)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(bins))


def fit_temperature(model: Any, dev: Sequence[tuple[Tensor, np.ndarray, np.ndarray]]) -> None:
    """Set `crf_temperature` by the Brier score on dev's (emissions, starts, labels)."""
    parts = []
    for emissions, starts, labels in dev:
        firsts, *rest, _ = model.crf.entities(model.crf.decode(emissions, starts))
        gold = gold_entities(model, labels)
        right = np.array([span in gold for span in zip(firsts, *rest, strict=True)], float)
        parts.append((emissions, starts, right, labels[firsts] >= 0))

    def brier(temperature: float) -> float:
        total = 0.0
        for emissions, starts, right, known in parts:
            decoded = model.crf.decode(emissions, starts, temperature=temperature)
            total += np.square(model.crf.entities(decoded)[3] - right)[known].sum()
        return total

    if sum(known.sum() for *_, known in parts) >= _MIN_ENTITIES:
        best = minimize_scalar(brier, bounds=(0.7, 3), method="bounded", options={"xatol": 0.1})
        model.config.crf_temperature = round(float(best.x), 2)
