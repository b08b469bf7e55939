"""The words and sentences that stand for each aspect."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from hf_rove.heads.aspects import RoveForAspectExtraction
from hf_rove.texts import Texts

MAX_TYPES, _CHUNK = 3000, 512


def chunks(rows: list[list[str]]) -> Iterator[Texts]:
    return (Texts.of(rows[start : start + _CHUNK]) for start in range(0, len(rows), _CHUNK))


def passes(
    model: RoveForAspectExtraction, rows: list[list[str]]
) -> Iterator[tuple[Texts, Tensor, Tensor]]:
    """A few sentences at a time, with their words' unit vectors and weights."""
    return ((texts, *model.word_vectors(texts)) for texts in chunks(rows))


class WordTypes(NamedTuple):
    """The text's most frequent words of letters."""

    words: list[str]
    vectors: Tensor  # (words, width) the unit mean over each word's contexts
    weights: Tensor  # (words,) how much it counts in a sentence, times the root of its count

    @classmethod
    @torch.no_grad()
    def of(cls, model: RoveForAspectExtraction, rows: list[list[str]]) -> "WordTypes":
        counts = Counter(word.lower() for row in rows for word in row if word.isalpha())
        words = sorted(word for word, _ in counts.most_common(MAX_TYPES))
        places = {word: place for place, word in enumerate(words)}
        sums = torch.zeros(len(words) + 1, model.config.hidden_size)
        for texts, vectors, weights in passes(model, rows):
            index = torch.tensor([places.get(word.lower(), len(words)) for word in texts.words])
            sums.index_add_(0, index, vectors * weights[:, None])
        roots = torch.tensor([counts[word] for word in words]).sqrt()
        return cls(words, F.normalize(sums[:-1]), sums[:-1].norm(dim=1) / roots)

    def nearest(self, aspect: Tensor) -> list[str]:
        """All the words, best first. Weight counts a little, so that rare ones do not lead."""
        scores = self.vectors @ F.normalize(aspect.detach(), dim=0) * self.weights**0.25
        return [self.words[place] for place in scores.argsort(descending=True).tolist()]

    def names(self, aspects: Tensor) -> list[str]:
        """Each aspect's best word that no earlier one took."""
        names: list[str] = []
        for aspect in aspects:
            names.append(next(word for word in self.nearest(aspect) if word not in names))
        return names


class Description(NamedTuple):
    share: float  # of the sentences
    words: list[str]
    sentence: list[str]  # a typical one; empty if no sentence has this aspect


@torch.no_grad()
def describe(model: RoveForAspectExtraction, rows: list[list[str]]) -> dict[str, Description]:
    types, owners = WordTypes.of(model, rows), torch.tensor(model.config.aspect_map)
    outputs = list(map(model.extract, chunks(rows)))
    fits, logits = (torch.cat([output[name] for output in outputs]) for name in ("fits", "logits"))
    best = logits.argmax(1).masked_fill(fits < 0.5, -1)
    is_short = torch.tensor([6 <= len(row) <= 20 for row in rows])
    described = {}
    for label, name in enumerate(model.labels):
        own = best == label
        typical = int((logits[:, label].exp() * fits + is_short + 2 * own).argmax())
        words = types.nearest(F.normalize(model.head.aspects[owners == label]).sum(0))[:8]
        sentence = rows[typical] if own.any() else []
        described[name] = Description(own.float().mean().item(), words, sentence)
    return described
