"""The thesis's objective (equations 1.5 and 1.6), which needs no teacher."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.modeling import RoveModel
from hf_rove.texts import Texts, text_numbers
from hf_rove.training.batches import Batch

WINDOW, N_NEGATIVES = 4, 16


def negative_sampling_loss(
    states: Tensor, starts: np.ndarray, negatives: Tensor, window: int = WINDOW
) -> Tensor:
    """Summed over words: logsumexp(-cosine to the context) + logsumexp(cosine to the negatives).

    The context is `window` words on each side within the text. `negatives` is `(words, n)`, rows
    of `states`. A word that is alone in its text adds nothing.
    """
    unit = F.normalize(states.float())
    text = torch.from_numpy(text_numbers(starts)).to(unit.device)
    shifts = torch.tensor([*range(-window, 0), *range(1, window + 1)], device=unit.device)
    places = torch.arange(len(unit), device=unit.device)[:, None] + shifts
    inside = places.clamp(0, len(unit) - 1)
    is_context = (places == inside) & (text[inside] == text[:, None])
    others = F.embedding(torch.cat([inside, negatives], 1), unit)
    near, far = (others * unit[:, None]).sum(2).split([len(shifts), negatives.shape[1]], 1)
    losses = (-near).masked_fill(~is_context, -1e4).logsumexp(1) + far.logsumexp(1)
    return losses[is_context.any(1)].sum()


class NegativeSampling(nn.Module):
    """Negatives are drawn uniformly from the batch, whose passages are shuffled."""

    def __init__(self, model: RoveModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, batches: list[Batch]) -> dict[str, Tensor]:
        texts = Texts.join(batch.texts for batch in batches)
        states = self.model.read(texts).states
        negatives = torch.randint(len(states), (len(states), N_NEGATIVES), device=states.device)
        loss = negative_sampling_loss(states, texts.starts, negatives)
        return {"context": loss / sum(batch.n_words for batch in batches)}
