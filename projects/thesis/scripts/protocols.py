"""One system on one data set under the thesis's protocols. Each gives rows of scores."""

import time
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import torch
from datasets import Dataset
from transformers import PrinterCallback, TrainingArguments
from vectors import checkpoint, speller

from hf_rove import Noise, RoveModel, RoveTokenizer, RoveTrainer
from hf_rove import RoveForSequenceClassification as Classifier
from hf_rove import RoveForTokenClassification as Tagger
from hf_rove.data import read
from hf_rove.data.splitting import sample_rows
from hf_rove.evaluation import Predictor, evaluate_models
from hf_rove.evaluation.transformers_models import predictor
from hf_rove.heads.scheme import iob_labels
from hf_rove.training.starting import start_model
from spacy_rove.baselines.bayes import naive_bayes
from spacy_rove.baselines.word_vectors import with_cnn
from spacy_rove.cli.options import quiet_libraries

SINGLE_KINDS = ("insert", "delete", "insert,delete", "swap")  # section 2.8
TABLE_WIDTH, CHARACTER_FILTERS = 128, 64

Trial = dict[str, Any]


def run(trial: Trial) -> list[dict[str, Any]]:
    quiet_libraries()
    torch.manual_seed(trial["seed"])
    return (compare_vectors if trial["chapter"] == "vectors" else train_and_test)(trial)


def rows_of(trial: Trial, split: str) -> Dataset:
    limit = trial["data"].get("limits", {}).get(split)
    split = trial["scored"] if split == "test" else split
    return sample_rows(read(trial["data"]["path"], split=split), limit)


def scores(
    protocol: str, model: Predictor, rows: Dataset, noise: Noise, levels: list[float], **task: Any
) -> list[dict[str, Any]]:
    results = evaluate_models(
        {"system": model}, rows, levels=levels, repeats=1, noise=noise, breakdown=False, **task
    )
    points = results.models["system"].points
    return [{"protocol": protocol, "level": p.level, "score": p.score} for p in points]


def compare_vectors(trial: Trial) -> list[dict[str, Any]]:
    """Chapter 2: mean word vectors, trained on clean text and tested on noisy."""
    system, task, rows = trial["system"], trial["data"].get("task", {}), rows_of(trial, "test")
    model = Predictor(RoveModel.from_pretrained(checkpoint(system["vectors"])).encode)
    if system.get("speller"):
        model = speller(trial["data"]["language"], **trial["text"]).before(model)
    if "text" in rows.column_names:
        model, task = (
            naive_bayes(model, rows_of(trial, "train"), **task),
            task | {"task": "ranking"},
        )
    if cut := trial["data"].get("similar_from"):  # ROC AUC needs two classes
        similar = [float(label >= cut) for label in rows["label"]]
        rows = rows.remove_columns("label").add_column("label", similar)
    noise = Noise(seed=trial["seed"], kinds="thesis_vectors")
    # Read for each kind, the thesis's level is a third of ours.
    levels = [round(n * level, 6) for level in trial["levels"] for n in (1, len(noise.kinds))]
    found = scores("noisy test", model, rows, noise, levels, **task)
    for kinds in SINGLE_KINDS if trial["data"].get("by_kind") else ():
        alone = replace(noise, kinds=kinds)
        found += scores(kinds, model, rows, alone, [trial["kind_level"]], **task)[1:]
    return found


def train_and_test(trial: Trial) -> list[dict[str, Any]]:
    """Chapters 3 and 4. Training is on untouched data at level 0, and else on one noisy copy."""
    tagged, level = trial["chapter"] == "ner", trial["level"]
    column = "tokens" if tagged else "text"
    noise = Noise(level, trial["seed"], f"thesis_{trial['chapter']}")
    train, test = rows_of(trial, "train"), rows_of(trial, "test")

    def changed(rows: Dataset, values: list[Any]) -> Dataset:
        return Dataset.from_dict(rows.to_dict() | {column: values})

    def checked(rows: Dataset) -> Dataset:
        if not (level and trial["data"].get("spellcheck")):
            return rows
        checker = speller(trial["data"]["language"], **trial["text"])
        return changed(rows, list(map(checker, rows[column][:])))

    train = checked(train)
    model = build(trial, train)
    noisy = replace(noise, epoch=1).batch(train[column][:], range(len(train)))
    start = time.process_time()
    fit(model, changed(train, noisy), trial)
    timing = {"protocol": "training", "level": level, "score": time.process_time() - start}
    ready = predictor(model, RoveTokenizer(), "entities" if tagged else "classes")
    if not level:
        return [timing, *scores("noisy test", ready, test, noise, trial["levels"])]
    (untouched,) = scores("noisy training", ready, test, noise, [])
    both = scores("noisy training and test", ready, checked(test), noise, [level])[1]
    return [timing, untouched | {"level": level}, both]


def build(trial: Trial, train: Dataset) -> Any:
    system, tagged = trial["system"], trial["chapter"] == "ner"
    if tagged:
        labels = iob_labels(sorted({tag[2:] for tags in train["tags"][:] for tag in tags} - {""}))
    else:
        labels = sorted(set(train["label"][:]))
    settings = system["model"] | {"id2label": dict(enumerate(labels)), "precision": "auto"}
    if table := system.get("table"):
        width = TABLE_WIDTH + CHARACTER_FILTERS * table.endswith("cnn")
        settings |= {"embedder": table, "hidden_size": width, "cased": True}
        settings |= {"lexicon_width": TABLE_WIDTH % width, "encoder": "sru", "num_hidden_layers": 0}
    start = checkpoint(system["vectors"]) if "vectors" in system else None
    texts = [" ".join(row) for row in train["tokens"][:]] if tagged else train["text"][:]
    with TemporaryDirectory() as folder:
        if system.get("chars"):
            with_cnn(RoveModel.from_pretrained(start), CHARACTER_FILTERS).save_pretrained(folder)
            start = folder
        language = trial["data"]["language"]
        return start_model(Tagger if tagged else Classifier, start, texts, language, **settings)


def fit(model: Any, rows: Dataset, trial: Trial) -> None:
    with TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch, warmup_steps=0.05, save_strategy="no", logging_strategy="no",
            report_to="none", disable_tqdm=True, dataloader_pin_memory=False, seed=trial["seed"],
            **trial["data"]["training"],
        )  # fmt: skip
        arguments.num_train_epochs *= trial["system"].get("epochs_times", 1)
        trainer = RoveTrainer(model, arguments, train_dataset=rows.to_list(), noise=None)
        trainer.remove_callback(PrinterCallback)
        trainer.train()
