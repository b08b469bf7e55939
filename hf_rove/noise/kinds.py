"""The names of the kinds and presets, and how a user's choice of them is read."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from numbers import Real
from pathlib import Path
from typing import Any

from . import confusions
from .edits import OPERATIONS, TABLE
from .learned import EditTable
from .rules import Rewrites, Rules, pack

Kind = str | EditTable
Mix = tuple[tuple[Kind, float], ...]

_TABLES: dict[str, Callable[[], Rewrites]] = {
    "keyboard": partial(confusions.keyboard, "qwerty", "russian"),
    **{f"keyboard_{name}": partial(confusions.keyboard, name) for name in confusions.LAYOUTS},
    "ocr": confusions.ocr,
    "lookalike": confusions.lookalikes,
    "human": lambda: EditTable.load(Path(__file__).with_name("human_en.json")).rewrites(),
}
KINDS = (*OPERATIONS, *_TABLES)
PRESETS: dict[str, dict[str, float]] = {
    "default": {"insert": 1, "delete": 1, "replace": 1, "swap": 1},
    "thesis_vectors": {"insert": 1, "delete": 1, "swap": 1},
    "thesis_classification": {"insert": 1, "delete": 1},
    "thesis_ner": {"replace": 1},
    "broad": {
        **dict.fromkeys(["insert", "delete", "replace", "swap"], 11.25),
        "human": 20,
        "ocr": 12,
        "keyboard": 10,
        "case": 4,
        "double": 3,
        "accents": 3,
        "split": 1.5,
        "join": 1.5,
    },
}


def read_mix(kinds: Any) -> Mix:
    """Sorted (kind, weight) pairs, which are themselves a valid choice of kinds."""
    if kinds is None:
        kinds = "default"
    if isinstance(kinds, str):
        names = [kinds] if kinds.endswith(".json") else [name.strip() for name in kinds.split(",")]
        kinds = PRESETS.get(kinds, names)
    if isinstance(kinds, Mapping):
        kinds = kinds.items()
    weights: dict[Kind, float] = {}
    for item in kinds if isinstance(kinds, Iterable) else [kinds]:
        kind, weight = item if isinstance(item, tuple | list) and len(item) == 2 else (item, 1)
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise ValueError(
                f"the kind {kind!r} has the weight {weight!r}; pass a number from 0 up"
            )
        kind = _read_kind(kind)
        if weight:
            weights[kind] = weights.get(kind, 0.0) + float(weight)
    if not weights:
        raise ValueError(f"got the kinds {kinds!r}; give at least one kind a weight above 0")
    return tuple(sorted(weights.items(), key=lambda item: str(item[0])))


def _read_kind(kind: Any) -> Kind:
    if isinstance(kind, Path) or (isinstance(kind, str) and kind.endswith(".json")):
        # Holding the counts, not the path, lets the cache of `datasets` notice a changed file.
        return EditTable.load(kind)
    if isinstance(kind, EditTable) or (isinstance(kind, str) and kind in KINDS):
        return kind
    raise ValueError(
        f"unknown kind of noise {kind!r:.80}; choose one preset ({', '.join(PRESETS)}), or any of "
        f"{', '.join(KINDS)} and .json edit tables. An nlpaug augmenter goes in `augmenter`"
    )


@lru_cache(maxsize=32)
def compile_mix(mix: Mix) -> Rules:
    entries = []
    for kind, weight in mix:
        if isinstance(kind, str):
            entries.append(_entry(kind, weight))
            continue
        rewritten = sum(count for _, _, count, _ in kind.edits)
        unit = weight / (rewritten + sum(count for _, count in kind.general))
        entries.append((TABLE, unit * rewritten, kind.rewrites()))
        entries += [_entry(name, unit * count) for name, count in kind.general]
    return pack(entries)


def _entry(name: str, weight: float) -> tuple[int, float, Rewrites]:
    if name in _TABLES:
        return TABLE, weight, _TABLES[name]()
    return OPERATIONS.index(name), weight, Rewrites({})
