"""Learn aspects from unlabelled sentences."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from torch import Tensor
from torch.nn import functional as F
from tqdm.auto import tqdm

from hf_rove.heads.aspects import METHODS, RoveForAspectExtraction
from hf_rove.heads.pooling import sum_texts
from hf_rove.modeling import RoveModel
from hf_rove.noise import Noise
from hf_rove.noise.training import BROAD_NOISE, NOISE_SHARE
from hf_rove.texts import Texts
from hf_rove.training.aspect_words import WordTypes, passes
from hf_rove.words.splitting import split_words

MIN_SENTENCES, MAX_SENTENCES = 20, 40_000
N_ASPECTS, BATCH_SIZE = 14, 128
# Chosen on SemEval-2014: the share of each aspect's sentences that it moves towards, how much its
# frequency counts, and the lead that "none of them" starts with.
SURE_SHARE, PRIOR_WEIGHT, OTHER_BIAS = 0.6, 0.6, 3.5

Sentences = list[list[str]]
Seeds = Mapping[str, Sequence[str]]


def sample_texts(texts: Iterable[Any], seed: int = 0) -> list[Any]:
    """Up to `MAX_SENTENCES` of the texts or token lists that have words, from any stream."""
    draw, kept = random.Random(seed), []
    for n, row in enumerate(row for row in texts if any(map(str.isalnum, "".join(row)))):
        if n < MAX_SENTENCES:
            kept.append(row)
        elif (place := draw.randint(0, n)) < MAX_SENTENCES:
            kept[place] = row
    return kept


def train_aspects(
    sentences: Iterable[str | Sequence[str]],
    seeds: Seeds | None = None,
    *,
    checkpoint: str | RoveModel = "rove-en",
    method: str | None = None,
    n_aspects: int = N_ASPECTS,
    steps: int = 300,
    noise: Noise | None = BROAD_NOISE,
    seed: int = 0,
) -> RoveForAspectExtraction:
    """With `seeds`, a few words for each name, the labels are those names. Without, top words.

    `method` is "contrastive" where there are seeds and "abae" otherwise. `n_aspects`, `steps` and
    `noise` are ABAE's, which also trains those weights of a given model that require gradients.
    """
    method = method or ("contrastive" if seeds else "abae")
    check_seeds(seeds or {}, method, n_aspects)
    rows = [split_words(r) if isinstance(r, str) else r for r in sample_texts(sentences, seed)]
    names = list(seeds or ())
    least = max(MIN_SENTENCES, n_aspects if method == "abae" else len(names))
    if len(rows) < least:
        raise ValueError(
            f"there are {len(rows)} sentences, and these aspects need at least {least}; "
            "give more text (thousands of sentences work best)"
        )
    if not isinstance(checkpoint, RoveModel):
        checkpoint = RoveModel.from_pretrained(checkpoint, precision="auto").requires_grad_(False)
    config = checkpoint.config
    config.aspect_method = method
    config.aspect_map = [*range(len(names)), -1] if method == "contrastive" else [0] * n_aspects
    model = RoveForAspectExtraction(config)
    model.rove = checkpoint
    model.eval()
    vectors = [checkpoint.encode(list(words)).mean(0) for words in (seeds or {}).values()]
    anchors = F.normalize(torch.from_numpy(np.stack(vectors))) if vectors else None
    if method == "contrastive":
        _self_train(model, rows, anchors)
    else:
        types = WordTypes.of(model, rows)
        model.head.start(_k_means(types, n_aspects))
        _train_abae(model, rows, steps, noise, seed)
        if anchors is None:
            names, config.aspect_map = types.names(model.head.aspects), list(range(n_aspects))
        else:
            cosines = F.normalize(model.head.aspects.detach()) @ anchors.T
            config.aspect_map = map_aspects(cosines.numpy())
    config.id2label = dict(enumerate(names))
    config.label2id = {name: number for number, name in enumerate(names)}
    return model


def check_seeds(seeds: Seeds, method: str, n_aspects: int) -> None:
    if method not in METHODS:
        raise ValueError(f"the method is {method!r}; choose from {', '.join(METHODS)}")
    if method == "contrastive" and not seeds:
        raise ValueError("the contrastive method needs named aspects; name some, or choose abae")
    if method == "abae" and n_aspects < max(2, len(seeds)):
        raise ValueError(f"n_aspects is {n_aspects}; give at least {max(2, len(seeds))}")
    owners: dict[str, str] = {}
    for name, words in seeds.items():
        if isinstance(words, str) or not words or not all(map(split_words, words)):
            raise ValueError(f"the aspect {name} has the seeds {words!r}; give a list of words")
        for word in words:
            if (owner := owners.setdefault(word.lower(), name)) != name:
                raise ValueError(f"{word!r} is a seed of {owner} and of {name}; keep it in one")


def map_aspects(affinities: np.ndarray) -> list[int]:
    """From `(aspects, names)` affinities: each aspect's name, or -1. Every name gets an aspect.

    The others go to their nearest name, if they are at least half as near as its own aspect is.
    """
    own, names = linear_sum_assignment(affinities, maximize=True)
    floors = affinities[own, names][names.argsort()] / 2
    mapped = affinities.argmax(1)
    mapped[affinities.max(1) < floors[mapped]] = -1
    mapped[own] = names
    return mapped.tolist()


def _k_means(types: WordTypes, n_aspects: int) -> Tensor:
    if len(types.words) < n_aspects:
        raise ValueError(
            f"the text has {len(types.words)} different words, too few for {n_aspects} aspects; "
            "give more text, or ask for fewer"
        )
    # A fixed state: the start decides which aspects are found, so it must not follow the seed.
    k_means = KMeans(n_aspects, n_init=5, random_state=0)
    k_means.fit(types.vectors.numpy(), sample_weight=types.weights.numpy())
    return F.normalize(torch.from_numpy(k_means.cluster_centers_))


@torch.no_grad()
def _self_train(model: RoveForAspectExtraction, rows: Sentences, anchors: Any) -> None:
    """Move each aspect from its seeds half way to its surest sentences, and count them again."""

    def read(aspects: Tensor) -> Iterator[Tensor]:
        """The sentences' vectors, and their logits."""
        model.head.start(aspects)
        parts = [
            (sum_texts(words * weights[:, None], t.starts), model.head(words, weights, t.starts)[0])
            for t, words, weights in passes(model, rows)
        ]
        return map(torch.cat, zip(*parts, strict=True))

    sentences, logits = read(anchors)
    sentences = F.normalize(sentences)
    sentences -= sentences.mean(0)
    rivals = logits[:, : max(2, len(anchors))].topk(2).values
    best, margins = logits[:, :-1].argmax(1), rivals[:, 0] - rivals[:, 1]
    pulls = torch.zeros_like(anchors)
    for aspect in best.unique():
        own = best == aspect
        pulls[aspect] = sentences[own & (margins >= margins[own].quantile(1 - SURE_SHARE))].sum(0)
    _, logits = read(F.normalize(anchors + F.normalize(pulls)))
    counts = logits[:, :-1].argmax(1).bincount(minlength=len(anchors)) + MIN_SENTENCES
    model.head.bias[:-1] = PRIOR_WEIGHT * (counts / counts.float().mean()).log()
    model.head.bias[-1] = OTHER_BIAS
    model.head.anchors[:-1] = anchors


def _train_abae(
    model: RoveForAspectExtraction, rows: Sentences, steps: int, noise: Noise | None, seed: int
) -> None:
    optimizer = torch.optim.Adam([weight for weight in model.parameters() if weight.requires_grad])
    draw = np.random.default_rng(seed)
    for step in tqdm(range(steps), "Training", leave=False, disable=None):
        chosen = draw.choice(len(rows), min(len(rows), BATCH_SIZE), replace=False)
        batch = [rows[i] for i in chosen]
        if noise is not None:
            own = replace(noise, seed=seed, epoch=step)
            batch = own.batch(batch, chosen, own.drawn_levels(chosen, NOISE_SHARE))
        texts = Texts.of(batch)
        model.head.loss(*model.word_vectors(texts), texts.starts).backward()
        optimizer.step()
        optimizer.zero_grad()
