"""Put noise into the text columns of a file's rows, for `rove noise`."""

import json
from itertools import chain
from typing import Any

from hf_rove.data import values
from hf_rove.data.columns import (
    TASKS,
    Named,
    check_task,
    find_column,
    infer_task,
    match_columns,
    plain,
    settle,
)
from hf_rove.data.formats.record import Row, logger
from hf_rove.data.tags import MISSING
from hf_rove.noise import Noise

SPANS = ("spans", "entities", "ents", "label", "labels")


class NoisyRows:
    """An `Edit` for `rewrite`. A row's noise depends on its number, and not on its batch.

    Tokens are neither split nor joined, so that every column with a value for each token, known
    to us or not, stays aligned. Character spans, as Prodigy and doccano write them, are moved.
    """

    def __init__(
        self, noise: Noise, task: str | None, named: Named, protect_entities: bool
    ) -> None:
        self.noise, self.task, self.named = noise, check_task(task), named
        self.protect_entities = protect_entities
        self.columns: dict[str, str] = {}
        self.n_rows = self.n_changed = 0
        self.met_entities = False

    def __call__(self, rows: list[Row]) -> list[Row]:
        self.columns = self.columns or self._find_columns(rows)
        changes: list[Row] = [{} for _ in rows]
        edited = [name for name in self.columns if name != "tags"]
        for side, name in enumerate(edited):
            indices = [(self.n_rows + i) * len(edited) + side for i in range(len(rows))]
            edit = self._tokens if name == "tokens" else self._texts
            for column, cells in edit(rows, self.columns[name], indices).items():
                for row, change, cell in zip(rows, changes, cells, strict=True):
                    if cell is not None and cell != row[column]:
                        change[column] = cell
        self.n_rows += len(rows)
        self.n_changed += sum(map(bool, changes))
        return changes

    def _find_columns(self, rows: list[Row]) -> dict[str, str]:
        present = list(dict.fromkeys(chain.from_iterable(rows)))
        named = settle(self.named, present)
        task = self.task or infer_task(present, named)
        only_tokens = "heads" in present or not find_column("text", present, named)
        if task == "text" and "tokens" in present and only_tokens:
            task = "ner"
        needed = [name for name in TASKS[task] if name in ("text", "text1", "text2", "tokens")]
        if "tokens" in needed and {"split", "join"} & {kind for kind, _ in self.noise.kinds}:
            logger.warning("A file's tokens are not split or joined; other kinds take that share")
        tags = ["tags"] if "tokens" in needed and self.protect_entities else []
        return match_columns(needed + tags, present, named)

    def _cells(self, rows: list[Row], column: str) -> list[Any]:
        for number, row in enumerate(rows, self.n_rows + 1):
            if column not in row:
                raise ValueError(f"row {number} has no {column!r}; fill it in or remove the row")
        return [row[column] for row in rows]

    def _texts(self, rows: list[Row], column: str, indices: list[int]) -> dict[str, list[Any]]:
        batch = {column: [c if isinstance(c, str) else None for c in self._cells(rows, column)]}
        spans = next((name for row in rows for name in row if _are_spans(name, row[name])), None)
        if spans:
            batch[spans] = [row.get(spans) for row in rows]
            self.met_entities = True
        protect = self.protect_entities and bool(spans)
        return self.noise.mapper(column, spans=spans, protect_entities=protect)(batch, indices)

    def _tokens(self, rows: list[Row], column: str, indices: list[int]) -> dict[str, list[Any]]:
        cells = self._cells(rows, column)
        clean = [values.as_list(cell or []) for cell in cells]
        noisy = self.noise.batch(clean, indices)
        if self.protect_entities:
            self.met_entities = True
            for old, new, tags in zip(
                clean, noisy, self._cells(rows, self.columns["tags"]), strict=True
            ):
                for at, tag in enumerate(values.as_tags(tags)[: len(old)]):
                    new[at] = new[at] if tag in ("O", MISSING) else old[at]
        each = zip(cells, clean, noisy, strict=True)
        return {column: [cell if new == old else _like(cell, new) for cell, old, new in each]}


def _are_spans(name: str, cell: Any) -> bool:
    first = cell[0] if isinstance(cell, list) and cell else None
    return plain(name) in SPANS and (
        isinstance(first, list) or (isinstance(first, dict) and "start" in first)
    )


def _like(cell: Any, tokens: list[str]) -> Any:
    """The tokens, written the way that `cell` had them."""
    if isinstance(cell, list):
        return tokens
    if not values.is_list(cell):
        return " ".join(tokens)
    return repr(tokens) if cell.lstrip("[ ")[:1] == "'" else json.dumps(tokens, ensure_ascii=False)
