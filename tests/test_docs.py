"""Each page's examples, run in order in a folder that has the files they name."""

import lzma
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

from spacy_rove.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# On the other pages, commands train at length or need the Hub, so only their options are checked.
COMMANDS_RUN = ("README.md", "data.md", "clauses.md")


def examples(page):
    return re.findall(r"```(python|sh|bash)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def files(tmp_path, monkeypatch, tickets, trips):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(tickets)
    for name in ("tickets.csv", "test.csv", "reviews.csv"):
        table.to_csv(name, index=False)
    table.set_axis(["Subject", "Queue"], axis=1).to_csv("queues.csv", index=False)
    table[["label", "text"]].to_csv("bare.tsv", sep="\t", index=False, header=False)
    Path("data").mkdir()
    pd.DataFrame(trips).to_json("data/test.jsonl", orient="records", lines=True)
    rows = ("".join(map("{0} X {1} O\n".format, *row.values())) for row in trips)
    Path("nested.conll").write_text("\n".join(rows))
    Path("corpus.txt.xz").write_bytes(lzma.compress(b"a line\n"))
    shutil.copy(ROOT / "projects/vectors/sample/parsed.conllu", "treebank.conllu")


@pytest.fixture
def local_ray(monkeypatch):
    """One machine, on loopback, with no dashboard and no usage reports."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    ray.init("local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    yield
    ray.shutdown()


def run_command(words, in_earnest):
    command = get_command(app)
    if in_earnest:
        assert not command.main(words, "rove", standalone_mode=False)
        return
    while words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    command.make_context("rove", words)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, request):
    names = {}
    for language, example in examples(page):
        if "import ray" in example:
            request.getfixturevalue("local_ray")
        if language == "python":
            exec(example, names)
        for line in re.findall(r"^rove (.*)", example.replace("\\\n", ""), re.MULTILINE):
            run_command(shlex.split(line, comments=True), page.name in COMMANDS_RUN)


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                assert anchor in [own.replace(" ", "-") for own in headings], (page.name, anchor)
