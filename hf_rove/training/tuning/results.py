"""What a search found: the contents of tuning.json. Scores are fractions, not percentages."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from hf_rove.training.tuning.statistics import Effect, McNemar


class Setting(BaseModel):
    values: dict[str, Any]
    scores: list[list[float]]  # (folds, levels); empty if a fold failed
    signal_to_noise: float | None
    error: str | None


class Tuning(BaseModel):
    version: Literal[1] = 1
    levels: list[float]
    rows: int  # in the sample
    seconds: float  # the CPU time of all trials
    start: Setting
    best: Setting
    settings: list[Setting]
    effects_on_mean: dict[str, Effect]
    effects_on_variance: dict[str, Effect]
    confirmation: McNemar | None  # the winner against the start; None if it is the start

    def __str__(self) -> str:
        keys = list(self.best.values)
        lines = [f"{chr(65 + i)}: {key}" for i, key in enumerate(keys)] + [""]
        heads = [*(chr(65 + i) for i in range(len(keys))), "S/N dB"]
        lines.append(_row([*heads, *(f"{level:.0%} noise" for level in self.levels)]))
        for own in sorted(self.settings, key=_rank):
            cells = [*own.values.values(), f"failed: {str(own.error).strip().splitlines()[-1]}"]
            if own.signal_to_noise is not None:
                means = 100 * np.mean(own.scores, 0)
                cells[-1:] = [f"{own.signal_to_noise:.2f}", *(f"{mean:.1f}" for mean in means)]
            lines.append(_row([*cells, "best" * (own == self.best), "start" * (own == self.start)]))
        lines += ["", "ANOVA: the p-value of each key's effect", _row(["", "mean", "variance"])]
        for i, key in enumerate(keys):
            ps = (effects[key].p for effects in (self.effects_on_mean, self.effects_on_variance))
            lines.append(_row([chr(65 + i), *("none" if p is None else f"{p:.3f}" for p in ps)]))
        if self.confirmation is not None:
            gained, lost, p = self.confirmation
            lines.append(
                f"\nOn a new split, the best gains {gained} rows over the start and loses {lost} "
                f"(McNemar's p = {p:.3f})."
            )
        return "\n".join(lines)


def _rank(setting: Setting) -> float:
    return np.inf if setting.signal_to_noise is None else -setting.signal_to_noise


def _row(cells: list[Any]) -> str:
    return " ".join(f"{cell!s:<10}" for cell in cells).rstrip()
