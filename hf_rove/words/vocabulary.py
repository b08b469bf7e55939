"""Choose the words of a lexicon from training text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import torch

from hf_rove.configuration import RoveConfig
from hf_rove.words.alphabet import fold, tidy
from hf_rove.words.base import Embedder
from hf_rove.words.splitting import split_words

_MAX_COUNTED = 2_000_000  # distinct spellings held while counting; then the rarest half goes


def entry_form(word: str, config: RoveConfig) -> str:
    """How a model's lexicon would hold the word."""
    return tidy(word) if config.cased else fold(tidy(word), config.language)


def count_words(
    texts: Iterable[str | Sequence[str]], language: str | None, cased: bool = False
) -> Counter[str]:
    """Counts of words, folded unless `cased`, in texts or in lists of tokens."""
    spellings: Counter[str] = Counter()
    for text in texts:
        spellings.update(split_words(text) if isinstance(text, str) else text)
        if len(spellings) > _MAX_COUNTED:
            spellings = Counter(dict(spellings.most_common(_MAX_COUNTED // 2)))
    counts: Counter[str] = Counter()
    for word, count in spellings.items():
        if word.strip():
            counts[tidy(word) if cased else fold(tidy(word), language)] += count
    return counts


def add_words(
    embedder: Embedder,
    texts: Iterable[str | Sequence[str]],
    *,
    min_count: int = 1,
    max_words: int = 100_000,
) -> list[str]:
    """Add up to `max_words` of the most frequent words that occur `min_count` times or more."""
    counts = count_words(texts, embedder.config.language, embedder.config.cased)
    total = counts.total()
    frequent = counts.most_common(max_words)
    return add_entries(embedder, {word: n / total for word, n in frequent if n >= min_count})


@torch.no_grad()
def add_entries(embedder: Embedder, frequencies: Mapping[str, float]) -> list[str]:
    """Add words in their `entry_form`, with their shares of running text."""
    lexicon = embedder.lexicon
    if lexicon is None:
        return []
    new = lexicon.add(frequencies, embedder.new_entry_scale)
    embedder.config.lexicon_size = len(lexicon.priors)
    embedder.config.lexicon_bytes = len(lexicon.text)
    return new
