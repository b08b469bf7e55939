"""A supervised data set as lists of words, and batches of them with fresh noise."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from hf_rove.heads.sequence import MULTI, SINGLE
from hf_rove.heads.task import RoveForTask
from hf_rove.heads.tokens import UNKNOWN
from hf_rove.noise import Noise
from hf_rove.noise.casing import recase
from hf_rove.texts import Texts
from hf_rove.tokenization import read_ids
from hf_rove.words.alphabet import starts_of
from hf_rove.words.splitting import split_words


@dataclass(frozen=True)
class Example:
    sides: tuple[list[str], ...]  # the words of one text, or of a pair
    label: Any = None  # a class, a number, a list of either, or one label for each word


class Batch(NamedTuple):
    texts: Texts
    row_starts: np.ndarray
    labels: Any

    @classmethod
    def of(cls, examples: Sequence[Example], labels_words: bool) -> "Batch":
        labels: Any = [example.label for example in examples]
        if any(label is None for label in labels):
            labels = None
        elif labels_words:
            labels = np.fromiter(chain.from_iterable(labels), np.int64)
        sides = [example.sides for example in examples]
        return cls(Texts.of(chain.from_iterable(sides)), starts_of(list(map(len, sides))), labels)


def read_examples(
    rows: Iterable[Any], model: RoveForTask, labelled: bool | None = True
) -> list[Example]:
    """Rows hold `text`, `text1` and `text2`, `tokens` or `input_ids`, and a label or labels.

    Text and tokens are split as the tokenizer would split them. An `Example` is taken as it is.
    With `labelled` None, labels are read where there are any.
    """
    examples = []
    for row in rows:
        if not isinstance(row, Example):
            row = _example({"text": row} if isinstance(row, str) else row, model, labelled)
        examples.append(row)
    return examples


def _example(row: Mapping[str, Any], model: RoveForTask, labelled: bool | None) -> Example:
    label: Any = next(
        (row[name] for name in ("labels", "label", "tags", "ner_tags") if name in row), None
    )
    if labelled and label is None:
        raise ValueError(f"a row has no label among {list(row)}; name it label, labels or tags")
    label = None if label is None or labelled is False else _numbered(label, model)
    by_word = label is not None and model.labels_words
    if "input_ids" in row:
        mask = np.asarray(row["attention_mask"])[None] if "attention_mask" in row else None
        layout = read_ids(np.asarray(row["input_ids"])[None], mask)
        words, starts = layout.texts
        if by_word:
            return Example((words,), np.asarray(label)[layout.is_first[0]].tolist())
        return Example(tuple(words[a:b] for a, b in zip(starts, starts[1:], strict=False)), label)
    if "tokens" in row:
        pieces = [split_words(token) for token in row["tokens"]]
        if by_word:
            if len(label) != len(pieces):
                raise ValueError(f"a row has {len(pieces)} tokens and {len(label)} labels; fix it")
            spread = zip(label, map(len, pieces), strict=True)
            label = [part for own, n in spread for part in model.crf.scheme.spread(own, n)]
        return Example((list(chain.from_iterable(pieces)),), label)
    names = ("text",) if "text" in row else ("text1", "text2")
    if by_word or any(name not in row for name in names):
        needed = "tokens or input_ids" if by_word else "text, text1 and text2, or input_ids"
        raise ValueError(f"a row has the columns {list(row)}; it needs {needed}")
    return Example(tuple(split_words(row[name]) for name in names), label)


def _numbered(label: Any, model: RoveForTask) -> Any:
    """Names become numbers, and a row's list of names becomes a row of zeros and ones."""
    config = model.config
    label = label.tolist() if hasattr(label, "tolist") else label
    names = [label] if isinstance(label, str) else label
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return label
    known = {name: number for number, name in config.id2label.items()}
    if model.labels_words:
        known["-"] = UNKNOWN
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"the model has no label {unknown[0]!r}; pass them all as id2label")
    if model.labels_words:
        return [known[name] for name in names]
    config.problem_type = config.problem_type or (SINGLE if isinstance(label, str) else MULTI)
    if config.problem_type == SINGLE and isinstance(label, str):
        return known[label]
    return [float(name in names) for name in model.labels]


def with_noise(
    examples: Sequence[Example],
    noise: Noise,
    share: float,
    recase_share: float,
    tags: Sequence[str] = (),
    keep_words: bool = False,
) -> list[Example]:
    """Noise `share` of the examples. `tags` names word labels, so that they can follow the words.

    With `keep_words`, and where some labels are unknown, no word is split or joined.
    """
    draws = np.random.default_rng([noise.seed % 2**63, noise.epoch]).random(len(examples))
    levels = noise.drawn_levels(len(examples), share)
    sides = [
        [[recase(word, draw, recase_share) for word in side] if draw < recase_share else side
         for side in example.sides]
        for example, draw in zip(examples, draws.tolist(), strict=True)
    ]  # fmt: skip
    labels = [example.label for example in examples]
    chosen = [(i, side) for i in np.flatnonzero(levels).tolist() for side in range(len(sides[i]))]
    rows, owners = [sides[i][side] for i, side in chosen], [i for i, _ in chosen]
    arguments = (rows, [2 * i + side for i, side in chosen], levels[owners])
    if keep_words or (tags and any(min(labels[i] or [-1]) < 0 for i in owners)):
        noisy = noise.batch(*arguments)
    else:
        aligned = noise.aligned(*arguments)
        noisy = []
        for i, row in zip(owners, aligned, strict=True):
            words: Any = row.text.split(" ")
            # One split and one join would also keep the count, but move the labels.
            if len(words) != len(row.clean) or (tags and row.spaces_moved):
                words = row.row
                if tags:
                    moved = row.labels([tags[number] for number in labels[i]])
                    labels[i] = list(map(tags.index, moved))
            noisy.append(words)
    for (i, side), words in zip(chosen, noisy, strict=True):
        sides[i][side] = words
    return [Example(tuple(own), label) for own, label in zip(sides, labels, strict=True)]
