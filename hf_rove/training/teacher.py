"""Run a teacher over clean text once, and store what the student has to predict."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from hf_rove.dense import Dense
from hf_rove.engine.tile import HAS_INT8
from hf_rove.files import atomic_file
from hf_rove.training.corpus import read_shard
from hf_rove.words.splitting import word_spans

BATCH_TOKENS = 1536
TARGET_WIDTH = 160


def principal_axes(rows: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """The `width` largest variances of centred `(n, features)` rows, and their axes as columns."""
    variances, axes = torch.linalg.eigh((rows.T @ rows).double() / len(rows))
    return variances.flip(0)[:width].clamp(min=1e-6).float(), axes.flip(1)[:, :width].float()


class _QuickLinear(Dense):
    """In int8, BERT runs 1.6 times as fast as in bfloat16, at a cosine of 0.997 to its states."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__(linear.in_features, linear.out_features)
        self.weight, self.bias, self.int8 = linear.weight, linear.bias, HAS_INT8

    def forward(self, rows: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(rows.flatten(0, -2)).unflatten(0, rows.shape[:-1])


class Teacher:
    """A Hub encoder, cut after `layer` if given.

    A word's target is the mean state of its pieces, reduced by PCA and stored in int8. Its scale
    is dropped, as the losses are cosines. A passage's target is the mean of all its states.
    """

    def __init__(self, name: str, layer: int | None, folder: Path, device: torch.device) -> None:
        self.name, self.layer, self.folder, self.device = name, layer, folder, device

    @cached_property
    def tokenizer(self) -> Any:
        return AutoTokenizer.from_pretrained(self.name)

    @cached_property
    def model(self) -> Any:
        depth = {} if self.layer is None else {"num_hidden_layers": self.layer}
        model = AutoModel.from_pretrained(self.name, dtype=torch.float32, **depth)
        if self.device.type == "cpu":
            for parent in list(model.modules()):
                for name, child in parent.named_children():
                    if type(child) is nn.Linear and child.bias is not None:
                        setattr(parent, name, _QuickLinear(child))
        return model.to(self.device).eval()

    def targets_path(self, shard: Path) -> Path:
        return self.folder / f"{shard.stem}.safetensors"

    def label(self, shard: Path) -> None:
        """Write the shard's targets unless they exist. The first shard fixes the PCA."""
        if self.targets_path(shard).exists():
            return
        words, sentences = self.states(read_shard(shard))
        reduction = self._reduction(words)
        reduced = (words - reduction["mean"]) @ reduction["axes"]
        reduced *= 127 / reduced.abs().amax(1, keepdim=True).clamp(min=1e-9)
        reduced[~words.any(1)] = 0  # words that the teacher did not see have no target
        with atomic_file(self.targets_path(shard)) as draft:
            save_file({"words": reduced.round().char(), "sentences": sentences.half()}, draft)

    @torch.inference_mode()
    def states(self, texts: list[str]) -> tuple[Tensor, Tensor]:
        """States `(words, width)` of all the texts' words, end to end, and `(texts, width)`."""
        limit = min(self.tokenizer.model_max_length, 512)
        pieces = self.tokenizer(
            texts, truncation=True, max_length=limit, return_offsets_mapping=True
        )
        owners, n_words = [], 0
        for text, offsets in zip(texts, pieces["offset_mapping"], strict=True):
            starts = [start for start, _ in word_spans(text)]
            # A piece belongs to the word of its last character; special tokens go to a spare row.
            owner = np.searchsorted(starts, [end for _, end in offsets])
            owners.append(torch.from_numpy(np.where(owner > 0, owner + n_words, 0)))
            n_words += len(starts)
        words = torch.zeros(n_words + 1, self.model.config.hidden_size)
        sentences = torch.zeros(len(texts), words.shape[1])
        lengths = np.array([len(ids) for ids in pieces["input_ids"]])
        for length in np.unique(lengths):  # texts of one length need no padding
            alike = np.flatnonzero(lengths == length)
            for batch in np.array_split(alike, -(-len(alike) * length // BATCH_TOKENS)):
                ids = torch.tensor([pieces["input_ids"][i] for i in batch], device=self.device)
                states = self.model(input_ids=ids).last_hidden_state.float().cpu()
                words.index_add_(0, torch.cat([owners[i] for i in batch]), states.flatten(0, 1))
                sentences[batch] = states.mean(1)
        counts = torch.bincount(torch.cat(owners), minlength=len(words)).clamp(min=1)
        return (words / counts[:, None])[1:], sentences

    def _reduction(self, words: Tensor) -> dict[str, Tensor]:
        path = self.folder / "reduction.safetensors"
        if not path.exists():
            # Standardising tames BERT's outlier dimensions; half whitening evens out the rest.
            mean, spread = words.mean(0), words.std(0, correction=0).clamp(min=1e-6)
            variances, axes = principal_axes((words - mean) / spread, TARGET_WIDTH)
            axes = axes / spread[:, None] / variances**0.25
            with atomic_file(path) as draft:
                save_file({"mean": mean, "axes": axes.contiguous()}, draft)
        return load_file(path)
