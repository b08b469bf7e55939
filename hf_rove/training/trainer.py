"""transformers' `Trainer`, with fresh noise at every step and the robust objectives."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import Trainer, TrainingArguments

from hf_rove.hardware import has_bfloat16
from hf_rove.heads.task import RoveForTask
from hf_rove.heads.tokens import UNKNOWN
from hf_rove.noise import Noise
from hf_rove.noise.training import BROAD_NOISE, NOISE_SHARE, RECASE_SHARE
from hf_rove.texts import spread
from hf_rove.training.averaging import Ema
from hf_rove.training.examples import Batch, Example, read_examples, with_noise
from hf_rove.training.objectives import OBJECTIVES, Objective, total_loss
from hf_rove.training.optimizer import TABLE_RATE, TableAdamW, clip_gradients, sparse_tables
from hf_rove.training.step import Pass, Step


class RoveTrainer(Trainer):
    """Takes data sets of raw text or of the tokenizer's output; see `read_examples`.

    Args:
        noise: `noise_share` of the rows get it, at a level drawn from 0 to its own. None for none.
        recase_share: The share of rows put in lower case or capitals, if there is noise.
        objectives: Names in `OBJECTIVES`, or their objects with other settings.
        unlabelled: Texts or rows for VAT and UDA, which otherwise use the training text.
        ema: The decay of a moving average of the weights. Evaluation and saving use the average,
            and the model is left with it.

    For a token model, `compute_metrics` gets one row of logits for each word, not each id.
    """

    optimizer: Any

    def __init__(
        self,
        model: RoveForTask,
        args: TrainingArguments | None = None,
        *,
        train_dataset: Any = None,
        noise: Noise | None = BROAD_NOISE,
        noise_share: float = NOISE_SHARE,
        recase_share: float = RECASE_SHARE,
        objectives: Sequence[str | Objective] = (),
        unlabelled: Iterable[Any] | None = None,
        ema: float | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(model, RoveForTask):
            raise ValueError(f"got a {type(model).__name__}; pass a RoveFor...Classification model")
        if unknown := [o for o in objectives if isinstance(o, str) and o not in OBJECTIVES]:
            raise ValueError(f"there is no objective {unknown[0]!r}; choose from {[*OBJECTIVES]}")
        self.objectives = [OBJECTIVES[o]() if isinstance(o, str) else o for o in objectives]
        self.noise, self.noise_share, self.recase_share = noise, noise_share, recase_share
        self.unlabelled = read_examples(unlabelled or (), model, labelled=False)
        if train_dataset is not None:
            train_dataset = read_examples(train_dataset, model)
        settings["data_collator"] = _collate
        super().__init__(model, args, train_dataset=train_dataset, **settings)
        if self.args.world_size > 1 or self.args.n_gpu > 1:
            raise ValueError(
                "RoveTrainer runs on one device; start one process, and show it one GPU at most. "
                "The stock Trainer can use several"
            )
        self.ema = Ema(model, ema) if ema is not None else None
        if self.ema is not None:
            self.add_callback(self.ema)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().train(*args, **kwargs)
        finally:
            sparse_tables(self.model, False)
            if self.ema is not None:  # the best checkpoint, if one was loaded, is an average
                self.ema.finish(adopt=not self.args.load_best_model_at_end)

    def create_optimizer(self, model: Any = None) -> Any:
        if self.optimizer is None:
            rate, args = self.args.learning_rate, self.args
            self.optimizer = TableAdamW(
                self.model, rate, TABLE_RATE * rate, betas=(args.adam_beta1, args.adam_beta2),
                eps=args.adam_epsilon, weight_decay=args.weight_decay,
            )  # fmt: skip
        if isinstance(getattr(self.optimizer, "optimizer", self.optimizer), TableAdamW):
            sparse_tables(self.model)
        return self.optimizer

    def _clip_grad_norm(self, model: Any) -> Tensor:
        self.accelerator.unscale_gradients()
        return clip_gradients(model, self.args.max_grad_norm or float("inf"))

    def _get_grad_norm(self, model: Any, grad_norm: Any = None) -> Any:
        return self._clip_grad_norm(model) if grad_norm is None else grad_norm

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # the stock estimate counts every table row for every id

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> Tensor:
        model, state, examples = self.model, self.state, inputs["examples"]
        key = [self.args.seed, state.global_step, len(examples[0].sides[0])]
        random = np.random.default_rng(key)
        noise = replace(self.noise or BROAD_NOISE, epoch=int(random.integers(2**62)))

        def unlabelled() -> list[Example]:
            if not self.unlabelled:
                return examples
            return [self.unlabelled[i] for i in random.choice(len(self.unlabelled), len(examples))]

        def noised(clean: list[Example]) -> list[Example]:
            return with_noise(clean, replace(noise, epoch=noise.epoch + 1), 1, 0, keep_words=True)

        seen = examples
        if self.noise is not None:
            shares = (self.noise_share, self.recase_share)
            seen = with_noise(examples, noise, *shares, model.labels if model.labels_words else ())
        quick = model.config.precision == "auto" and has_bfloat16(model.device)
        with torch.autocast(model.device.type, torch.bfloat16) if quick else nullcontext():
            progress = state.global_step / max(1, state.max_steps)
            step = Step(Pass(model, seen), unlabelled, noised, progress, random)
            return total_loss(step, self.objectives)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        if isinstance(eval_dataset, str):
            eval_dataset = self.eval_dataset[eval_dataset]
        rows = self.eval_dataset if eval_dataset is None else eval_dataset
        return super().get_eval_dataloader(rows and read_examples(rows, self.model))

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        return super().get_test_dataloader(read_examples(test_dataset, self.model, labelled=None))

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        with self.averaged():
            return super().evaluation_loop(*args, **kwargs)

    def save_model(self, *args: Any, **kwargs: Any) -> None:
        with self.averaged():
            super().save_model(*args, **kwargs)

    def averaged(self) -> Any:
        """A context in which the model has its averaged weights, if they are kept."""
        return self.ema.applied() if self.ema is not None else nullcontext()

    @torch.no_grad()
    def prediction_step(self, model: Any, inputs: Any, loss_only: bool, **_: Any) -> Any:
        model = self.model
        texts, row_starts, labels = Batch.of(inputs["examples"], model.labels_words)
        logits = model.logits(texts, row_starts)
        loss = None if labels is None else model.losses(logits, labels, texts.starts).mean()
        if loss_only:
            return loss, None, None
        if model.labels_words:
            places = texts.starts[:-1, None] + np.arange(np.diff(texts.starts).max())
            index = np.where(places < texts.starts[1:, None], places, -1)
            chances = model.label_chances(model.decode(logits, texts.starts))
            logits = spread(torch.from_numpy(chances + 1e-12).to(logits).log(), index)
            labels = labels if labels is None else np.append(labels, UNKNOWN)[index]
        return loss, logits, None if labels is None else torch.as_tensor(labels).to(logits.device)


def _collate(examples: list[Example]) -> dict[str, Any]:
    return {"examples": examples}
