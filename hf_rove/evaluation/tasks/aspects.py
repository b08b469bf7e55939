"""Aspects, scored as in ABAE's paper: by weighted F1 on the sentences that have exactly one."""

from collections.abc import Collection, Mapping
from typing import Any

from hf_rove.evaluation.tasks.classification import Classification


class Aspects(Classification):
    """`aspects` names the data's labels that count, by default all."""

    name, output = "aspects", "aspects"
    metrics = {"weighted_f1": "weighted_f1"} | Classification.metrics

    def __init__(self, columns: Mapping[str, list[Any]], aspects: Collection[str] = ()) -> None:
        gold = columns.get("labels") or [[label] for label in columns["label"]]
        present = {label for labels in gold for label in labels}
        if absent := set(aspects) - present:
            raise ValueError(
                f"the data has no aspect {min(absent)!r}; choose from {sorted(present)}"
            )
        counted = [set(labels) & set(aspects or present) for labels in gold]
        rows = [(t, *own) for t, own in zip(columns["text"], counted, strict=True) if len(own) == 1]
        if not rows:
            raise ValueError("no row has exactly one aspect; score it as --task classification")
        super().__init__({"text": [text for text, _ in rows], "label": [own for _, own in rows]})
        if left_out := len(gold) - len(rows):
            self.notes = [f"{left_out:,} rows are left out, as they have no aspect or several."]
