"""Pretraining batches: noisy words, each tied to the clean word that it came from.

A batch is a pure function of the recipe and the step, so a run resumes exactly, and processes
share a step's passages without talking to each other.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from hf_rove.noise.casing import recase
from hf_rove.noise.training import RECASE_SHARE
from hf_rove.texts import Texts
from hf_rove.training.corpus import read_shard
from hf_rove.training.recipe import Recipe, Source
from hf_rove.words.alphabet import starts_of
from hf_rove.words.splitting import Splitter, word_spans


class Batch(NamedTuple):
    texts: Texts  # noisy
    meant: list[str]  # the clean form of each word
    word_targets: Tensor | None  # (words, target width) int8; zeros where there is none
    sentence_targets: Tensor | None  # (texts, teacher's width)
    n_words: float  # about this process's share of the step's words, the same in all processes


class _Shard(NamedTuple):
    passages: list[str]
    spans: list[np.ndarray]  # for each passage, (words, 2)
    first_words: np.ndarray
    targets: dict[str, Tensor] | None


class Feed:
    """One source's passages, shard after shard, in a new order in each epoch."""

    def __init__(
        self,
        recipe: Recipe,
        source: Source,
        shards: Sequence[tuple[Path, Path | None]],
        host: Splitter | None,
    ) -> None:
        self.recipe, self.source, self.shards, self.host = recipe, source, shards, host
        sizes = [len(read_shard(text)) for text, _ in (shards[0], shards[-1])]
        steps = [-(-size // source.passages) for size in sizes]
        self.first_steps = starts_of([steps[0]] * (len(shards) - 1) + [steps[1]])
        self._held: tuple[int, _Shard] | None = None

    def batch(self, step: int, rank: int, n_processes: int) -> Batch:
        epoch, place = divmod(step, int(self.first_steps[-1]))
        number = int(self.first_steps.searchsorted(place, side="right")) - 1
        shard, size = self._load(number), self.source.passages
        order = np.random.default_rng([self.recipe.seed, epoch, number]).permutation(
            len(shard.passages)
        )
        chosen = order.take(
            np.arange(size) + size * (place - self.first_steps[number]), mode="wrap"
        )
        draws = np.random.default_rng([self.recipe.seed, step]).random((2, size))
        n_words = sum(len(shard.spans[i]) for i in chosen) / n_processes
        mine = np.arange(rank, size, n_processes)
        noise = replace(self.recipe.noise(), epoch=step)
        rows = noise.aligned(
            [
                recase(shard.passages[i], draw, RECASE_SHARE * (noise.level > 0))
                for i, draw in zip(chosen[mine], draws[0, mine], strict=True)
            ],
            mine,
            noise.drawn_levels(mine, self.recipe.noise_share),
        )
        words, meant, owners = [], [], [np.empty(0, np.int64)]
        for i, row, draw in zip(chosen[mine], rows, draws[1, mine], strict=True):
            passage, own = shard.passages[i], shard.spans[i]
            if self.host is not None and draw < self.recipe.host_share:
                clean = np.array(self.host(passage)).reshape(-1, 2)
                noisy, places = (
                    row.offsets(clean),
                    own[:, 0].searchsorted(clean.sum(1) // 2, "right"),
                )
                places -= 1
            else:
                noisy = own if row.text == row.clean else np.array(word_spans(row.text))
                places = own[:, 0].searchsorted(row.source[noisy.sum(1) // 2], "right") - 1
                clean = own[places]
            words.append([row.text[a:b] for a, b in noisy.tolist()])
            meant += [passage[a:b] for a, b in clean.tolist()]
            owners.append(shard.first_words[i] + places)
        if shard.targets is None:
            return Batch(Texts.of(words), meant, None, None, n_words)
        word_targets = shard.targets["words"][torch.from_numpy(np.concatenate(owners))]
        sentence_targets = shard.targets["sentences"][torch.from_numpy(chosen[mine])]
        return Batch(Texts.of(words), meant, word_targets, sentence_targets, n_words)

    def _load(self, number: int) -> _Shard:
        if self._held is None or self._held[0] != number:
            text, targets = self.shards[number]
            passages = read_shard(text)
            spans = [np.array(word_spans(passage)) for passage in passages]
            first_words = starts_of(list(map(len, spans)))
            shard = _Shard(passages, spans, first_words, load_file(targets) if targets else None)
            self._held = (number, shard)
        return self._held[1]
