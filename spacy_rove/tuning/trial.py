"""Train one config, and score it on held-out Docs at each level of noise."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Corpus, Example
from spacy.training.initialize import init_nlp
from spacy.training.loop import create_train_batches, train_while_improving
from spacy.util import import_file, registry, resolve_dot_names
from thinc.api import Config

from hf_rove.files import atomic_file
from hf_rove.noise import Noise
from spacy_rove.augmenter import noisy_docs
from spacy_rove.tuning.configs import shortened, with_data

_PATIENCE_ROWS = 200  # of the held-out Docs, for a config that stops early
_TOKEN_ATTRIBUTES = ("tag", "pos", "morph", "lemma", "dep")
_LOOP_SETTINGS = (
    "dropout", "accumulate_gradient", "patience", "max_steps", "eval_frequency", "before_update",
    "annotating_components",
)  # fmt: skip
_imported: set[str] = set()


def store(docs: Iterable[Doc], folder: Path) -> str:
    """Named by its content, so that a trial's result is never taken for other data."""
    content = DocBin(docs=docs).to_bytes()
    path = folder.resolve() / f"{hashlib.sha256(content).hexdigest()[:16]}.spacy"
    if not path.exists():
        with atomic_file(path) as draft:
            draft.write_bytes(content)
    return str(path)


def store_noisy(
    nlp: Language, docs: Sequence[Doc], noise: Noise, levels: Sequence[float], folder: Path
) -> list[str]:
    return [store(noisy_docs(nlp, docs, replace(noise, level=level)), folder) for level in levels]


def run(trial: dict[str, Any]) -> dict[str, Any]:
    """Keys: `config` as text, `train` and `held_out` paths, the `share` of the data, and `code`."""
    with trained(trial) as nlp:
        scored = [score(nlp, list(Corpus(path)(nlp))) for path in trial["held_out"]]
    return {"scores": [s for s, _ in scored], "right": [right for _, right in scored]}


def import_code(path: str | Path | None) -> None:
    if path and str(path) not in _imported:
        import_file("python_code", path)
        _imported.add(str(path))


@contextmanager
def trained(trial: dict[str, Any]) -> Iterator[Language]:
    """As `spacy train`, but with nothing saved, and the last weights in place of the best."""
    import_code(trial["code"])
    config = Config().from_str(trial["config"], interpolate=False)
    config = shortened(with_data(config, trial["train"], trial["held_out"][0]), trial["share"])
    nlp = init_nlp(config)
    training = registry.resolve(config["training"])
    (corpus,) = resolve_dot_names(config, [training["train_corpus"]])
    optimizer = training["optimizer"]

    def evaluate() -> tuple[float, dict[str, float]]:
        rows = islice(Corpus(trial["held_out"][0])(nlp), _PATIENCE_ROWS)
        return score(nlp, list(rows))[0] if training["patience"] else 0.0, {}

    batches = create_train_batches(nlp, corpus, training["batcher"], training["max_epochs"])
    steps = train_while_improving(
        nlp, optimizer, batches, evaluate, exclude=training["frozen_components"],
        **{name: training[name] for name in _LOOP_SETTINGS},
    )  # fmt: skip
    for _ in steps:
        pass
    with nlp.use_params(optimizer.averages):
        yield nlp


def score(nlp: Language, examples: list[Example]) -> tuple[float, str]:
    """The config's weighted score, and a 1 or 0 for whether each Doc is wholly right."""
    for example, doc in zip(examples, nlp.pipe([own.predicted for own in examples]), strict=True):
        example.predicted = doc
    scores: dict[str, Any] = {}
    weights = nlp.config["training"]["score_weights"]
    for _, pipe in nlp.pipeline:
        scores |= pipe.score(examples) if hasattr(pipe, "score") else {}
    total = sum(w * (scores.get(name) or 0.0) for name, w in weights.items() if w)
    assigned = {name for pipe in nlp.pipe_names for name in nlp.get_pipe_meta(pipe).assigns}
    right = "".join("01"[_is_right(example, assigned)] for example in examples)
    return total / (sum(filter(None, weights.values())) or 1), right


def _is_right(example: Example, assigned: set[str]) -> bool:
    docs = example.predicted, example.reference

    def agree(view: Any) -> bool:
        return bool(view(docs[0]) == view(docs[1]))

    checks = []
    if "doc.cats" in assigned:
        true = {label for label, value in docs[1].cats.items() if value >= 0.5}
        likely = {label for label, value in docs[0].cats.items() if value >= 0.5}
        if abs(sum(docs[0].cats.values()) - 1) < 1e-4:  # the classes are exclusive
            likely = {max(docs[0].cats, key=docs[0].cats.__getitem__)}
        checks.append(true == likely)
    if "doc.ents" in assigned:
        checks.append(agree(lambda doc: _spans(doc.ents)))
    if "doc.spans" in assigned:
        checks += [
            _spans(own) == _spans(docs[1].spans.get(k, ())) for k, own in docs[0].spans.items()
        ]
    if "token.head" in assigned:
        heads = zip(example.get_aligned_parse(projectivize=False)[0], docs[0], strict=True)
        checks.append(all(head in (None, token.head.i) for head, token in heads))
    elif "token.is_sent_start" in assigned and docs[1].has_annotation("SENT_START"):
        checks.append(agree(lambda doc: {sentence.start_char for sentence in doc.sents}))
    for name in (name for name in _TOKEN_ATTRIBUTES if f"token.{name}" in assigned):
        gold, given = example.get_aligned(name.upper()), docs[0].to_array(name.upper()).tolist()
        checks.append(all(not due or due == said for due, said in zip(gold, given, strict=True)))
    return all(checks)


def _spans(spans: Iterable[Any]) -> set[tuple[int, int, str]]:
    return {(span.start_char, span.end_char, span.label_) for span in spans}
