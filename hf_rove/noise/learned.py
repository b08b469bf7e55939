"""Noise learned from pairs of wrong and right text, as counts of character edits."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rapidfuzz.distance import OSA, Levenshtein

from .draft import MAX_WIDTH
from .rules import Rewrites

VERSION = 1
_MAX_SPAN = 3
# Edits that name no particular letter; the built-in kinds of these names make them.
_GENERAL = ("case", "join", "split")


@dataclass(frozen=True)
class EditTable:
    """How often some letters were written as others. Pass it to `Noise` as a kind.

    `edits` holds (right letters, wrong letters, times seen, times the right letters occurred),
    in lower case. `general` holds the counts of case changes, joins and splits.
    """

    edits: tuple[tuple[str, str, int, int], ...] = field(repr=False)
    general: tuple[tuple[str, int], ...] = ()
    credit: str = ""

    def __post_init__(self) -> None:
        for right, wrong, count, chances in self.edits:
            fits = right.isalpha() and max(len(right), len(wrong)) <= MAX_WIDTH
            if not fits or any(map(str.isspace, wrong)) or min(count, chances) <= 0:
                raise ValueError(
                    f"got the edit {(right, wrong, count, chances)}; it must turn 1 to {MAX_WIDTH} "
                    f"letters into at most {MAX_WIDTH} non-space characters, with positive counts"
                )
        if any(name not in _GENERAL or count <= 0 for name, count in self.general):
            raise ValueError(f"got the counts {self.general}; pass positive ones for {_GENERAL}")
        if not self.edits and not self.general:
            raise ValueError("found no small edits; pass (wrong, right) pairs that differ by typos")

    @classmethod
    def fit(
        cls, pairs: Iterable[tuple[str, str]], *, min_count: int = 1, credit: str = ""
    ) -> "EditTable":
        """Count the edits in (wrong, right) pairs of words or sentences.

        Rewrites of more than three letters in a row are rewording, not typos, and are left out.
        So are edits seen fewer than `min_count` times.
        """
        edits: Counter[tuple[str, str]] = Counter()
        general: Counter[str] = Counter()
        chances: Counter[str] = Counter()
        for pair in pairs:
            if not isinstance(pair, tuple | list) or [type(side) for side in pair] != [str, str]:
                raise ValueError(f"got {pair!r:.80}; pass (wrong, right) pairs of strings")
            wrong, right = (side.replace("İ", "i").lower() for side in pair)
            general["case"] += OSA.distance(*pair) - OSA.distance(wrong, right)
            for n in range(1, _MAX_SPAN + 1):
                chances.update(right[i : i + n] for i in range(len(right) - n + 1))
            for old, new in _differences(right, wrong):
                if old + new == " ":
                    general["join" if old else "split"] += 1
                elif old.isalpha() and new.isprintable() and " " not in new:
                    edits[old, new] += 1
        return cls(
            tuple(
                (old, new, count, chances[old])
                for (old, new), count in sorted(edits.items())
                if count >= min_count and max(len(old), len(new)) <= _MAX_SPAN
            ),
            tuple(sorted(item for item in general.items() if item[1] >= max(min_count, 1))),
            credit,
        )

    def rewrites(self) -> Rewrites:
        # The added chances keep an edit seen once, in letters seen once, from being a certainty.
        return Rewrites({(old, new): n / (chances + 5) for old, new, n, chances in self.edits})

    def save(self, path: str | Path) -> None:
        stored = {"version": VERSION, "credit": self.credit, "general": dict(self.general)}
        text = json.dumps({**stored, "edits": self.edits}, separators=(",", ":"))
        Path(path).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> "EditTable":
        try:
            stored = json.loads(Path(path).read_text(encoding="utf-8"))
            if stored["version"] != VERSION:
                raise ValueError(f"it has version {stored['version']}, not {VERSION}")
            edits = tuple(map(tuple, stored["edits"]))
            return cls(edits, tuple(stored["general"].items()), stored["credit"])
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise ValueError(
                f"cannot read an edit table from {path} ({error}); "
                "write one with EditTable.fit(pairs).save(path)"
            ) from None


def _differences(right: str, wrong: str) -> Iterator[tuple[str, str]]:
    """Each stretch that differs, with the neighbouring letter where the edit depends on one."""
    stretches: list[tuple[int, int, int, int]] = []
    for tag, a, b, c, d in Levenshtein.opcodes(right, wrong).as_list():
        if tag == "equal":
            continue
        if stretches:
            start, end, wrong_start, _ = stretches[-1]
            # Levenshtein writes a swap as two edits with a letter between them.
            swap = b - start == 2 and right[start:b] == wrong[wrong_start:d][::-1]
            if end == a or swap:
                stretches.pop()
                a, c = start, wrong_start
        stretches.append((a, b, c, d))
    for a, b, c, d in stretches:
        old, new, before, after = right[a:b], wrong[c:d], right[a - 1 : a], right[b : b + 1]
        if not old and new != " ":
            attach_after = new == after or not before.isalpha()
            yield (after, new + after) if attach_after else (before, before + new)
        elif not new and old in (before, after):
            yield old * 2, old
        else:
            yield old, new
