"""The measure that a noise level stands for."""

from collections.abc import Sequence

from rapidfuzz.distance import OSA

from .rows import Row, as_text


def count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def edit_rate(clean: str | Sequence[Row], noisy: str | Sequence[Row]) -> float:
    """Damerau edits (optimal string alignment) per clean letter, over two texts or two batches.

    A row is a string or a list of tokens. Without any letter the rate is 0.
    """
    before, after = (
        [rows] if isinstance(rows, str) else [as_text(row) for row in rows]
        for rows in (clean, noisy)
    )
    if len(before) != len(after):
        raise ValueError(
            f"got {len(before)} clean and {len(after)} noisy rows; pass one noisy row for each"
        )
    letters = sum(map(count_letters, before))
    return sum(map(OSA.distance, before, after)) / letters if letters else 0.0
