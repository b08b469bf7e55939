"""`Noise`: the settings, and every way to apply them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from hf_rove.limits import check_length

from .aligned import Aligned
from .draft import kernel, mix, uniform
from .engine import apply_rules
from .external import apply_augmenter, borrowed_generators
from .kinds import compile_mix, read_mix
from .mapper import Mapper
from .rows import Row, Span, as_text, compile_pattern, flag_characters

Indices = Sequence[int] | np.ndarray
Levels = Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Noise:
    """Typos as a pure function of these settings, the text and, if given, the row's index.

    Args:
        level: Expected Damerau edits per letter, in all. 0.1 changes a third of English words.
        seed: Any integer.
        kinds: A preset's name, a list of kinds, or {kind: weight}. A kind is a name in `KINDS`, an
            `EditTable` or the path of one. It is stored as sorted (kind, weight) pairs.
        epoch: Change it to get fresh noise from the same seed.
        protect: Text to leave alone: "urls", "emails", "mentions", "hashtags" or regular
            expressions.
        augmenter: An nlpaug augmenter, to make the edits in place of `kinds`.
    """

    level: float = 0.1
    seed: int = 0
    kinds: Any = None
    epoch: int = 0
    protect: str | Sequence[str] = ()
    augmenter: Any = None

    def __post_init__(self) -> None:
        check_fraction("noise level", self.level)
        for name in ("seed", "epoch"):
            if not isinstance(getattr(self, name), Integral):
                raise ValueError(f"the {name} is {getattr(self, name)!r}; pass an integer")
        if self.augmenter is not None and not hasattr(self.augmenter, "augment"):
            raise ValueError(f"{self.augmenter!r} has no `augment`; pass an nlpaug augmenter")
        patterns = (self.protect,) if isinstance(self.protect, str) else tuple(self.protect or ())
        for pattern in patterns:
            compile_pattern(pattern)
        object.__setattr__(self, "protect", patterns)
        object.__setattr__(self, "kinds", read_mix(self.kinds))

    def __call__(self, text: str) -> str:
        if not isinstance(text, str):
            raise ValueError(f"got {text!r:.80}; pass a string, or use `batch` for many rows")
        return self.batch([text])[0]

    def batch(
        self, rows: Iterable[Row], indices: Indices | None = None, levels: Levels | None = None
    ) -> list[Any]:
        """A noisy copy of each row: a string for a string, as many tokens for a list of tokens.

        `indices` give equal rows different noise, and `levels` override the level row by row.
        Token lists are neither split nor joined here: the other kinds take that share.
        """
        rows = _as_list(rows)
        texts, sources = self._apply(rows, indices, levels, None, None, keep_tokens=True)
        noisy: list[Any] = texts
        if not all(isinstance(row, str) for row in rows):
            for i, (row, source) in enumerate(zip(rows, sources, strict=True)):
                if not isinstance(row, str):
                    plain = source is not None and texts[i].count(" ") == len(row) - 1
                    noisy[i] = texts[i].split(" ") if plain else Aligned(row, texts[i], source).row
        return noisy

    def aligned(
        self,
        rows: Iterable[Row],
        indices: Indices | None = None,
        levels: Levels | None = None,
        *,
        protected: Sequence[Iterable[Span]] | None = None,
        breaks: Sequence[Indices] | None = None,
    ) -> list[Aligned]:
        """As `batch`, with offset maps. Token lists may be split and joined: see `Aligned.labels`.

        `protected` gives each row's character spans to leave alone, such as its entities. `breaks`
        gives the offsets where its tokens start, so that the "do" of "don't" counts as a word.
        """
        rows = _as_list(rows)
        texts, sources = self._apply(rows, indices, levels, protected, breaks, keep_tokens=False)
        return list(map(Aligned, rows, texts, sources))

    def drawn_levels(self, rows: int | Indices, share: float = 0.5) -> np.ndarray:
        """The training recipe: `share` of the rows get a level from 0 to `level`, the others 0.

        A row's level depends only on the seed, the epoch and its index. `rows` is those indices,
        or a count that stands for 0, 1, 2, ...
        """
        check_fraction("share", share)
        keys = self._keys(np.arange(int(rows)) if isinstance(rows, int | np.integer) else rows)
        levels = np.empty(len(keys))
        _draw_levels(keys, float(self.level), float(share), levels)
        return levels

    def mapper(
        self,
        column: str,
        *,
        labels: str | None = None,
        label_names: Sequence[str] | None = None,
        spans: str | None = None,
        protect_entities: bool = False,
    ) -> Mapper:
        """A function for `dataset.map(..., batched=True)` on a column of strings or token lists.

        `labels` names a column of token labels and `spans` one of character spans; both follow
        the text, and `protect_entities` leaves what they mark alone. Integer labels need their
        `label_names`. Without `labels` or `spans`, token lists keep their length.
        """
        if protect_entities and not (labels or spans):
            raise ValueError(
                "protect_entities needs to know them; name a `labels` or `spans` column"
            )
        names = None if label_names is None else tuple(label_names)
        return Mapper(self, column, labels, names, spans, protect_entities)

    def _keys(self, indices: Indices) -> np.ndarray:
        array = np.asarray(indices)
        if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
            raise ValueError(f"got the indices {indices!r:.80}; pass one integer for each row")
        keys = array.astype(np.uint64)
        _hash_keys(keys, np.uint64(int(self.seed) % 2**64), np.uint64(int(self.epoch) % 2**64))
        return keys

    def _apply(
        self,
        rows: list[Row],
        indices: Indices | None,
        levels: Levels | None,
        protected: Sequence[Iterable[Span]] | None,
        breaks: Sequence[Indices] | None,
        keep_tokens: bool,
    ) -> tuple[list[str], Iterable[np.ndarray | None]]:
        given = {"indices": indices, "levels": levels, "protected": protected, "breaks": breaks}
        for name, values in given.items():
            if values is not None and len(values) != len(rows):
                raise ValueError(
                    f"got {len(values)} {name} for {len(rows)} rows; pass one for each"
                )
        rates = np.full(len(rows), self.level, float) if levels is None else np.array(levels, float)
        if levels is not None and len(rates):
            check_fraction("noise level", float(rates.min()))
            check_fraction("noise level", float(rates.max()))
        keys = self._keys(np.zeros(len(rows), int) if indices is None else indices)
        texts = [as_text(row) for row in rows]
        check_length(max(texts, key=len, default=""))
        bounds = np.cumsum([0, *map(len, texts)])
        flags = flag_characters(texts, bounds, self.protect, protected, breaks)
        keep_spaces = np.array([keep_tokens and not isinstance(row, str) for row in rows], bool)
        if self.augmenter is not None:
            each = zip(texts, np.split(flags, bounds[1:-1]), keys, rates, keep_spaces, strict=False)
            with borrowed_generators():
                results = [apply_augmenter(self.augmenter, *arguments) for arguments in each]
            return [text for text, _ in results], [source for _, source in results]
        rules = compile_mix(self.kinds)
        noisy, source, cuts = apply_rules(rules, texts, bounds, flags, keys, rates, keep_spaces)
        return noisy, (source[a:b] for a, b in zip(cuts, cuts[1:], strict=False))


def check_fraction(name: str, value: Any) -> None:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise ValueError(f"{name} {value!r} is not a number; pass one from 0 to 1, such as 0.1")
    number = float(value)
    if not 0 <= number <= 1:
        hint = (
            f"for {number:g}%, pass {number / 100:g}" if 1 < number <= 100 else "for 10%, pass 0.1"
        )
        raise ValueError(f"{name} {number:g} is outside 0 to 1; {hint}")


def _as_list(rows: Iterable[Row]) -> list[Row]:
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        raise ValueError(f"got {rows!r:.80}; pass a list of rows, or call noise(text) for one text")
    return list(rows)


@kernel
def _hash_keys(indices: np.ndarray, seed: np.uint64, epoch: np.uint64) -> None:
    for i in range(len(indices)):
        indices[i] = mix(mix(mix(np.uint64(0), seed), epoch), indices[i])


@kernel
def _draw_levels(keys: np.ndarray, level: float, share: float, levels: np.ndarray) -> None:
    for i in range(len(keys)):
        state = keys[i : i + 1]
        levels[i] = level * uniform(state) if uniform(state) < share else 0.0
