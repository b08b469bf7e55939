"""Tag each word, through a CRF."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers.modeling_outputs import TokenClassifierOutput

from hf_rove.configuration import RoveConfig
from hf_rove.dense import Dense
from hf_rove.dropout import Dropout
from hf_rove.engine.heads import TokenEngine
from hf_rove.heads.crf import Crf, Decoded
from hf_rove.heads.scheme import Scheme
from hf_rove.heads.task import RoveForTask
from hf_rove.modeling import read_inputs
from hf_rove.texts import shifted, spread
from hf_rove.tokenization import Layout

UNKNOWN = -100


class RoveForTokenClassification(RoveForTask):
    """One hidden layer over each word and its two neighbours, or a `head_encoder`; then a CRF.

    Label names in IOB2, BILOU or BIOES form make the CRF keep to valid sequences.
    """

    labels_words = True

    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        width = self.width
        self.crf = Crf(Scheme([config.id2label[i] for i in range(config.num_labels)]))
        self.dropout = Dropout(config.dropout)
        if self.context is None:
            self.window = Dense(width, 3 * width)
        self.classifier = Dense(width, len(self.crf.scheme.labels))
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        **_: Any,
    ) -> TokenClassifierOutput:
        """`labels` is `(batch, ids)`, and a word's label is that of its first id; -100 is unknown.

        `logits` is `(batch, ids, labels)`: log probabilities whose argmax is the CRF's best path.
        They carry no gradient; train on `loss`.
        """
        layout = read_inputs(input_ids, attention_mask)
        emissions, starts = self.logits(layout.texts), layout.texts.starts
        loss = None
        if labels is not None:
            known = labels.cpu().numpy()[layout.is_first]
            loss = self.losses(emissions, known, starts).sum() / max(1, int((known >= 0).sum()))
        rows, index = self._id_rows(self.decode(emissions, starts), layout)
        logits = spread(torch.from_numpy(rows).to(emissions), index)
        return TokenClassifierOutput(loss=loss, logits=logits)

    def features(self, states: Tensor, starts: np.ndarray, row_starts: np.ndarray) -> Tensor:
        if self.context is not None:
            return self.context(self.dropout(states), starts)
        own, to_next, to_previous = self.window(self.dropout(states)).chunk(3, 1)
        return (own + shifted(to_next, starts, -1) + shifted(to_previous, starts, 1)).relu()

    def classify(self, features: Tensor) -> Tensor:
        return self.classifier(self.dropout(features))

    def fuse(self) -> TokenEngine | None:
        return TokenEngine(self) if self.has_stock_head(Dense, self.width) else None

    def losses(self, logits: Tensor, labels: Any, starts: np.ndarray) -> Tensor:
        return self.crf(logits, starts, self.crf.scheme.allowed(np.asarray(labels)))

    def decode(self, emissions: Tensor, starts: np.ndarray, allowed: Any = np.True_) -> Decoded:
        return self.crf.decode(emissions, starts, allowed, self.config.crf_temperature)

    def label_chances(self, decoded: Decoded) -> np.ndarray:
        """`(words, labels)` marginals, but with the best path's label on top where it is not."""
        scheme, words = self.crf.scheme, np.arange(len(decoded.path))
        chances = decoded.marginals @ np.eye(scheme.n_labels)[scheme.labels]
        best, top = scheme.labels[decoded.path], chances.argmax(1)
        chances[words, top], chances[words, best] = chances[words, best], chances[words, top]
        chances[words, best] += 1e-3
        return chances / 1.001

    def _id_rows(self, decoded: Decoded, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
        """Rows of log probabilities for the words' first and later ids, and each id's row.

        The stock pipeline groups ids by their argmax, so these are arranged to give it the best
        path and whole words under each of its ways of aggregating.
        """
        scheme, words = self.crf.scheme, np.arange(len(decoded.path))
        best = scheme.labels[decoded.path]
        first = self.label_chances(decoded)
        # After a word's first character, B-X goes on as I-X.
        later, inside = first.copy(), scheme.inside[best]
        later[words, inside] = first[words, best] + first[words, inside] * (inside != best)
        later[words[inside != best], best[inside != best]] = 0
        # Averaged over characters, the two share their chances, and must still beat any rival.
        rival = np.partition(np.pad(first, ((0, 0), (1, 0))), -2)[:, -2]
        lack = (2 * rival - later[words, inside] + 1e-3) / (1 - rival)
        later[words, inside] += lack.clip(0) * (inside != best)
        # Averaging would also lose a B-X that directly follows another X.
        # There the two are all but tied, so that the first character decides.
        abuts = np.flatnonzero((inside != best) & (np.roll(inside, 1) == inside) & (words > 0))
        abuts = np.setdiff1d(abuts, layout.texts.starts)
        later[abuts] = 0
        later[abuts, best[abuts]], later[abuts, inside[abuts]] = 1 - 1e-5, 1
        first[abuts, best[abuts]] += 1
        rows = np.concatenate([first, later]) + 1e-12
        index = np.where(layout.is_first, layout.word_index, layout.word_index + len(words))
        rows = np.log(rows / rows.sum(1, keepdims=True))
        return rows, np.where(layout.word_index < 0, -1, index)
