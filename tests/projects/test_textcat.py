"""The workflow's own command lines, run in this process for a few steps."""

import shlex
import shutil
from pathlib import Path

import spacy.cli
from typer.testing import CliRunner
from weasel.util import load_project_config

import spacy_rove.cli
from hf_rove.evaluation import Results

PROJECT = Path(__file__).parents[2] / "projects" / "textcat"
APPS = {"spacy": spacy.cli.app, "spacy_rove": spacy_rove.cli.app}


def test_the_workflow_writes_what_it_declares(tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "configs", tmp_path / "configs")
    shutil.copytree(PROJECT / "sample", tmp_path / "my data")
    shutil.copy(PROJECT / "project.yml", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPACY_CONFIG_OVERRIDES", "--training.max_steps 2")
    overrides = {"vars.data": "my data", "vars.levels": "0,0.1", "vars.repeats": 1}
    project = load_project_config(tmp_path, overrides=overrides)
    commands = {command["name"]: command for command in project["commands"]}
    for command in map(commands.get, project["workflows"]["all"]):
        assert all(Path(path).exists() for path in command.get("deps", ()))
        for line in command["script"]:
            _, _, module, *arguments = shlex.split(line)
            result = CliRunner().invoke(APPS[module], arguments, catch_exceptions=False)
            assert result.exit_code == 0, result.output
        assert all(Path(path).exists() for path in command["outputs"])
    results = Results.load("metrics")
    assert (list(results.models), results.rows) == (["RoVe", "spaCy", "spaCy+noise"], 72)
