"""Noise as a function for `datasets.map`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .aligned import Aligned
from .rows import token_spans

if TYPE_CHECKING:
    from .core import Noise


@dataclass(frozen=True)
class Mapper:
    """See `Noise.mapper`. It holds only settings, so it hashes and pickles the same every time."""

    noise: "Noise"
    column: str
    labels: str | None
    label_names: tuple[str, ...] | None
    spans: str | None
    protect_entities: bool

    def __call__(self, batch: Mapping[str, Any], indices: Any = None) -> dict[str, list[Any]]:
        names = [name for name in (self.column, self.labels, self.spans) if name is not None]
        for name in names:
            if name not in batch:
                raise ValueError(f"there is no column {name!r}; choose from {list(batch)}")
        if isinstance(batch[self.column], str) or isinstance(indices, int):
            raise ValueError("the mapper got a single row; pass batched=True to `map`")
        columns = {name: list(batch[name]) for name in names}
        present = [i for i, row in enumerate(columns[self.column]) if row is not None]
        rows = [columns[self.column][i] for i in present]
        indices = None if indices is None else [indices[i] for i in present]
        if len(names) == 1:
            for i, row in zip(present, self.noise.batch(rows, indices), strict=True):
                columns[self.column][i] = row
            return columns

        protected = [self._entities(columns, i) for i in present] if self.protect_entities else None
        results = self.noise.aligned(rows, indices, protected=protected)
        for i, result in zip(present, results, strict=True):
            columns[self.column][i] = result.row
            if self.labels and columns[self.labels][i] is not None:
                columns[self.labels][i] = self._move_labels(result, columns[self.labels][i])
            if self.spans and columns[self.spans][i] is not None:
                columns[self.spans][i] = _move_spans(result, columns[self.spans][i])
        return columns

    def _tags(self, labels: Sequence[Any]) -> list[str]:
        if all(isinstance(label, str) for label in labels):
            return list(labels)
        if self.label_names is None or not set(labels) <= set(range(len(self.label_names))):
            raise ValueError(
                f"the column {self.labels!r} holds {labels!r:.60}, which may stand for B- and I- "
                f"tags; pass label_names=dataset.features[{self.labels!r}].feature.names"
            )
        return [self.label_names[label] for label in labels]

    def _move_labels(self, result: Aligned, labels: Sequence[Any]) -> list[Any]:
        tags = self._tags(labels)
        moved = result.labels(tags)
        if self.label_names is None or tags == list(labels):
            return moved
        if missing := set(moved) - set(self.label_names):
            raise ValueError(f"a split or join needs the tags {missing}; add them to label_names")
        return [self.label_names.index(tag) for tag in moved]

    def _entities(self, columns: dict[str, list[Any]], i: int) -> list[tuple[int, int]]:
        found = _offsets(columns[self.spans][i] or []) if self.spans else []
        if self.labels and columns[self.labels][i] is not None:
            spans, tags = token_spans(columns[self.column][i]), self._tags(columns[self.labels][i])
            found += [(a, b) for (a, b), tag in zip(spans, tags, strict=False) if tag != "O"]
        return found


def _offsets(spans: Any) -> list[tuple[int, int]]:
    try:
        if isinstance(spans, Mapping):
            return list(zip(spans["start"], spans["end"], strict=True))
        return [(s["start"], s["end"]) if isinstance(s, Mapping) else (s[0], s[1]) for s in spans]
    except (LookupError, TypeError):
        raise ValueError(
            f"got the spans {spans!r:.80}; give each as [start, end] or with the keys start and end"
        ) from None


def _move_spans(result: Aligned, spans: Any) -> Any:
    moved = result.spans(_offsets(spans))
    if isinstance(spans, Mapping):
        return {**spans, "start": [start for start, _ in moved], "end": [end for _, end in moved]}
    return [
        {**span, "start": a, "end": b} if isinstance(span, Mapping) else [a, b, *span[2:]]
        for span, (a, b) in zip(spans, moved, strict=True)
    ]
