"""Bring a model's label names into line with the data's, or say why they are not."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from hf_rove.evaluation.scores import Answer

OTHERS = "*"


def check_rules(rules: Mapping[Any, Any], data: Collection[str]) -> dict[str, str]:
    """A user's mapping as strings, once each rule is known to lead to a label of the data."""
    checked = {str(key): "" if to is None else str(to) for key, to in rules.items()}
    for key, to in checked.items():
        if to and to not in data and not f":{key}".endswith(f":{to}"):
            raise ValueError(
                f"cannot map {key!r} to {to!r}, which the data lacks; put the model's label first, "
                f"and then one of the data's ({_some(data)})"
            )
    return checked


class LabelMap:
    """The rules that apply to one model.

    A rule maps a model's label to the data's, or to "" to ignore it. "*" stands for every
    label that the data lacks, and a key "MODEL:LABEL" holds for that model alone.
    """

    def __init__(self, rules: Mapping[str, str], model: str, data: Collection[str]) -> None:
        prefix = f"{model}:"
        own = {key.removeprefix(prefix): to for key, to in rules.items() if key.startswith(prefix)}
        self.rules = {**rules, **own}
        self.model, self.data = model, set(data)

    def rename(self, label: str) -> str:
        if label in self.rules:
            return self.rules[label]
        return label if label in self.data else self.rules.get(OTHERS, label)

    def apply(self, answers: Sequence[Answer]) -> list[Answer]:
        if not self.rules:
            return list(answers)
        return [
            frozenset((place, to) for place, label in answer if (to := self.rename(label)))
            for answer in answers
        ]

    def check(
        self, known: Collection[str], predictions: Sequence[Answer], references: Sequence[Answer]
    ) -> list[str]:
        """Refuse labels that look like the data's under other names; return notes on the rest.

        `known` is the labels that the model declares, and `predictions` is not yet renamed.
        """
        predicted = {label for answer in predictions for _, label in answer}
        labels = {*known, *predicted}
        if not labels:
            raise ValueError(
                f"{self.model} declares no labels and predicts nothing; pass one trained for this"
            )
        renamed = {to for label in labels if (to := self.rename(label))}
        missing, extra = self.data - renamed, renamed - self.data
        unruled = {label for label in labels if label not in self.rules} & extra
        offer = _likely_names(unruled, missing, predictions, references)
        if offer or not renamed & self.data:
            rules = [f"{label}={to}" for label, to in offer.items()]
            if unruled - set(offer):
                rules.append(f"{OTHERS}=")
            options = " ".join(f"--map {shlex.quote(rule)}" for rule in rules)
            raise ValueError(
                f"the labels of {self.model} ({_some(labels)}) do not match the data's "
                f"({_some(self.data)}). "
                + (f"This mapping looks right: {options}" if offer else "Pass --map THEIRS=YOURS")
                + "\nIn Python, pass label_map={theirs: yours}. "
                "A=A keeps a label, A= ignores it, and *= ignores all that the data lacks."
            )
        notes = []
        if missing and known:
            notes.append(f"{self.model} has no label for {_some(missing)}.")
        if stray := extra & set(map(self.rename, predicted)):
            notes.append(
                f"{self.model} predicts labels that the data lacks ({_some(stray)}). "
                "They count as errors unless --map renames or ignores them."
            )
        return notes


def _likely_names(
    extra: set[str], missing: set[str], predictions: Sequence[Answer], references: Sequence[Answer]
) -> dict[str, str]:
    """Pair labels by their spelling, or else by the data's label that they mostly fall on."""
    if not missing:
        return {}
    falls_on: dict[str, Counter[str]] = defaultdict(Counter)
    said: Counter[str] = Counter()
    for ours, gold in zip(predictions, references, strict=True):
        for place, label in ours:
            said[label] += 1
            falls_on[label].update(sorted(name for there, name in gold if there == place))
    spellings = {_bare(label): label for label in sorted(missing)}
    offer = {}
    for label in sorted(extra):
        if _bare(label) in spellings:
            offer[label] = spellings[_bare(label)]
        elif falls_on[label]:
            name, count = falls_on[label].most_common(1)[0]
            if 2 * count > said[label]:
                offer[label] = name
    return offer if missing & set(offer.values()) else {}


def _bare(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold().removeprefix("label_"))) or label


def _some(labels: Collection[str], most: int = 20) -> str:
    rest = f" and {len(labels) - most} more" if len(labels) > most else ""
    return ", ".join(map(repr, sorted(labels)[:most])) + rest
