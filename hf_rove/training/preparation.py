"""The stages before the first training step. Each leaves files, and is skipped if they exist."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from tqdm.auto import tqdm

from hf_rove.configuration import RoveConfig
from hf_rove.data import stream
from hf_rove.files import atomic_folder
from hf_rove.modeling import RoveModel
from hf_rove.training.corpus import read_shard, write_shards
from hf_rove.training.lexicon import (
    corpus_frequencies,
    fit_edit_costs,
    start_vectors,
    with_wordfreq,
)
from hf_rove.training.recipe import LEXICON, Recipe, Source, names_files
from hf_rove.training.teacher import Teacher
from hf_rove.words.splitting import Splitter
from hf_rove.words.vocabulary import add_entries

Hosts = Callable[[str | None], Splitter | None]  # a language's host tokenizer
Shards = dict[str, list[tuple[Path, Any]]]  # by source: the paths of text, and of targets or None


def model_config(recipe: Recipe) -> RoveConfig:
    settings = {"dropout": 0.0, "lexicon_dropout": 0.05} | recipe.model
    config = RoveConfig(**settings)
    if unknown := [
        name for name in recipe.model if name != "preset" and not hasattr(RoveConfig, name)
    ]:
        raise ValueError(f"RoveConfig has no setting {unknown[0]!r}; see docs/model.md")
    if recipe.distils:
        if config.embedder != "rove":
            raise ValueError(f'distillation trains the embedder "rove", not {config.embedder!r}')
        rerank_after = max(min(1, config.num_hidden_layers), config.num_hidden_layers - 1)
        defaults = {
            "pooling": "weighted",
            "rerank_after": rerank_after if config.has_candidates else 0,
        }
        return RoveConfig(**defaults | settings)
    return config


def prepare(
    recipe: Recipe, work: Path, hosts: Hosts, accelerator: Accelerator
) -> tuple[RoveModel, Shards]:
    """The model to start from, and the shards to train on."""
    with accelerator.main_process_first():
        if not (work / "lexicon").exists():
            with atomic_folder(work / "lexicon") as draft:
                _with_lexicon(recipe, work, hosts).save_pretrained(draft)
        model = RoveModel.from_pretrained(work / "lexicon")
        texts = {source.name: _text(source, recipe, work, model) for source in recipe.sources}
    shards: Shards = {}
    for source in recipe.sources:
        own = texts[source.name][: source.max_shards]
        shards[source.name] = [(shard, None) for shard in own]
        if source.teacher is not None:
            folder = work / source.name / "targets"
            teacher = Teacher(source.teacher, source.layer, folder, accelerator.device)
            with accelerator.main_process_first():
                teacher.label(own[0])
            mine = own[accelerator.process_index :: accelerator.num_processes]
            for shard in tqdm(
                mine, f"Teacher on {source.name}", disable=not accelerator.is_main_process
            ):
                teacher.label(shard)
            shards[source.name] = [(shard, teacher.targets_path(shard)) for shard in own]
    accelerator.wait_for_everyone()
    if recipe.distils and model.words.lexicon is not None:
        with accelerator.main_process_first():
            if not (work / "start").exists():
                start_vectors(model.words.lexicon, shards.values(), model.config.language)
                with atomic_folder(work / "start") as draft:
                    model.save_pretrained(draft)
        model = RoveModel.from_pretrained(work / "start")
    return model, shards


def _with_lexicon(recipe: Recipe, work: Path, hosts: Hosts) -> RoveModel:
    model = RoveModel(model_config(recipe))
    if model.words.lexicon is None:
        return model
    by_language: dict[str | None, list[Path]] = {}
    for source in recipe.sources:
        if source.text != LEXICON:
            by_language.setdefault(source.language, []).extend(_text(source, recipe, work, model))
    merged: dict[str, float] = {}
    for language, shards in by_language.items():
        shares = corpus_frequencies(shards, hosts(language), model.config.language or language)
        if recipe.wordfreq:
            if language is None:
                raise ValueError('wordfreq needs to know each source\'s "language", such as "en"')
            shares = with_wordfreq(shares, language, recipe.lexicon_size)
        for word, share in shares.items():  # the larger share, as a text is in one language
            merged[word] = max(merged.get(word, 0), share)
    best = sorted(merged, key=merged.__getitem__, reverse=True)[: recipe.lexicon_size]
    add_entries(model.words, {word: merged[word] for word in best})
    if recipe.noise_level:
        sample = (shard for own in by_language.values() for shard in own[:: -(-len(own) // 8)])
        passages = chain.from_iterable(map(read_shard, sample))
        fit_edit_costs(model.words.lexicon, passages, recipe.noise(), model.config.language)
    return model


def _text(source: Source, recipe: Recipe, work: Path, model: RoveModel) -> list[Path]:
    return write_shards(_lines(source, model), work / source.name / "text", recipe.seed)


def _lines(source: Source, model: RoveModel) -> Iterator[str]:
    if source.text == LEXICON:
        if model.words.lexicon is None:
            raise ValueError(f"source {source.name} reads the lexicon, but the model has none")
        words = islice(model.words.lexicon.words, 1, None)
        yield from map(str.capitalize, words) if source.titled else words
    elif names_files(source.text):
        for name in source.text if isinstance(source.text, list) else [source.text]:
            yield from (row["text"] for row in stream(name, "text"))
    else:
        yield from (row["text"] for row in source.text)
