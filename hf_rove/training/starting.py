"""The model that training on a user's data starts from, for spaCy and transformers alike."""

from collections.abc import Iterable, Sequence
from typing import Any

from hf_rove.checkpoint import quietly
from hf_rove.configuration import RoveConfig

DOMAIN_COUNT = 3


def start_model(
    model_class: Any,
    checkpoint: str | None,
    texts: Iterable[str | Sequence[str]],
    language: str | None = None,
    **settings: Any,
) -> Any:
    """Load `checkpoint`, or start at random, and add the clean training `texts` to the lexicon."""
    known = {"preset", "id2label", "label2id", "num_labels", "problem_type"}
    if unknown := [
        name for name in settings if name not in known and not hasattr(RoveConfig, name)
    ]:
        raise ValueError(f"RoveConfig has no setting {unknown[0]!r}; see docs/model.md")
    settings = {"language": language} | settings
    if checkpoint is None:
        model = model_class(RoveConfig(**settings))
    else:
        with quietly():
            model = model_class.from_pretrained(checkpoint, **settings)
        if model.config.frozen:  # new entries could not be trained
            return model
    # A checkpoint needs only the domain's own frequent words; rare ones are often typos.
    model.base_model.add_words(texts, min_count=1 if checkpoint is None else DOMAIN_COUNT)
    return model
