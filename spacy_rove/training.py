"""`rove train`: from a user's Docs to a saved pipeline, through `RoveTrainer`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from spacy.language import Language
from spacy.tokens import Doc
from tqdm.auto import tqdm
from transformers import PrinterCallback, TrainerCallback, TrainingArguments

from hf_rove.files import atomic_folder
from hf_rove.noise import Noise
from hf_rove.training.examples import Batch, Example, with_noise
from hf_rove.training.starting import start_model
from hf_rove.training.trainer import RoveTrainer
from spacy_rove.jobs import Job


@dataclass(frozen=True)
class Settings:
    """`None` takes a value that suits the data."""

    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    dropout: float = 0.2
    objectives: Sequence[Any] | None = None
    ema: float | None = 0.998
    noise_level: float = 0.3
    noise_kinds: Any = "broad"
    patience: int = 5  # scorings without a gain
    seed: int = 0


def train_pipeline(
    job: Job,
    nlp: Language,
    train: Sequence[Doc],
    dev: Sequence[Doc],
    output: Path,
    checkpoint: str | None,
    settings: Settings,
    unlabelled: Sequence[Doc] = (),
    report: Callable[[str], None] = tqdm.write,
) -> None:
    """Add the job's component to `nlp`, and save the pipeline whenever the dev score improves."""
    torch.manual_seed(settings.seed)
    examples = job.examples(train)
    words = [example.sides[0] for example in examples]
    model = start_model(
        job.model_class, checkpoint, words, nlp.lang,
        dropout=settings.dropout, precision="auto", **job.model_settings,
    )  # fmt: skip
    job.attach(nlp, model)

    batch_size = settings.batch_size or job.batch_size(examples)
    steps_an_epoch = math.ceil(len(examples) / batch_size)
    epochs = settings.epochs or job.epochs(examples, steps_an_epoch, checkpoint is not None)
    noise = Noise(settings.noise_level, settings.seed, settings.noise_kinds)
    with TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch,
            num_train_epochs=epochs,
            per_device_train_batch_size=batch_size,
            learning_rate=settings.learning_rate or job.learning_rate,
            adam_beta2=0.98,
            warmup_steps=0.05,
            weight_decay=0.01,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
            dataloader_pin_memory=False,
            seed=settings.seed,
        )
        trainer = RoveTrainer(
            model,
            arguments,
            train_dataset=examples,
            noise=noise if noise.level else None,
            objectives=job.objectives if settings.objectives is None else settings.objectives,
            unlabelled=[Example(([token.text for token in doc],)) for doc in unlabelled],
            ema=settings.ema,
        )
        trainer.remove_callback(PrinterCallback)
        keeper = KeepBest(trainer, job, nlp, job.examples(dev), output, settings.patience, report)
        trainer.add_callback(keeper)
        trainer.train()


class KeepBest(TrainerCallback):
    """Scores a clean and a noisy copy of dev, saves the best pipeline so far, and stops early."""

    def __init__(
        self,
        trainer: RoveTrainer,
        job: Job,
        nlp: Language,
        dev: list[Example],
        output: Path,
        patience: int,
        report: Callable[[str], None],
    ) -> None:
        self.trainer, self.job, self.nlp, self.output = trainer, job, nlp, output
        self.patience, self.report = patience, report
        copies = [dev]
        if trainer.noise is not None:
            noise = Noise(trainer.noise.level, -1 - trainer.noise.seed, trainer.noise.kinds)
            copies.append(with_noise(dev, noise, 1, 0, keep_words=True))
        self.copies = [Batch.of(copy, trainer.model.labels_words) for copy in copies]
        self.best, self.n_worse = (-math.inf, -math.inf), 0

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar = tqdm(total=state.max_steps, desc="Training", leave=False, disable=None)
        self.interval = math.ceil(state.max_steps / min(20, args.num_train_epochs))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()
        if state.global_step % self.interval and state.global_step < state.max_steps:
            return
        model = self.trainer.model
        with self.trainer.averaged():
            with model.predicting():
                logits = [model.logits(copy.texts) for copy in self.copies]
                pairs = list(zip(logits, self.copies, strict=True))
                scores = [self.job.score(model, *pair) for pair in pairs]
                losses = [float(model.losses(x, c.labels, c.texts.starts).mean()) for x, c in pairs]
            # On a small dev set the score stands still, so the loss breaks ties.
            standing = (float(np.mean(scores)), -float(np.mean(losses)))
            is_best = standing > self.best
            if is_best:
                self.best, self.n_worse = standing, 0
                self.job.calibrate(model, pairs)
                self.nlp.meta["performance"] = {"dev_f1": scores[0], "noisy_dev_f1": scores[-1]}
                with atomic_folder(self.output) as draft:
                    self.nlp.to_disk(draft)
        self.n_worse += not is_best
        shown = " clean, ".join(f"{100 * score:.1f}" for score in scores)
        noisy, saved = " noisy" * (len(scores) > 1), "  saved" * is_best
        self.report(f"Epoch {state.epoch:5.1f}: dev F1 {shown}{noisy}{saved}")
        # The falling learning rate brings gains late, so do not give up in the first half.
        if self.n_worse >= self.patience and 2 * state.global_step >= state.max_steps:
            control.should_training_stop = True

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.close()
