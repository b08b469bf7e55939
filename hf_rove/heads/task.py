"""What the supervised models have in common, and all that trainers and adapters rely on."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.checkpoint import RovePreTrainedModel
from hf_rove.configuration import RoveConfig
from hf_rove.dense import Dense
from hf_rove.derived import Derived
from hf_rove.encoders import ENCODERS
from hf_rove.engine import is_stock
from hf_rove.modeling import RoveModel
from hf_rove.texts import Texts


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
        self.engine: Derived[Any] = Derived()
        self.width, self.context = config.hidden_size, None
        if config.head_encoder:
            self.width = config.head_width or config.hidden_size
            self.context = HeadEncoder(config, self.width)

    def features(self, states: Tensor, starts: np.ndarray, row_starts: np.ndarray) -> Tensor:
        raise NotImplementedError

    def classify(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def fuse(self) -> Any:
        """The engine's form of `features` and `classify`, if it has one for this head."""
        raise NotImplementedError

    def has_stock_head(self, kind: Any, n_features: int) -> bool:
        """Users replace classifiers and override methods, and the kernels check no sizes."""
        homes = (self.features.__module__, self.classify.__module__)
        own: Any = self.classifier
        return (
            self.context is None
            and is_stock(self)
            and all(home.startswith("hf_rove.") for home in homes)
            and type(own) is kind
            and own.bias is not None
            and own.in_features == n_features
        )

    def losses(self, logits: Tensor, labels: Any, starts: np.ndarray) -> Tensor:
        """`(rows,)`"""
        raise NotImplementedError

    def divergences(self, target: Tensor, logits: Tensor) -> Tensor:
        """KL(target ‖ logits) for each row of logits."""
        own, other = (tensor.float().log_softmax(1) for tensor in (logits, target))
        return F.kl_div(own, other, reduction="none", log_target=True).sum(1)

    def logits(self, texts: Texts, row_starts: np.ndarray | None = None) -> Tensor:
        """From words that are already split. By default each text is a row."""
        is_single = row_starts is None or len(row_starts) == len(texts.starts)
        if (is_single or self.labels_words) and (read := self.rove.fused()):
            head = self.engine.get(self.fuse, self, skip=self.rove)
            if head is not None:
                return torch.from_numpy(head(read(texts)[0], texts.starts))
        if row_starts is None:
            row_starts = np.arange(len(texts.starts))
        features = self.features(self.rove.read(texts).states, texts.starts, row_starts)
        return self.classify(features).float()
