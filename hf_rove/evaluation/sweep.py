"""Score several models on the same noisy copies of a data set."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median_low
from typing import Any

from tqdm.auto import tqdm

from hf_rove.data import read
from hf_rove.evaluation.labels import check_rules
from hf_rove.evaluation.levels import Level
from hf_rove.evaluation.models import Contestant, Loader, load_predictor
from hf_rove.evaluation.results import Curve, Results
from hf_rove.evaluation.tasks import make_task, reader_task
from hf_rove.noise import PRESETS, Noise

LEVELS = (0.0, 0.05, 0.1, 0.2, 0.3)


def evaluate_models(
    models: Any,
    data: Any,
    *,
    task: str | None = None,
    metric: str | None = None,
    levels: Iterable[float] = LEVELS,
    repeats: int = 5,
    noise: Noise | None = None,
    label_map: Mapping[str, str | None] | None = None,
    breakdown: bool = True,
    title: str | None = None,
    load: Loader = load_predictor,
    **options: Any,
) -> Results:
    """How each model's score falls as the noise rises.

    Args:
        models: One model, a list, or a mapping of names to models. A model is a shipped name, a
            folder, a Hub id, a transformers pipeline, an object with `encode`, or a function from
            a list of inputs to a list of outputs.
        data: A file, a Dataset, a mapping of columns or a list of rows.
        task: A key of `TASKS`; by default, the one that the columns suggest.
        metric: One of the task's; by default its first.
        levels: Level 0 is always among them, and runs once.
        repeats: The noisy copies at each level. Copy `r` has the noise's epoch plus `r`.
        noise: Its kinds, seed and protected text; `levels` replace its level.
        label_map: The models' labels mapped to the data's; see `LabelMap`.
        breakdown: Also score each kind of noise alone, at the middle level, at one more run each.
        title: What to call the data in the report.
        load: Makes a model ready for a task; `spacy_rove.evaluation` passes one that knows spaCy.
        options: The task's own: `positive` and `negative` for similarity, `tagset` for tagging,
            `protect_entities` for NER.
    """
    base = noise or Noise()
    levels = sorted({0.0, *(float(replace(base, level=level).level) for level in levels)})
    if not isinstance(repeats, int) or repeats < 1:
        raise ValueError(f"repeats is {repeats!r}; pass a whole number from 1 up")
    named = _named(models)
    if isinstance(data, str | os.PathLike):
        title, data = title or Path(data).name, read(data, reader_task(task), split="test")
    job = make_task(data, task, options)
    metric = metric or next(iter(job.metrics))
    if metric not in job.metrics:
        raise ValueError(
            f"this data has no metric {metric!r}; choose from {', '.join(job.metrics)}"
        )
    rules = check_rules(label_map or {}, job.labels)
    contestants = [Contestant(name, model, job, rules, load) for name, model in named.items()]

    mixed = breakdown and len(levels) > 1 and len(base.kinds) > 1 and base.augmenter is None
    kinds = [kind for kind, _ in base.kinds] if mixed else []
    kind_level = median_low(levels[1:]) if mixed else None
    runs = len(named) * (1 + repeats * (len(levels) - 1) + len(kinds))
    with tqdm(total=runs, desc="Scoring", unit="run", leave=False, disable=None) as progress:

        def measure(copies: Sequence[Noise], clean: Level | None) -> Level:
            return Level(job, metric, contestants, copies, clean, progress.update)

        scored = [measure([replace(base, level=0.0)], None)]
        for level in levels[1:]:
            copies = [replace(base, level=level, epoch=base.epoch + r) for r in range(repeats)]
            scored.append(measure(copies, scored[0]))
        by_kind = {
            name: measure([replace(base, level=kind_level or 0.0, kinds=[kind])], scored[0])
            for name, kind in zip(_kind_names(kinds), kinds, strict=True)
        }

    return Results(
        task=job.name,
        metric=metric,
        data=title or job.name,
        rows=len(job.clean.inputs),
        noise=_describe(base),
        seed=base.seed,
        repeats=repeats,
        levels=levels,
        edit_rates=[level.edit_rate for level in scored],
        kind_level=kind_level,
        models={
            model.name: Curve(
                points=[level.point(model.name) for level in scored],
                kinds={kind: level.point(model.name).score for kind, level in by_kind.items()},
                words_per_second=model.words_per_second(),
                flips=[flip for level in scored for flip in level.flips[model.name]],
            )
            for model in contestants
        },
        comparisons=[test for level in scored for test in level.comparisons(base.seed)],
        notes=[*job.notes, *(note for model in contestants for note in model.notes)],
    )


def _named(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        pairs = [(str(name), model) for name, model in models.items()]
    else:
        pairs = [(_name(m), m) for m in (models if isinstance(models, list | tuple) else [models])]
    if not pairs or len(dict(pairs)) < len(pairs):
        raise ValueError(
            f"got the models {[name for name, _ in pairs]}; pass one or more with different names, "
            "as in {'old': first, 'new': second}"
        )
    return dict(pairs)


def _name(model: Any) -> str:
    if isinstance(model, str | os.PathLike):
        return str(model)
    return getattr(model, "__name__", type(model).__name__)


def _kind_names(kinds: Sequence[Any]) -> list[str]:
    tables = iter(range(1, len(kinds) + 1))
    return [kind if isinstance(kind, str) else f"learned {next(tables)}" for kind in kinds]


def _describe(noise: Noise) -> str:
    """Enough to make the same noise again."""
    kinds, weights = zip(*noise.kinds, strict=True)
    if noise.augmenter is not None:
        described = type(noise.augmenter).__name__
    elif len(set(weights)) == 1:
        described = ", ".join(_kind_names(kinds))
    else:
        mix = ", ".join(f"{k}={w:g}" for k, w in zip(_kind_names(kinds), weights, strict=True))
        described = next((name for name in PRESETS if PRESETS[name] == dict(noise.kinds)), mix)
    return described + (f"; protecting {', '.join(noise.protect)}" if noise.protect else "")
