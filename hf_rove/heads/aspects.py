"""Say what a sentence is about, with no labels."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.utils import ModelOutput

from hf_rove.checkpoint import RovePreTrainedModel
from hf_rove.configuration import RoveConfig
from hf_rove.heads.abae import Abae
from hf_rove.heads.contrastive import ContrastiveAttention
from hf_rove.modeling import RoveModel, read_inputs
from hf_rove.texts import Texts, spread

METHODS = {"abae": Abae, "contrastive": ContrastiveAttention}


@dataclass
class AspectOutput(ModelOutput):
    loss: Tensor | None = None  # ABAE's, in training
    logits: Tensor | None = None  # (texts, labels) log probabilities, given that one of them fits
    fits: Tensor | None = None  # (texts,) the probability that one does
    attention: Tensor | None = None  # for each word; from `forward`, (batch, ids)


class RoveForAspectExtraction(RovePreTrainedModel):
    """`config.aspect_map` gives the label of each learnt aspect, or -1 where it has none."""

    def __init__(self, config: RoveConfig) -> None:
        super().__init__(config)
        config.aspect_map = config.aspect_map or list(range(config.num_labels))
        self.rove = RoveModel(config)
        self.head: Any = METHODS[config.aspect_method](config.hidden_size, len(config.aspect_map))
        self.post_init()

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **_: Any
    ) -> AspectOutput:
        layout = read_inputs(input_ids, attention_mask)
        if len(layout.row_starts) < len(layout.texts.starts):
            raise ValueError("got pairs of texts; aspects are found in one sentence a row")
        output: Any = self.extract(layout.texts)
        attention = spread(output.attention[:, None], layout.word_index)[..., 0]
        return AspectOutput(**{**output, "attention": attention})

    def extract(self, texts: Texts) -> AspectOutput:
        """From words that are already split."""
        inputs = (*self.word_vectors(texts), texts.starts)
        logits, attention = self.head(*inputs)
        numbers = torch.arange(self.config.num_labels, device=logits.device)
        apart = logits.new_tensor(self.config.aspect_map) != numbers[:, None]
        named = logits.log_softmax(1)[:, None].masked_fill(apart, -1e4).logsumexp(2)
        loss = self.head.loss(*inputs) if self.training and isinstance(self.head, Abae) else None
        return AspectOutput(loss, named.log_softmax(1), named.exp().sum(1), attention)

    def word_vectors(self, texts: Texts) -> tuple[Tensor, Tensor]:
        """`(words, width)` unit vectors, and how much each word counts in its sentence's vector."""
        learns = torch.is_grad_enabled() and any(w.requires_grad for w in self.rove.parameters())
        with torch.set_grad_enabled(learns):
            terms = self.rove.pooler.terms(self.rove.read(texts).states)
        return F.normalize(terms), terms.norm(dim=1)
