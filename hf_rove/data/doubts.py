"""Warn about rows that can be read but are probably not what their author meant."""

import unicodedata
from collections.abc import Iterable, Iterator

from hf_rove.data.formats.record import Row, logger

TEXTS = ("text", "text1", "text2")
MAX_LABELS = 100_000  # Keeps memory bounded when the label column is the wrong one.


def watch(rows: Iterable[Row], source: object) -> Iterator[Row]:
    """Pass the rows through unchanged, and warn when they end."""
    spellings: dict[str, set[str]] = {}
    seen: set[str] = set()
    counts = {"have an empty text": 0, "hold a broken character, read as U+FFFD": 0}
    empty, broken = counts
    for row in rows:
        texts = [row[name] for name in TEXTS if name in row]
        counts[empty] += not all(map(str.strip, texts))
        counts[broken] += any("\ufffd" in text for text in (*texts, *row.get("tokens", ())))
        for label in row.get("labels", [row.get("label")]):
            if isinstance(label, str) and label not in seen and len(seen) < MAX_LABELS:
                seen.add(label)
                key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
                spellings.setdefault(key, set()).add(label)
        yield row
    for trouble, count in counts.items():
        if count:
            logger.warning(f"{source}: {count:,} row(s) {trouble}")
    if alike := [sorted(labels) for labels in spellings.values() if len(labels) > 1]:
        logger.warning(f"{source}: these labels look alike but count as different: {alike[:10]}")
