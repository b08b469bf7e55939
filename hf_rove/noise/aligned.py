"""A noisy row with its offset map, and how annotations follow it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .characters import to_codes
from .draft import SPACE
from .rows import Row, Span, as_text, check_spans, token_spans


@dataclass(eq=False, slots=True)
class Aligned:
    """The `clean` row, its noisy `text`, and the map between them.

    The offsets of a token list count in its tokens joined by single spaces.
    """

    clean: Row
    text: str
    _source: np.ndarray | None

    @property
    def source(self) -> np.ndarray:
        """(len(text),) int32: the clean character that each noisy one came from.

        It never decreases: an added character points at its neighbour, and swapped letters keep
        their places.
        """
        if self._source is None:
            raise ValueError(
                "this nlpaug augmenter moves or rewrites whole words, so tokens, spans and labels "
                "cannot follow it; use a character augmenter, or strings labelled as a whole"
            )
        return self._source

    @property
    def has_map(self) -> bool:
        """False after an nlpaug augmenter that rewrites whole words."""
        return self._source is not None

    @property
    def spaces_moved(self) -> bool:
        """Whether any word was split or joined."""
        clean = np.flatnonzero(to_codes(as_text(self.clean)) == SPACE)
        return not np.array_equal(clean, self.source[to_codes(self.text) == SPACE])

    @property
    def row(self) -> str | list[str]:
        """The noisy row in the clean row's form: a string or a list of tokens."""
        if isinstance(self.clean, str):
            return self.text
        return [self.text[start:end] for start, end in self.token_spans().tolist()]

    def offsets(self, offsets: Sequence[int] | np.ndarray) -> np.ndarray:
        """Where boundaries between clean characters lie in the noisy text; any shape."""
        return np.searchsorted(self.source, offsets)

    def spans(self, spans: Iterable[Span] | np.ndarray) -> list[Span]:
        """Move (start, end) character spans from the clean text to the noisy one."""
        moved = self.offsets(check_spans(spans, len(as_text(self.clean))))
        return [(start, end) for start, end in moved.tolist()]

    def token_spans(self) -> np.ndarray:
        """(noisy tokens, 2) their starts and ends in `text`, after splits and joins."""
        if isinstance(self.clean, str):
            raise ValueError("this row is a string and has no tokens; pass a list, or use `spans`")
        if not len(self.clean):
            return np.empty((0, 2), np.int64)
        own_space = to_codes(as_text(self.clean)) == SPACE
        own_space[token_spans(self.clean)[:-1, 1]] = False
        gaps = np.flatnonzero((to_codes(self.text) == SPACE) & ~own_space[self.source])
        return np.stack([np.append(0, gaps + 1), np.append(gaps, len(self.text))], axis=1)

    def labels(self, labels: Sequence[Any]) -> list[Any]:
        """One label for each token of `row`, from one for each clean token.

        IOB, BILOU and BIOES tags stay well formed, and a joined token belongs to the first entity
        in it. With any other labels, a token takes that of the first clean token in it.
        """
        noisy = self.token_spans()
        if len(labels) != len(self.clean):
            raise ValueError(
                f"got {len(labels)} labels for {len(self.clean)} tokens; pass one for each token"
            )
        clean = self.offsets(token_spans(self.clean))
        if np.array_equal(clean, noisy):
            return list(labels)
        first = np.searchsorted(clean[:, 0], noisy[:, 0], "right") - 1
        last = np.searchsorted(clean[:, 1], noisy[:, 1])
        if all(map(_is_tag, labels)):
            return _move_tags(labels, zip(first.tolist(), last.tolist(), strict=True))
        return [labels[i] for i in first.tolist()]


def _is_tag(label: Any) -> bool:
    return isinstance(label, str) and (label == "O" or (label[1:2] == "-" and label[0] in "BILUES"))


def _move_tags(tags: Sequence[str], sources: Iterable[Span]) -> list[str]:
    """Tag the noisy tokens, each made from the clean tokens `first` to `last` inclusive."""
    openers: list[int | None] = []  # for each clean token, the token where its entity opens
    for i, tag in enumerate(tags):
        goes_on = i and tag[0] in "ILE" and tags[i - 1][0] in "BI" and tags[i - 1][1:] == tag[1:]
        openers.append(None if tag == "O" else openers[-1] if goes_on else i)
    entities = [
        next((opener for opener in openers[first : last + 1] if opener is not None), None)
        for first, last in sources
    ]
    prefixes = {tag[0] for tag in tags}
    closing, single = "LU" if prefixes & {"L", "U"} else "ES" if prefixes & {"E", "S"} else "IB"
    moved: list[str] = []
    for before, entity, after in zip([None, *entities], entities, [*entities[1:], None]):  # noqa: B905
        if entity is None:
            moved.append("O")
            continue
        prefix, name = tags[entity][0], tags[entity][1:]
        if entity == before:
            prefix = "I" if entity == after else closing
        elif prefix != "I" or (moved and moved[-1][1:] == name):  # IOB1 opens with I where it can
            prefix = "B" if entity == after else single
        moved.append(prefix + name)
    return moved
