"""What the supervised models have in common, and all that trainers and adapters rely on."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.checkpoint import RovePreTrainedModel
from hf_rove.configuration import RoveConfig
from hf_rove.dense import Dense, is_cpu_prediction
from hf_rove.encoders import ENCODERS
from hf_rove.modeling import BLOCK_WORDS, RoveModel
from hf_rove.texts import Texts, blocks


class HeadEncoder(nn.Module):
    """A task's own encoder over the base model's states, as in the thesis's chapters 3 and 4."""

    def __init__(self, config: RoveConfig, width: int) -> None:
        super().__init__()
        self.narrow = Dense(config.hidden_size, width)
        self.encoder = ENCODERS[str(config.head_encoder)](width, 0.0)

    def forward(self, states: Tensor, starts: np.ndarray) -> Tensor:
        return self.encoder(self.narrow(states), starts)


class RoveForTask(RovePreTrainedModel):
    """A batch has rows, and a row is one text or a pair; `row_starts` gives each row's first text.

    Word states become features, features become logits, and logits become one loss for each row.
    """

    labels_words: bool  # whether features, logits and labels have a row for each word

    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        self.rove = RoveModel(config)
        self.width, self.context = config.hidden_size, None
        if config.head_encoder:
            self.width = config.head_width or config.hidden_size
            self.context = HeadEncoder(config, self.width)

    def features(self, states: Tensor, starts: np.ndarray, row_starts: np.ndarray) -> Tensor:
        raise NotImplementedError

    def classify(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def losses(self, logits: Tensor, labels: Any, starts: np.ndarray) -> Tensor:
        """`(rows,)`"""
        raise NotImplementedError

    def divergences(self, target: Tensor, logits: Tensor) -> Tensor:
        """KL(target ‖ logits) for each row of logits."""
        own, other = (tensor.float().log_softmax(1) for tensor in (logits, target))
        return F.kl_div(own, other, reduction="none", log_target=True).sum(1)

    def logits(self, texts: Texts, row_starts: np.ndarray | None = None) -> Tensor:
        """From words that are already split. By default each text is a row."""
        if row_starts is None:
            row_starts = np.arange(len(texts.starts))
        states = self.rove.read(texts).states
        parts = [(states, texts.starts)]
        if self.labels_words and is_cpu_prediction(states):  # its features are wide
            parts = [(states[span], starts) for span, starts in blocks(texts.starts, BLOCK_WORDS)]
        return torch.cat([self.classify(self.features(*p, row_starts)) for p in parts]).float()
