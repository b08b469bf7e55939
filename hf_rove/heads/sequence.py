"""Classify or score a text, or a pair of texts."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.modeling_outputs import SequenceClassifierOutput

from hf_rove.configuration import RoveConfig
from hf_rove.dense import Dense
from hf_rove.dropout import Dropout
from hf_rove.engine.heads import SequenceEngine
from hf_rove.heads.pooling import last_texts, max_texts, mean_texts
from hf_rove.heads.task import RoveForTask
from hf_rove.modeling import read_inputs
from hf_rove.projection import Projection

SINGLE, MULTI, REGRESSION = (
    "single_label_classification",
    "multi_label_classification",
    "regression",
)


class RoveForSequenceClassification(RoveForTask):
    """A linear layer over the sentence vector and the maximum of the word states.

    For a pair it reads the mean of the two texts' features, plus a term that compares them.
    `problem_type` is inferred from the first labels if it is not set, as in transformers.
    """

    labels_words = False

    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        width = self.width
        n_features = width if config.head_pooling in ("max", "last") else 2 * width
        self.comparison = Dense(3 * width, n_features)
        if config.head_pooling == "projection":
            self.projection = Projection(config.projection_rows, config.projection)
            self.summary = Dense(config.projection_rows * width, width)
        self.dropout = Dropout(config.dropout)
        self.classifier = nn.Linear(n_features, config.num_labels)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        **_: Any,
    ) -> SequenceClassifierOutput:
        layout = read_inputs(input_ids, attention_mask)
        logits = self.logits(layout.texts, layout.row_starts)
        loss = None if labels is None else self.losses(logits, labels, layout.texts.starts).mean()
        return SequenceClassifierOutput(loss=loss, logits=logits)

    def features(self, states: Tensor, starts: np.ndarray, row_starts: np.ndarray) -> Tensor:
        features = self._text_features(states, starts)
        sentences = features[:, : self.width]
        if len(row_starts) == len(starts):
            return features
        u, v = sentences[row_starts[:-1]], sentences[row_starts[1:] - 1]
        is_pair = torch.from_numpy(np.diff(row_starts) > 1).to(states.device)[:, None]
        compared = F.gelu(self.comparison(torch.cat([u - v, (u - v).abs(), u * v], 1)))
        return torch.where(is_pair, 0.25, 1) * mean_texts(features, row_starts) + is_pair * compared

    def _text_features(self, states: Tensor, starts: np.ndarray) -> Tensor:
        pooling, rows = self.config.head_pooling, None
        pool: Any = self.rove.pool if self.context is None else mean_texts
        if pooling == "projection":
            rows = self.projection.of_states(states, starts).flatten(0, 1)
        if self.context is not None:
            if rows is not None:  # it reads the projection's rows in place of the words
                states, starts = rows, np.arange(len(starts)) * self.projection.k
            states = rows = self.context(states, starts)
        if pooling in ("max", "last"):
            return (max_texts if pooling == "max" else last_texts)(states, starts)
        sentences = F.normalize(pool(states, starts).to(states.dtype)) * self.width**0.5
        if pooling == "projection" and rows is not None:
            others = F.gelu(self.summary(rows.view(-1, self.summary.in_features))).to(sentences)
        else:
            others = 0.5 * max_texts(states, starts)
        return torch.cat([sentences, others], 1)

    def classify(self, features: Tensor) -> Tensor:
        return self.classifier(self.dropout(features))

    def fuse(self) -> SequenceEngine | None:
        is_usual = self.config.head_pooling == "sentence"
        return (
            SequenceEngine(self)
            if is_usual and self.has_stock_head(nn.Linear, 2 * self.width)
            else None
        )

    def losses(self, logits: Tensor, labels: Any, starts: np.ndarray) -> Tensor:
        labels, config = torch.as_tensor(labels, device=logits.device), self.config
        if config.problem_type is None:
            single = labels.numel() == len(logits) and not labels.is_floating_point()
            config.problem_type = (
                REGRESSION if config.num_labels == 1 else SINGLE if single else MULTI
            )
        if config.problem_type == SINGLE:
            if len(labels) and labels.max() >= config.num_labels:
                raise ValueError(
                    f"got the label {int(labels.max())}, but the model has {config.num_labels}; "
                    "pass num_labels or id2label to from_pretrained"
                )
            return F.cross_entropy(logits, labels.flatten().long(), reduction="none")
        if labels.numel() != logits.numel():
            raise ValueError(
                f"{config.problem_type} needs {config.num_labels} numbers for each row, but the "
                f"labels have shape {tuple(labels.shape)}; for a score, pass num_labels=1"
            )
        targets = labels.to(logits.dtype).view_as(logits)
        if config.problem_type == MULTI:
            return F.binary_cross_entropy_with_logits(logits, targets, reduction="none").mean(1)
        return F.mse_loss(logits, targets, reduction="none").mean(1)

    def divergences(self, target: Tensor, logits: Tensor) -> Tensor:
        """For multi-label, the mean KL of the labels; for regression, half the squared gap."""
        if self.config.problem_type == REGRESSION:
            return (target - logits).square().mean(1) / 2
        if self.config.problem_type == MULTI:
            as_two = (F.pad(tensor.reshape(-1, 1), (0, 1)) for tensor in (target, logits))
            return super().divergences(*as_two).view_as(logits).mean(1)
        return super().divergences(target, logits)
