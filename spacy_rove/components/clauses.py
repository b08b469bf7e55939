"""`rove_clauses`: each clause's slots, how plausible it is, and what could fill a slot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc

from hf_rove.clauses import SLOTS, Clause, ClauseModel, find_clauses
from spacy_rove.clauses import parse_of
from spacy_rove.components.pretrained import PretrainedComponent


class RoveClauses(PretrainedComponent):
    """`doc._.clauses` holds plain dicts, so that it survives `n_process` and a `DocBin`."""

    def __init__(
        self, nlp: Language, name: str, path: str | None, checkpoint: str | None, precision: str
    ) -> None:
        super().__init__(nlp, name, checkpoint, precision)
        self.path = path
        self._clauses: ClauseModel | None = None
        if not Doc.has_extension("clauses"):
            Doc.set_extension("clauses", default=None)

    @property
    def clauses(self) -> ClauseModel:
        if self._clauses is None:
            if self.path is None:
                raise ValueError(
                    "rove_clauses has no factors; run `rove clauses`, and pass its output "
                    'as config={"path": ...}'
                )
            self._clauses = ClauseModel.load(Path(self.path), self.rove)
        return self._clauses

    def annotate(self, docs: Sequence[Doc]) -> None:
        found = [
            (doc, slots, parse.clause(slots, self.language))
            for doc, parse in zip(docs, map(parse_of, docs), strict=True)
            for slots in find_clauses(parse)
        ]
        scores = self.clauses.plausibility(clause for *_, clause in found).tolist()
        for doc in docs:
            doc._.clauses = []
        for (doc, slots, clause), score in zip(found, scores, strict=True):
            words = {slot: getattr(clause, slot) for slot in SLOTS if slot in slots}
            tokens = {slot: slots[slot][-1] for slot in words}
            doc._.clauses.append({"slots": words, "tokens": tokens, "plausibility": score})

    def suggest(self, clause: Mapping[str, Any], slot: str, n: int = 5) -> list[tuple[str, float]]:
        """Fillers and their weights, for one of `doc._.clauses` or a dict of slots."""
        words = clause.get("slots", clause)
        if unknown := set(words) - set(SLOTS):
            raise ValueError(f"there is no slot {min(unknown)!r}; choose from {', '.join(SLOTS)}")
        return self.clauses.suggest(Clause(**words), slot, n)

    def to_bytes(self, *, exclude: Any = ()) -> bytes:
        return srsly.msgpack_dumps([super().to_bytes(), self.clauses.to_bytes()])

    def from_bytes(self, data: bytes, *, exclude: Any = ()) -> Self:
        rove, factors = srsly.msgpack_loads(data)
        self._clauses = ClauseModel.from_bytes(factors, super().from_bytes(rove).rove)
        return self
