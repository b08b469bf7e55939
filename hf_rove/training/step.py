"""One training step's forward pass, in the pieces that the objectives need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from hf_rove.heads.pooling import sum_texts
from hf_rove.heads.task import RoveForTask
from hf_rove.texts import text_numbers
from hf_rove.training.examples import Batch, Example


class Pass:
    """A batch whose words are embedded once, and can then be run with their vectors moved."""

    def __init__(self, model: RoveForTask, examples: list[Example]) -> None:
        self.model, self.batch = model, Batch.of(examples, model.labels_words)
        table, rows = model.rove.words(*self.batch.texts)
        self.words = table.select(rows)
        self.starts, self.n_rows = self.batch.texts.starts, len(examples)

    def states(self, move: Tensor | float = 0.0) -> Tensor:
        words = self.words
        if isinstance(move, Tensor):
            words = words._replace(vectors=words.vectors + move)
        return self.model.rove.contextualize(words, self.starts).states

    def run(self, move: Tensor | float = 0.0) -> Tensor:
        """Logits, under a new draw of dropout."""
        features = self.model.features(self.states(move), self.starts, self.batch.row_starts)
        return self.model.classify(features).to(self.words.vectors.dtype)

    @cached_property
    def logits(self) -> Tensor:
        return self.run()

    @cached_property
    def losses(self) -> Tensor:
        return self.losses_of(self.logits)

    def losses_of(self, logits: Tensor) -> Tensor:
        return self.model.losses(logits, self.batch.labels, self.starts)

    def divergence(self, target: Tensor, logits: Tensor) -> Tensor:
        """Summed over a row's words where they have labels, as the loss is; a mean over rows."""
        return self.model.divergences(target, logits).sum() / self.n_rows

    def norms(self, rows: Tensor) -> Tensor:
        """`(words, 1)`: the length of each text's `(words, width)` part, repeated for its words."""
        lengths = sum_texts(rows.square().sum(1, keepdim=True), self.starts).sqrt()
        return lengths[text_numbers(self.starts)].clamp(min=1e-20)

    def scaled(self, direction: Tensor, share: float) -> Tensor:
        """`direction`, at `share` of the length of each text's own word vectors."""
        return direction * (share * self.norms(self.words.vectors.detach()) / self.norms(direction))


@dataclass
class Step:
    labelled: Pass  # after noise
    unlabelled: Callable[[], list[Example]]  # clean text: the unlabelled rows, or else this batch
    noised: Callable[[list[Example]], list[Example]]  # a noisy copy with the same words
    progress: float  # the share of training that is done
    random: np.random.Generator
    weights: Tensor | None = None  # an objective may set which labelled rows count
