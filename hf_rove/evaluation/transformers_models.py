"""Run transformers models on a task's inputs.

The stock pipelines take no pre-split words and pad batches of mixed lengths, so this calls the
model itself, on batches of texts of like length.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers
from transformers import AutoConfig, AutoTokenizer

import hf_rove
from hf_rove.evaluation.tasks import Predictor
from hf_rove.pretrained import locate

_BATCH_TOKENS = 4096
_NO_LIMIT = 1_000_000  # A tokenizer without a limit gives a huge number.
_TAGGER, _ASPECTS = "ForTokenClassification", "RoveForAspectExtraction"
_HEADS = {
    "classes": "ForSequenceClassification",
    "aspects": "ForSequenceClassification",
    "entities": _TAGGER,
    "upos": _TAGGER,
    "xpos": _TAGGER,
    "vectors": "",
}


def load(name: str, output: str) -> tuple[Any, Any]:
    """The model and the tokenizer of a name, folder or Hub id, with a trained head for `output`."""
    name, head = locate(name), _HEADS[output]
    try:
        config = AutoConfig.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise ValueError(
            "cannot load this model; give a model's folder, the name of a shipped "
            f"checkpoint or an installed spaCy pipeline, or a Hub id. transformers said: {error}"
        ) from error
    for architecture in config.architectures or ():
        _check_head(architecture, output)
    auto = getattr(transformers, f"AutoModel{head}")
    if head and config.architectures == [_ASPECTS]:
        auto = getattr(hf_rove, _ASPECTS)
    model, loading = auto.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
    if missing := sorted(key for key in loading["missing_keys"] if head or "pooler" not in key):
        raise ValueError(
            f"it has no weights for {', '.join(missing[:5])}, so its answers would be random; "
            "train it for this task first"
        )
    tokenizer = AutoTokenizer.from_pretrained(name)
    if head == _TAGGER and getattr(tokenizer, "add_prefix_space", True) is False:
        tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)  # RoBERTa's kin
    return model, tokenizer


def predictor(model: Any, tokenizer: Any, output: str) -> Predictor:
    _check_head(type(model).__name__, output)
    model.eval()
    if output == "vectors":
        return Predictor(getattr(model, "encode", None) or partial(_vectors, model, tokenizer))
    labels = [label for _, label in sorted(model.config.id2label.items())]
    run = _classes if output in ("classes", "aspects") else _tags
    return Predictor(partial(run, model, tokenizer, labels), labels)


def _check_head(architecture: str, output: str) -> None:
    head = _HEADS["aspects"] if architecture == _ASPECTS else architecture
    if not head.endswith(_HEADS[output]):
        raise ValueError(
            f"it is a {architecture}, which gives no {output}; this data needs a model trained "
            f"as ...{_HEADS[output]}"
        )


def _classes(model: Any, tokenizer: Any, labels: list[str], texts: list[str]) -> list[Any]:
    independent = model.config.problem_type == "multi_label_classification" or len(labels) == 1
    answers: list[Any] = [None] * len(texts)
    encoded = tokenizer(texts, **_limit(model, tokenizer))
    for rows, _, logits in _run(model, tokenizer, encoded, "logits"):
        scores = logits.sigmoid() if independent else logits.softmax(-1)
        for row, own in zip(rows, scores.tolist(), strict=True):
            answers[row] = dict(zip(labels, own, strict=True))
    return answers


def _tags(model: Any, tokenizer: Any, labels: list[str], rows: list[list[str]]) -> list[list[str]]:
    """A word takes the tag of its first piece. A long row runs in several windows, uncut."""
    limit = _limit(model, tokenizer)
    encoded = tokenizer(
        rows, is_split_into_words=True, return_overflowing_tokens=bool(limit), **limit
    )
    owners = encoded.pop("overflow_to_sample_mapping", range(len(rows)))
    best = {}
    for windows, mask, logits in _run(model, tokenizer, encoded, "logits"):
        for window, real, own in zip(windows, mask, logits.argmax(-1), strict=True):
            best[window] = own[real].tolist()
    tags: list[dict[int | None, str]] = [{} for _ in rows]
    for window, row in enumerate(owners):
        for word, label in zip(encoded.word_ids(window), best[window], strict=False):
            tags[row].setdefault(word, labels[label])
    # The tokenizer drops some words whole, such as a zero-width space.
    return [[own.get(i, "O") for i in range(len(row))] for own, row in zip(tags, rows, strict=True)]


def _vectors(model: Any, tokenizer: Any, texts: list[str]) -> np.ndarray:
    """The mean of the last hidden states."""
    vectors: dict[int, np.ndarray] = {}
    encoded = tokenizer(texts, **_limit(model, tokenizer))
    for rows, mask, states in _run(model, tokenizer, encoded, "last_hidden_state"):
        means = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
        vectors.update(zip(rows, means.numpy(), strict=True))
    return np.stack([vectors[row] for row in range(len(texts))])


def _limit(model: Any, tokenizer: Any) -> dict[str, Any]:
    length = tokenizer.model_max_length
    positions = getattr(model.config, "max_position_embeddings", None) or _NO_LIMIT
    if length > positions > 0:
        length = positions - 2  # RoBERTa's kin keep two positions for themselves.
    return {"truncation": True, "max_length": length} if length < _NO_LIMIT - 2 else {}


def _run(
    model: Any, tokenizer: Any, encoded: Any, field: str
) -> Iterator[tuple[Sequence[int], torch.Tensor, torch.Tensor]]:
    """For each batch: its rows, the mask `(batch, ids)` of real ids, and the model's `field`."""
    lengths = [max(1, len(ids)) for ids in encoded["input_ids"]]
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    can_pad = tokenizer.pad_token is not None
    start = 0
    while start < len(order):
        longest = lengths[order[start]]
        rows = order[start : start + (max(1, _BATCH_TOKENS // longest) if can_pad else 1)]
        rows = [row for row in rows if 4 * lengths[row] >= 3 * longest]  # Little padding.
        batch = tokenizer.pad(
            {name: [values[row] for row in rows] for name, values in encoded.items()},
            padding="max_length" if can_pad else False,
            max_length=longest if can_pad else None,
            return_attention_mask=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            result = model(**batch.to(model.device))[field]
        yield rows, batch["attention_mask"].bool().cpu(), result.float().cpu()
        start += len(rows)
