"""Each project's own command lines, run on a copy of it, in this process and for a few steps."""

import json
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import spacy
from weasel.util import load_project_config

from hf_rove import RoveModel
from hf_rove.evaluation import Results

PROJECTS = Path(__file__).parents[2] / "projects"
QUICK = {"levels": "0,0.1", "repeats": 1}


@pytest.fixture
def run(tmp_path, monkeypatch):
    def python(arguments):
        monkeypatch.setattr(sys, "argv", arguments[arguments[0] == "-m" :])
        if arguments[0] == "-c":
            return exec(arguments[1])
        with pytest.raises(SystemExit) as stop:
            start = runpy.run_module if arguments[0] == "-m" else runpy.run_path
            start(sys.argv[0], run_name="__main__")
        assert not stop.value.code
        return None

    def run(name, *targets, **variables):
        outputs = shutil.ignore_patterns("corpus", "training", "metrics", "packages")
        folder = shutil.copytree(PROJECTS / name, tmp_path / "my project", ignore=outputs)
        monkeypatch.chdir(folder)
        monkeypatch.syspath_prepend(folder / "scripts")
        for script in folder.glob("scripts/*.py"):  # two projects may have scripts of one name
            monkeypatch.delitem(sys.modules, script.stem, raising=False)
        monkeypatch.setenv("SPACY_CONFIG_OVERRIDES", "--training.max_steps 2")
        overrides = {f"vars.{key}": value for key, value in variables.items()}
        project = load_project_config(folder, overrides=overrides)
        commands = {command["name"]: command for command in project["commands"]}
        for target in targets:
            for command in map(commands.get, project["workflows"].get(target, [target])):
                assert all(Path(path).exists() for path in command.get("deps", ()))
                for line in command["script"]:
                    python(shlex.split(line)[1:])
                assert all(Path(path).exists() for path in command.get("outputs", ()))

    return run


def test_textcat(run, teacher):
    run("textcat", "demo", "evaluate-peers", encoder=teacher, **QUICK)
    assert list(Results.load("metrics").models) == ["RoVe", "spaCy", "spaCy+noise"]
    peers = Results.load("metrics/compare")
    assert list(peers.models)[3:] == ["SymSpell+spaCy", "SVM", "teacher"]
    assert peers.score("SVM", 0) > 0.5


def test_ner_crf(run, teacher):
    run("ner_crf", "all", "calibration", "train-spacy", "train-spacy-noised", "evaluate-peers",
        encoder=teacher, peer="", **QUICK)  # fmt: skip
    assert len(Results.load("metrics/compare").models) == 5
    (package,) = Path("packages").glob("*/en_rove_ner/en_rove_ner-*")
    nlp = spacy.load(package)
    assert nlp.pipe_labels["rove_ner"] == ["LOC", "ORG", "PER"]
    assert any("spacy" in name and "rove" in name for name in nlp.meta["requirements"])


def test_pretrain(run):
    run("pretrain", "all", steps=2)
    assert (
        "parcel" in RoveModel.from_pretrained("training/negative-sampling/model").words.lexicon.ids
    )


def test_vectors(run):
    run("vectors", "all", "clauses", **QUICK)
    assert json.loads(Path("metrics/clauses.json").read_text())["Factors, with RoVe"][0] > 0.5
    assert Results.load("metrics/pairs").score("RoVe", 0.1) > 0.7
    fixed = json.loads(Path("metrics/corrections.json").read_text())["errors.csv"]["RoVe"]
    assert fixed["errors"] == 8
    assert fixed["fixed"] > 0.7


def test_aspects(run):
    run("aspects", "all", "compare", seeds=1, encoder="none", **QUICK)
    assert Results.load("metrics").score("RoVe", 0) > 0.8
    assert len(Results.load("metrics/compare/seed-0").models) == 7


def test_speed(run):
    run("speed", "interfaces", "noise", races="textcat,training --repeats 1")
    results = json.loads(Path("metrics/interfaces.json").read_text())
    assert {race: next(iter(own.values()))["ratio"] for race, own in results.items()} == {
        "textcat": 1,
        "training": 1,
    }


def test_speed_of_the_other_interfaces(run, teacher):
    races = "text_classification,map,augmenter,evaluate,aspects"
    run("speed", "interfaces", "memory", races=f"{races} --repeats 1", minilm=teacher, words=5000)
    results = json.loads(Path("metrics/interfaces.json").read_text())
    assert list(results) == races.split(",")
    assert list(json.loads(Path("metrics/memory.json").read_text())["long"]) == ["5", "50", "500"]


def test_thesis(run):
    run("thesis", "quick", jobs=1)
    systems = json.loads(Path("configs/systems.json").read_text())
    for chapter, n_protocols in {"vectors": 5, "classification": 4, "ner": 4}.items():
        rows = list(
            map(json.loads, Path(f"metrics/quick/{chapter}.jsonl").read_text().splitlines())
        )
        assert (
            len({(r["system"], r["protocol"]) for r in rows}) == len(systems[chapter]) * n_protocols
        )
    assert "| RoVe as shipped |  | 100.0 / " in Path("metrics/quick/tables.md").read_text()


def test_projection_and_tuning(run, checkpoint):
    factors = " --set training.max_steps=2 --factor training.dropout=0.1,0.2 --splits 1"
    run("textcat", "long-texts", "tuning", checkpoint=str(checkpoint), factors=factors, jobs=1,
        k=2, folds="1 --epochs 1")  # fmt: skip
    assert Path("metrics/projection.md").read_text().count("\n") == 2 + 5
    assert "Grid search, 2 settings" in Path("metrics/tuning.md").read_text()
