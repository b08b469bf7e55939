"""Mixup (Zhang et al., 2018): the loss on blends of two rows, against both rows' labels."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hf_rove.heads.tokens import UNKNOWN
from hf_rove.texts import spread, text_numbers
from hf_rove.training.step import Pass, Step
from hf_rove.words.alphabet import starts_of

PLACES = ("words", "hidden", "pooled")


@dataclass(frozen=True)
class Mixup:
    """Blends the word vectors, the encoder's states or the pooled features.

    Each row is blended with the one before it. Texts are blended word by word, and the shorter
    is padded with zeros.
    """

    at: str = "hidden"
    alpha: float = 0.4

    def __post_init__(self) -> None:
        if self.at not in PLACES:
            raise ValueError(f"mixup's `at` is {self.at!r}; choose from {', '.join(PLACES)}")

    def __call__(self, step: Step) -> Tensor:
        share = step.random.beta(self.alpha, self.alpha)
        return self.blend(step.labelled, max(share, 1 - share))

    def blend(self, batch: Pass, share: float) -> Tensor:
        model, (texts, row_starts, labels) = batch.model, batch.batch
        if self.at == "pooled":
            if model.labels_words:
                raise ValueError('a token model pools nothing; mix at "words" or "hidden"')
            features = model.features(batch.states(), texts.starts, row_starts)
            features, starts = share * features + (1 - share) * features.roll(1, 0), texts.starts
        else:
            starts, own, other = _side_by_side(texts.starts, int(row_starts[1]))
            rows = batch.words.vectors if self.at == "words" else batch.states()
            states = share * spread(rows, own) + (1 - share) * spread(rows, other)
            if self.at == "words":  # the candidates are those of the row with the larger share
                index = torch.from_numpy(np.where(own < 0, other, own)).to(rows.device)
                words = batch.words.select(index)._replace(vectors=states)
                states = model.rove.contextualize(words, starts).states
            features = model.features(states, starts, row_starts)
        logits = model.classify(features).to(batch.words.vectors.dtype)
        if model.labels_words:
            both = [np.where(index < 0, UNKNOWN, labels[index]) for index in (own, other)]
        else:
            both = [labels, labels[-1:] + labels[:-1]]
        first, second = (model.losses(logits, given, starts).mean() for given in both)
        return share * first + (1 - share) * second


def _side_by_side(starts: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The blends' starts, and each place's word in the text and in its partner; -1 for padding."""
    lengths = np.diff(starts)
    joint = starts_of(np.maximum(lengths, np.roll(lengths, shift)))
    texts = text_numbers(joint)
    places = np.arange(joint[-1]) - joint[texts]
    own, other = (
        np.where(places < lengths[source], starts[source] + places, -1)
        for source in (texts, (texts - shift) % len(lengths))
    )
    return joint, own, other
