"""A Hub encoder, fine-tuned with fresh noise in every batch."""

from dataclasses import replace
from itertools import count
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers
from datasets import Dataset
from transformers import AutoTokenizer, Trainer, TrainingArguments

from hf_rove.evaluation import Predictor
from hf_rove.evaluation.transformers_models import predictor
from hf_rove.hardware import has_bfloat16
from hf_rove.heads.tokens import UNKNOWN
from hf_rove.noise import Noise
from hf_rove.noise.casing import recase
from hf_rove.noise.training import NOISE_SHARE, RECASE_SHARE


def finetune(name: str, rows: Dataset, noise: Noise, epochs: float) -> Predictor:
    """`rows` have `text` and `label`, or `tokens` and `tags`."""
    tagged = "tags" in rows.column_names
    given = [tag for tags in rows["tags"] for tag in tags] if tagged else rows["label"]
    numbers = {label: i for i, label in enumerate(sorted(set(given) - {"-"}))}
    head = "Token" if tagged else "Sequence"
    transformers.set_seed(noise.seed)
    model = getattr(transformers, f"AutoModelFor{head}Classification").from_pretrained(
        name, id2label=dict(enumerate(numbers)), label2id=numbers
    )
    tokenizer, steps = AutoTokenizer.from_pretrained(name), count()

    def collate(batch: list[dict[str, Any]]) -> Any:
        own, inputs = replace(noise, epoch=next(steps)), []
        for row, draw in zip(
            batch, np.random.default_rng(own.epoch).random(len(batch)), strict=True
        ):
            words = [recase(w, draw, RECASE_SHARE) for w in row.get("tokens") or [row["text"]]]
            inputs.append(words if tagged else words[0])
        noisy = own.batch(inputs, levels=own.drawn_levels(len(batch), NOISE_SHARE))
        encoded = tokenizer(
            noisy, is_split_into_words=tagged, padding=True, truncation=True, return_tensors="pt"
        )
        labels = [
            _piece_labels(encoded.word_ids(i), row["tags"], numbers) if tagged
            else numbers[row["label"]]
            for i, row in enumerate(batch)
        ]  # fmt: skip
        return {**encoded, "labels": torch.tensor(labels)}

    lengths = [len(row) for row in rows["tokens" if tagged else "text"]]
    with TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch, num_train_epochs=epochs, per_device_train_batch_size=32, learning_rate=2e-4,
            warmup_steps=0.1, weight_decay=0.01, save_strategy="no", report_to="none",
            remove_unused_columns=False, train_sampling_strategy="group_by_length", use_cpu=True,
            bf16=has_bfloat16(torch.device("cpu")), seed=noise.seed,
        )  # fmt: skip
        trainer = Trainer(model, arguments, collate, rows.add_column("length", lengths))
        trainer.train()
    model = trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False).eval()
    return predictor(model, tokenizer, "entities" if tagged else "classes")


def _piece_labels(words: list[int | None], tags: list[str], numbers: dict[str, int]) -> list[int]:
    return [
        UNKNOWN if word is None or word == before else numbers.get(tags[word], UNKNOWN)
        for before, word in zip([None, *words], words, strict=False)
    ]
