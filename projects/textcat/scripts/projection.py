"""The fixed-length projection beside truncation, padding and the mean, under three small models."""

import time
import zlib
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
import typer
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, train_test_split
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from hf_rove import Noise, Projection, RoveModel
from hf_rove.data import splits
from hf_rove.data.sources import find_files
from hf_rove.texts import batches_of
from hf_rove.training.trials import run_trials
from spacy_rove.cli.options import quiet_libraries
from spacy_rove.data import read

WIDTH, BATCH = 64, 32
MODELS = ("GRU", "CNN", "Transformer")
FORMS = ("Truncation", "Padding", "Mean", "Projection, as in the paper", "Projection")


class Classifier(nn.Module):
    """One layer of `kind`, then the mean and the maximum of the rows that are not padding."""

    def __init__(self, kind: str, n_inputs: int, n_labels: int) -> None:
        super().__init__()
        self.kind, self.narrow = kind, nn.Linear(n_inputs, WIDTH)
        self.layer: Any = {
            "GRU": nn.GRU(WIDTH, WIDTH, batch_first=True),
            "CNN": nn.Conv1d(WIDTH, WIDTH, 3, padding=1),
            "Transformer": nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, 0, batch_first=True),
        }[kind]
        self.output = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * WIDTH, n_labels))

    def forward(self, texts: list[Tensor]) -> Tensor:
        rows = pad_sequence(self.narrow(torch.cat(texts)).split(list(map(len, texts))), True)
        places = torch.arange(rows.shape[1])[:, None]
        real = places < torch.tensor(list(map(len, texts)))[:, None, None]
        if self.kind == "GRU":
            rows = self.layer(rows)[0]
        elif self.kind == "CNN":
            rows = self.layer(rows.mT).relu().mT
        else:
            angles = places / 1000 ** torch.linspace(0, 1, WIDTH // 2)
            rows = rows + 0.2 * torch.cat([angles.sin(), angles.cos()], 1)
            rows = self.layer(rows, src_key_padding_mask=~real[..., 0])
        pooled = (rows * real).sum(1) / real.sum(1), rows.masked_fill(~real, -1e4).amax(1)
        return self.output(torch.cat(pooled, 1))


@lru_cache(1)
def word_vectors(data: str, checkpoint: str, level: float) -> tuple[Any, ...]:
    """Each text's matrix, clean and noisy; its label; and its split."""
    parts = {split: read(data, "classification", split=split) for split in splits(data)}
    texts, labels = ([x for part in parts.values() for x in part[c]] for c in ("text", "label"))
    model, copies = RoveModel.from_pretrained(checkpoint, precision="auto"), []
    for own in (texts, Noise(level).batch(texts, range(len(texts)))):
        with torch.no_grad():
            batches = ((model.read(b).states, np.diff(b.starts).tolist()) for b in batches_of(own))
            copies.append([text for states, lengths in batches for text in states.split(lengths)])
    names = np.repeat(list(parts), list(map(len, parts.values())))
    return copies, torch.from_numpy(np.unique(labels, return_inverse=True)[1]), names


@lru_cache(1)
def formed(form: str, k: int, cut: int, *source: Any) -> tuple[list[list[Tensor]], float]:
    """Both copies in one of `FORMS`, and the seconds that one took."""
    copies, start = word_vectors(*source)[0], time.process_time()
    if form.startswith("Projection"):
        projection = Projection(k, keep_mean=form == "Projection")
        copies = [list(torch.from_numpy(projection.batch(own))) for own in copies]
    elif form != "Padding":
        copies = [[t.mean(0)[None] if form == "Mean" else t[:cut] for t in own] for own in copies]
    return copies, (time.process_time() - start) / len(copies)


def run(trial: dict[str, Any]) -> dict[str, float]:
    """Trains on clean text, and scores the epoch that is best on dev."""
    quiet_libraries()
    torch.manual_seed(trial["fold"])
    (clean, noisy), forming = formed(trial["form"], trial["k"], trial["cut"], *trial["source"])
    _, labels, names = word_vectors(*trial["source"])
    train, dev, test = (np.flatnonzero(names == split) for split in ("train", "dev", "test"))
    if trial["folds"] > 1:
        folds = StratifiedKFold(trial["folds"], shuffle=True, random_state=0).split(labels, labels)
        rest, test = list(folds)[trial["fold"]]
        train, dev = train_test_split(rest, test_size=0.1, random_state=0)
    model = Classifier(trial["model"], clean[0].shape[1], int(labels.max()) + 1)
    optimizer, random = torch.optim.AdamW(model.parameters(), 2e-3), np.random.default_rng(0)

    def batches(rows: np.ndarray) -> list[np.ndarray]:  # of like lengths, to spare padding
        rows = np.array(sorted(random.permutation(rows), key=lambda i: len(clean[i])))
        return np.array_split(rows, -(-len(rows) // BATCH))

    def score(rows: np.ndarray, texts: list[Tensor]) -> float:
        parts = batches(rows)
        with torch.no_grad():
            given = torch.cat([model.eval()([texts[i] for i in own]).argmax(1) for own in parts])
        return float(f1_score(labels[np.concatenate(parts)], given, average="macro"))

    best, weights, seconds = -1.0, {}, 0.0
    for _ in range(trial["epochs"]):
        start, parts = time.process_time(), batches(train)
        for rows in (parts[i] for i in random.permutation(len(parts))):
            logits = model.train()([clean[i] for i in rows])
            nn.functional.cross_entropy(logits, labels[rows]).backward()
            optimizer.step()
            optimizer.zero_grad()
        seconds += time.process_time() - start
        if (own := score(dev, clean)) > best:
            best, weights = own, {name: w.clone() for name, w in model.state_dict().items()}
    model.load_state_dict(weights)
    stored = len(clean) * max(text.nbytes for text in clean) / 1e6
    scores = {"clean": 100 * score(test, clean), "noisy": 100 * score(test, noisy)}
    return scores | {"training": seconds, "forming": forming, "stored": stored}


def main(
    data: str,
    output: Path,
    k: int = 10,
    cut: int = 50,
    folds: int = 1,
    checkpoint: str = "rove-en",
    level: float = 0.2,
    epochs: int = 6,
    jobs: int = -1,
    work: Path = Path("training/projection"),
) -> None:
    """With one fold, the data's own train, dev and test sets are used."""
    shared = {"source": [data, checkpoint, level], "k": k, "cut": cut, "epochs": epochs}
    files = [file for split in splits(data) for file in find_files(data, split)]
    shared["content"] = [zlib.crc32(file.read_bytes()) for file in files]
    trials = [
        shared | {"form": form, "model": model, "folds": folds, "fold": fold}
        for form, model, fold in product(FORMS, MODELS, range(folds))
    ]
    outcomes = run_trials(run, trials, work, jobs)
    if errors := [own.error for own in outcomes if own.error]:
        raise SystemExit(errors[0])
    means = {
        name: np.reshape([own.result[name] for own in outcomes], (len(FORMS), -1, folds)).mean(2)
        for name in outcomes[0].result
    }
    heads = ["Form", *MODELS, "Training, s", "Forming, s", "Stored, MB"]
    lines = [f"| {' | '.join(heads)} |", "|---" * len(heads) + "|"]
    for i, form in enumerate(FORMS):
        cells = [
            f"{a:.1f} / {b:.1f}" for a, b in zip(means["clean"][i], means["noisy"][i], strict=True)
        ]
        cells.append(" / ".join(f"{seconds:.1f}" for seconds in means["training"][i]))
        cells += [f"{means[name][i].mean():,.0f}" for name in ("forming", "stored")]
        lines.append(f"| {form} | {' | '.join(cells)} |")
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(*lines, sep="\n")


if __name__ == "__main__":
    typer.run(main)
