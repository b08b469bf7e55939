"""Entity tags and the spans that they mark.

Every scheme is read without being named, since a prefix means the same in all of them: B, S and U
open an entity, E, L, S and U close one, and I continues one of its type or else opens one. That
covers IO, IOB1, IOB2, IOE, IOBES and BILOU, and is how the CoNLL scorer reads them.
"""

import re
from collections.abc import Iterable, Sequence

Span = tuple[int, int, str]  # first token, one past the last token, label

MISSING = "-"  # Nobody annotated this token. spaCy writes the same.
TAG = re.compile(r"O|([BIESLU])-(\S(?:.*\S)?)", re.IGNORECASE)
# The prefix of an entity's only, first, inner and last token.
SCHEMES = {"IOB1": "IIII", "IOB2": "BBII", "BILOU": "UBIL", "IOBES": "SBIE"}


def tags_to_spans(tags: Sequence[str]) -> list[Span]:
    """The entities that `tags` mark, in order. A MISSING token is in no entity."""
    spans: list[Span] = []
    open_label = None
    for index, tag in enumerate(tags):
        if tag in ("O", "o", MISSING):
            open_label = None
            continue
        match = TAG.fullmatch(tag) if isinstance(tag, str) else None
        if not match:
            raise ValueError(
                f"{tag!r} is not an entity tag; write O, or a prefix and a type as in B-PER"
            )
        prefix, label = match[1].upper(), match[2]
        start = spans.pop()[0] if prefix in "IEL" and label == open_label else index
        spans.append((start, index + 1, label))
        open_label = label if prefix in "BI" else None
    return spans


def spans_to_tags(spans: Iterable[Span], length: int, scheme: str = "IOB2") -> list[str]:
    """One tag for each of `length` tokens."""
    if scheme not in SCHEMES:
        raise ValueError(f"unknown tag scheme {scheme!r}; choose from {', '.join(SCHEMES)}")
    only, first, inner, last = tuple(SCHEMES[scheme])
    tags = ["O"] * length
    previous_end, previous_label = 0, None
    for start, end, label in sorted(spans):
        if not previous_end <= start < end <= length:
            raise ValueError(
                f"span {(start, end, label)} is empty, overlaps another or lies outside the "
                f"{length} tokens; tags can only hold separate spans"
            )
        prefixes = [only] if end - start == 1 else [first, *[inner] * (end - start - 2), last]
        if scheme == "IOB1" and (start, label) == (previous_end, previous_label):
            prefixes[0] = "B"
        tags[start:end] = [f"{prefix}-{label}" for prefix in prefixes]
        previous_end, previous_label = end, label
    return tags


def convert_tags(tags: Sequence[str], scheme: str = "IOB2") -> list[str]:
    """The same entities in another scheme. MISSING tags stay missing."""
    converted = spans_to_tags(tags_to_spans(tags), len(tags), scheme)
    return [old if old == MISSING else new for old, new in zip(tags, converted, strict=True)]
