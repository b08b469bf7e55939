"""Distillation: from noisy words, predict what a teacher made of the clean ones."""

from collections.abc import Mapping
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_rove.dense import Dense
from hf_rove.heads.pooling import mean_texts
from hf_rove.modeling import Reading, RoveModel
from hf_rove.texts import Texts
from hf_rove.training.batches import Batch
from hf_rove.training.recipe import Recipe
from hf_rove.training.teacher import principal_axes
from hf_rove.words.alphabet import fold, spell
from hf_rove.words.cache import distinct
from hf_rove.words.search import NO_ENTRY
from hf_rove.words.spelling import N_CASES, N_LENGTHS, spelling_bags


class Distillation(nn.Module):
    """Three losses: each word's target, each passage's, and the choice among lexicon entries.

    A passage's target is the teacher's vector plus a random projection of its words' spellings.
    The spellings average out in a sentence, but let a lone misspelt word find its right form.
    """

    sentence_mean: Tensor
    sentence_axes: Tensor
    sketch: Tensor

    def __init__(
        self, model: RoveModel, recipe: Recipe, samples: Mapping[str, Mapping[str, Tensor]]
    ) -> None:
        """`samples` holds the first shard of targets of each source, by name."""
        super().__init__()
        self.model, self.recipe = model, recipe
        width = model.config.hidden_size
        self.heads = nn.ModuleList(
            Dense(width, samples[source.name]["words"].shape[1]) for source in recipe.sources
        )
        pooled = [s for s in recipe.sources if s.sentences] or recipe.sources[:1]
        rows = torch.cat([samples[s.name]["sentences"][: 32 * s.passages] for s in pooled]).float()
        rows = F.normalize(rows)
        axes = principal_axes(rows - rows.mean(0), width)[1]
        self.register_buffer("sentence_mean", rows.mean(0))
        self.register_buffer("sentence_axes", F.pad(axes, (0, width - axes.shape[1])))
        self.register_buffer("sketch", torch.randn_like(model.words.spelling.weight))
        config = model.config
        if config.n_buckets:  # length and letter case say nothing of which word it is
            self.sketch[-config.n_buckets - N_LENGTHS - N_CASES : -config.n_buckets] = 0

    def forward(self, batches: list[Batch]) -> dict[str, Tensor]:
        texts = Texts.join(batch.texts for batch in batches)
        reading = self.model.read(texts)
        states = reading.states.split([len(batch.texts.words) for batch in batches])
        pooled = self.model.pool(reading.states, texts.starts).float()
        meant = list(chain.from_iterable(batch.meant for batch in batches))
        entries, sketches = self._describe(meant, texts.starts)
        sizes = [len(batch.texts.starts) - 1 for batch in batches]
        n_words = sum(batch.n_words for batch in batches)

        words, sentences = [], [0 * pooled.sum()]
        for source, batch, head, own, vectors, sketch in zip(
            self.recipe.sources, batches, self.heads, states, pooled.split(sizes),
            sketches.split(sizes), strict=True,
        ):  # fmt: skip
            assert batch.word_targets is not None and batch.sentence_targets is not None
            words.append(_distances(head(own).float(), batch.word_targets.to(own)).sum())
            if source.sentences:
                with torch.autocast(own.device.type, enabled=False):
                    target = F.normalize(batch.sentence_targets.to(vectors)) - self.sentence_mean
                    target = F.normalize(target @ self.sentence_axes)
                target[:, -sketch.shape[1] :] += self.recipe.spelling_weight * sketch
                # A passage counts by the root of its length, so that lone words do not dominate.
                lengths = torch.from_numpy(np.diff(batch.texts.starts)).to(vectors)
                sentences.append((_distances(vectors, target) * (16 * lengths).sqrt()).sum())
        losses = {
            "words": torch.stack(words).sum() / n_words,
            "sentences": self.recipe.sentence_weight * torch.stack(sentences).sum() / n_words,
        }
        if self.model.reranker is not None:
            losses["entries"] = self.recipe.rerank_weight * entry_loss(reading, entries) / n_words
        return losses

    @torch.no_grad()
    def _describe(self, meant: list[str], starts: np.ndarray) -> tuple[Tensor, Tensor]:
        """The clean words' lexicon entries (-1 for none), and each text's sketch of spellings."""
        embedder, device = self.model.words, self.sketch.device
        unique, places = distinct(meant)
        language = self.model.config.language
        bags = spelling_bags(spell(unique, language), *embedder.bag_shape)
        rows, weights, offsets = (torch.from_numpy(array).to(device) for array in bags)
        sketches = F.embedding_bag(
            rows, self.sketch, offsets, mode="sum", per_sample_weights=weights,
            include_last_offset=True,
        )  # fmt: skip
        entries, rarity = torch.full((len(unique),), -1), torch.ones(len(unique))
        if embedder.lexicon is not None:
            ids = embedder.lexicon.ids
            entries = torch.tensor([ids.get(fold(word, language), -1) for word in unique])
            shares = embedder.lexicon.priors.cpu()[entries.clamp(min=0)].exp()
            rarity = 1e-3 / (1e-3 + shares)  # smooth inverse frequency (Arora et al., 2017)
        index = torch.from_numpy(places)
        sketches = F.normalize(sketches)[index]
        return entries[index].to(device), mean_texts(sketches, starts, rarity[index].to(device))


def _distances(vectors: Tensor, targets: Tensor) -> Tensor:
    products = (vectors * F.normalize(targets)).sum(1)
    return 1 - products / torch.linalg.vector_norm(vectors, dim=1).clamp(min=1e-6)


def entry_loss(reading: Reading, entries: Tensor) -> Tensor:
    """Cross-entropy of the entry meant, or of "a new word" where the search did not offer it."""
    offered = reading.scores > NO_ENTRY / 2
    hits = (reading.entries == entries[:, None]) & offered[:, :-1]
    right = torch.cat([hits, ~hits.any(1, keepdim=True) & offered[:, -1:]], 1)
    return -(reading.scores.float().log_softmax(1) * right).sum()
