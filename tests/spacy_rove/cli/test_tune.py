import json

import pytest
from spacy.util import load_config
from typer.testing import CliRunner

from spacy_rove.cli import app
from spacy_rove.tuning import trial

CONFIG = """
[paths]
train = null
dev = null

[nlp]
lang = "en"
pipeline = ["textcat"]

[components]

[components.textcat]
factory = "textcat"

[components.textcat.model]
@architectures = "rove.TextCat.v1"
settings = {"hidden_size": 16, "n_buckets": 64, "intermediate_size": 16}

[training]
max_steps = 24
patience = 0

[training.optimizer]
@optimizers = "Adam.v1"
learn_rate = 0.0
"""
RATE, ENCODER = "training.optimizer.learn_rate", "components.textcat.model.settings.encoder"


@pytest.fixture
def tune(tmp_path, tickets):
    (tmp_path / "start.cfg").write_text(CONFIG)
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, tickets)))
    arguments = ["tune", tmp_path / "start.cfg", "--train", tmp_path / "rows.jsonl", "--jobs", 1]
    arguments += ["--output", tmp_path / "out", "--splits", 1, "--levels", "0,0.1"]

    def tune(*more):
        return CliRunner().invoke(app, [*map(str, arguments), *more], catch_exceptions=False).output

    return tune


def test_it_finds_the_rate_that_learns_survives_a_failure_and_resumes(tune, tmp_path, monkeypatch):
    factors = ["--factor", f"{RATE}=0.0,0.02", "--factor", f"{ENCODER}=gated_bisru,nonsense"]
    printed = tune(*factors)
    result = json.loads((tmp_path / "out/tuning.json").read_text())
    assert result["best"]["values"] == {RATE: 0.02, ENCODER: "gated_bisru"}
    assert printed.count("encoder is 'nonsense'") == 2
    gained, lost, p = result["confirmation"]
    assert gained > 30 > lost and p < 0.001
    tuned = load_config(tmp_path / "out/tuned.cfg")
    assert tuned["training"]["optimizer"]["learn_rate"] == 0.02
    assert tuned["training"]["max_steps"] == 24
    assert tuned["corpora"]["train"]["path"] == "${paths.train}"

    monkeypatch.setattr(trial, "run", lambda _: 1 / 0)
    tune(*factors)
    assert json.loads((tmp_path / "out/tuning.json").read_text())["best"] == result["best"]


@pytest.mark.parametrize(
    ("factor", "message"),
    [
        ("training.dropuot=0.1,0.2", "no key training.dropuot; beside 'dropuot' it has .*dropout"),
        ("training.dropout=0.1", "two or more"),
        ("corpora.train.augmenter.level=0,1", "what should hold it is null"),
        ("components.textcat.model.settings.dropout=0,0.5", "tune training.dropout"),
        ("training.dropout", "name each key once"),
        (f"{ENCODER}=this,that", "every trial failed.*encoder is 'this'"),
    ],
)
def test_a_bad_factor_is_named(tune, factor, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        tune("--factor", factor)
