"""Fill a new model's lexicon before pretraining: its words, its edit costs and its vectors."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn import functional as F

from hf_rove.noise import Noise
from hf_rove.training.corpus import read_shard
from hf_rove.training.teacher import principal_axes
from hf_rove.words.alphabet import fold, spell, tidy
from hf_rove.words.edits import fit_costs
from hf_rove.words.lexicon import Lexicon
from hf_rove.words.splitting import Splitter, split_words, word_spans
from hf_rove.words.vocabulary import count_words

_HOST_SHARDS = 4  # tokens such as "n't" are frequent, so a sample finds them


def corpus_frequencies(
    shards: Sequence[Path], host: Splitter | None, language: str | None
) -> dict[str, float]:
    """Each word's share of the text. Where there is plenty of text, words seen once are dropped."""
    counts = count_words(chain.from_iterable(map(read_shard, shards)), language)
    least, total = 2 if counts.total() > 100_000 else 1, counts.total()
    shares = {word: n / total for word, n in counts.items() if n >= least}
    if host is not None:
        sample = chain.from_iterable(map(read_shard, shards[:: -(-len(shards) // _HOST_SHARDS)]))
        tokens = count_words(([text[a:b] for a, b in host(text)] for text in sample), language)
        total = tokens.total()
        for token, n in tokens.items():
            if n >= 3:
                shares[token] = max(shares.get(token, 0), n / total)
    return shares


def with_wordfreq(shares: Mapping[str, float], language: str, n_words: int) -> dict[str, float]:
    """Average with wordfreq's list, less the misspellings that such a list gathers from the web."""
    try:
        import wordfreq
    except ImportError as error:
        raise ValueError('wordfreq is missing; run pip install ".[pretrain]"') from error

    listed = islice(wordfreq.get_frequency_dict(language).items(), 2 * n_words)
    mixed = Counter({word: share / 2 for word, share in shares.items()})
    for word, share in listed:
        if word.isalpha():
            mixed[fold(tidy(word), None)] += share / 2  # type: ignore[assignment]
    everything = Lexicon(1, 0, 1)
    words = everything.add(mixed)
    matches = everything.match(spell(words, None))
    own = (torch.from_numpy(matches.scores).softmax(1).numpy()[:, :-1] * (matches.costs == 0)).sum(
        1
    )
    return {
        word: mixed[word]
        for word, share in zip(words, own, strict=True)
        if share > 0.9 or shares.get(word, 0) > 0.1 * mixed[word]
    }


def fit_edit_costs(
    lexicon: Lexicon, passages: Iterable[str], noise: Noise, language: str | None
) -> None:
    """Set the costs to the odds of each edit under the training noise at a level of 10%."""
    clean = [split_words(fold(passage, language)) for passage in passages]
    noisy = replace(noise, level=0.1).batch(clean)
    pairs = zip(chain.from_iterable(noisy), chain.from_iterable(clean), strict=True)
    costs = fit_costs((fold(wrong, language), right) for wrong, right in pairs)
    lexicon.costs.copy_(torch.from_numpy(costs))
    lexicon.forget()


@torch.no_grad()
def start_vectors(
    lexicon: Lexicon, sources: Iterable[Sequence[tuple[Path, Path]]], language: str | None
) -> None:
    """Start each entry at the PCA of its mean targets, given each source's (text, targets) shards.

    A rare word gets a few gradient steps in all, so most of what it will know comes from here.
    """
    means = []
    for shards in sources:
        sums, counts = torch.zeros(()), torch.zeros(len(lexicon.words))
        for text, targets in shards:
            joined = fold("\n".join(read_shard(text)), language)
            entries = torch.tensor([lexicon.ids.get(joined[a:b], 0) for a, b in word_spans(joined)])
            states = F.normalize(load_file(targets)["words"].float())
            sums = sums + states.new_zeros(len(counts), states.shape[1]).index_add(
                0, entries, states
            )
            counts += entries.bincount(minlength=len(counts))
        means.append(sums / (counts[:, None] + 0.3))
    rows = torch.cat(means, 1)
    rows -= rows.mean(0)
    variances, axes = principal_axes(rows, lexicon.vectors.embedding_dim)
    rows = rows @ axes / variances**0.2
    lexicon.vectors.weight[:, : rows.shape[1]] = 0.3 * rows / rows.std()
