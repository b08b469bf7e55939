"""Entities and tags on the data's own tokens. A model gives each row one tag a token."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from hf_rove.data.tags import MISSING, TAG, spans_to_tags, tags_to_spans
from hf_rove.evaluation.scores import Answer
from hf_rove.evaluation.tasks.base import Sample, Task
from hf_rove.noise import Noise
from hf_rove.noise.rows import token_spans


class _TokenTask(Task):
    """Tokens that nobody annotated count neither for nor against a model."""

    def __init__(self, tokens: list[list[str]], tags: list[list[str]], missing: str) -> None:
        self._blank = [[tag == missing for tag in row] for row in tags]
        self._tags = [["O" if tag == missing else tag for tag in row] for row in tags]
        self._protected: list[list[tuple[int, int]]] | None = None
        self.clean = self._sample(tokens, self._tags, self._blank)
        if not self.labels:
            raise ValueError(f"the data marks no {self.output}; check that it is the right file")

    @abstractmethod
    def _answer(self, tags: Sequence[str], unknown: Collection[int]) -> Answer: ...

    def corrupt(self, noise: Noise) -> Sample:
        rows = noise.aligned(self.clean.inputs, range(len(self._tags)), protected=self._protected)
        tags = [row.labels(own) for row, own in zip(rows, self._tags, strict=True)]
        blank = [
            row.labels(own) if any(own) else [] for row, own in zip(rows, self._blank, strict=True)
        ]
        return self._sample([row.row for row in rows], tags, blank)

    def feed(self, sample: Sample) -> list[list[str]]:
        return [list(tokens) for tokens in sample.inputs]  # A model may change what it is given.

    def parse(self, outputs: Sequence[Any], sample: Sample) -> list[Answer]:
        for tags, tokens in zip(outputs, sample.inputs, strict=True):
            if isinstance(tags, str) or not hasattr(tags, "__len__") or len(tags) != len(tokens):
                raise ValueError(
                    f"got {tags!r:.60} for {len(tokens)} tokens; return a list of as many tags"
                )
        return list(map(self._answer, outputs, sample.unknown))

    def text(self, row: list[str]) -> str:
        return " ".join(row)

    def _sample(self, tokens: list[Any], tags: list[Any], blank: Iterable[list[bool]]) -> Sample:
        unknown = [{index for index, flag in enumerate(row) if flag} for row in blank]
        return Sample(tokens, list(map(self._answer, tags, unknown)), unknown)


class Entities(_TokenTask):
    """An entity is right if its bounds and its type are. Tags may follow any scheme."""

    name = reads = "ner"
    module = "EntityMetric"
    output = "entities"
    metrics = {"f1": "micro_f1"} | {name: name for name in ("macro_f1", "precision", "recall")}

    def __init__(self, columns: Mapping[str, list[Any]], protect_entities: bool = False) -> None:
        super().__init__(columns["tokens"], columns["tags"], MISSING)
        if protect_entities:
            self.notes = ["Entities are protected: only the words around them have noise."]
            self._protected = [
                [(offsets[start, 0], offsets[end - 1, 1]) for start, end, _ in tags_to_spans(tags)]
                for offsets, tags in zip(
                    map(token_spans, columns["tokens"]), self._tags, strict=True
                )
            ]

    def model_labels(self, labels: Collection[str]) -> set[str]:
        if odd := [label for label in labels if not TAG.fullmatch(label)]:
            raise ValueError(
                f"its labels ({', '.join(map(repr, odd[:5]))}) are not entity tags; "
                "name them O, B-PER, I-PER and so on in the id2label of its config"
            )
        return {label for tag in labels for _, _, label in tags_to_spans([tag])}

    def plain(self, answer: Any, row: list[str]) -> list[str]:
        return spans_to_tags([(start, end, label) for (start, end), label in answer], len(row))

    def show(self, answer: Any, row: list[str]) -> str:
        found = (f"{self.text(row[start:end])} ({label})" for (start, end), label in sorted(answer))
        return ", ".join(found) or "nothing"

    def _answer(self, tags: Sequence[str], unknown: Collection[int]) -> Answer:
        return frozenset(
            ((start, end), label)
            for start, end, label in tags_to_spans(tags)
            if not (unknown and any(index in unknown for index in range(start, end)))
        )


class Tagging(_TokenTask):
    """The accuracy of a treebank's `tagset`: "upos" (universal) or "xpos" (the language's own)."""

    name = "tagging"
    reads = "treebank"
    module = "TaggingMetric"
    metrics = {"accuracy": "recall"}

    def __init__(self, columns: Mapping[str, list[Any]], tagset: str = "upos") -> None:
        if tagset not in ("upos", "xpos"):
            raise ValueError(f"unknown tagset {tagset!r}; choose upos or xpos")
        if "tokens" not in columns or tagset not in columns:
            raise ValueError(f"the data has columns {list(columns)}; give it tokens and {tagset}")
        self.output = tagset
        super().__init__(columns["tokens"], columns[tagset], "_")

    def plain(self, answer: Answer, row: list[str]) -> list[str]:
        tags = dict(answer)
        return [tags.get(index, "") for index in range(len(row))]

    def show(self, answer: Any, row: list[str]) -> str:
        return ", ".join(f"{row[index]} ({tag})" for index, tag in sorted(answer)) or "nothing"

    def _answer(self, tags: Sequence[str], unknown: Collection[int]) -> Answer:
        return frozenset((i, str(tag)) for i, tag in enumerate(tags) if tag and i not in unknown)
