import csv
import shlex
from pathlib import Path

import pytest
import spacy
from sklearn.metrics import f1_score
from spacy.training import Example
from typer.testing import CliRunner

from hf_rove.evaluation import Results
from spacy_rove.cli import app

SAMPLE = Path(__file__).parents[3] / "projects" / "textcat" / "sample"


def rows(split):
    with (SAMPLE / f"{split}.csv").open(encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def run(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A bag of words whose labels are the sample's in capitals."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    bag = {"exclusive_classes": True, "ngram_size": 1, "no_output_layer": False, "length": 4096}
    nlp.add_pipe("textcat", config={"model": {"@architectures": "spacy.TextCatBOW.v3", **bag}})
    labels = {label for _, label in rows("train")}
    examples = [
        Example.from_dict(nlp.make_doc(text), {"cats": {c.upper(): c == label for c in labels}})
        for text, label in rows("train")
    ]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(5):
        nlp.update(examples, sgd=optimizer)
    folder = tmp_path_factory.mktemp("model")
    nlp.to_disk(folder)
    return folder


def test_the_offered_mapping_gives_the_score_and_the_gate_still_writes_it(model, tmp_path):
    with pytest.raises(ValueError, match="do not match") as refusal:
        run(model, "--data", SAMPLE, "--output", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    offer = shlex.split(str(refusal.value).splitlines()[0].split("looks right:")[1])
    common = [f"bag={model}", "--data", SAMPLE, "--levels", "0.3", "--no-breakdown", *offer]

    texts, gold = zip(*rows("test"), strict=True)
    said = [max(doc.cats, key=doc.cats.get).lower() for doc in spacy.load(model).pipe(texts)]
    score = f1_score(gold, said, average="macro")
    failed = run(*common, "--output", tmp_path / "out", "--fail-under", 100 * score)
    assert failed.exit_code == 1
    assert failed.stderr.count("Failed: bag") == 1
    assert "at level 0.3" in failed.stderr
    assert f"{100 * score:.1f}" in failed.stdout
    assert Results.load(tmp_path / "out").score("bag", 0) == pytest.approx(score)
    assert run(*common, "--fail-under", f"0={score}").exit_code == 0


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--levels", "0,ten"], "'ten' is not a number"),
        (["--levels", "0,10"], "for 10%, pass 0.1"),
        (["--fail-under", "0.15=80"], "one of the levels"),
        (["--fail-under", "nan"], "from 0 to 100"),
        (["--map", "PER"], "as in --map PERSON=PER"),
        (["--output", SAMPLE / "test.csv" / "out"], "give --output a folder"),
        (["--task", "pairs"], "cannot evaluate the task"),
        (["a=one", "a=two"], "its own NAME=MODEL"),
    ],
)
def test_bad_options_are_refused_before_any_model_loads(arguments, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        run(tmp_path / "absent", "--data", SAMPLE, *arguments)


def test_the_samples_splits_share_their_labels_and_no_text():
    splits = [rows(split) for split in ("train", "dev", "test")]
    assert len({text for split in splits for text, _ in split}) == sum(map(len, splits))
    assert len({frozenset(label for _, label in split) for split in splits}) == 1
