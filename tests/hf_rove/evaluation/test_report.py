import base64
import json
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from hf_rove.evaluation import Results, evaluate_models
from hf_rove.evaluation.report import marked

NAME = r"_<b>a|b</b> $\frac$ [red]*x*"
TEXT = "<i>wonderful</i> & <!-- fine"


@pytest.fixture(scope="module")
def results():
    def model(texts):
        return ["<u>yes" if "wonderful" in text else "no" for text in texts]

    data = {"text": [TEXT, "dull"] * 10, "label": ["<u>yes", "no"] * 10}
    models = {NAME: model, "two\nlines\x1b[31m": model}
    return evaluate_models(models, data, levels=[0.1], repeats=2, title="</title><b>")


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "notes.txt").write_text("mine")
    results.save(folder)
    return folder


def test_results_load_back_and_other_files_stay(results, folder):
    assert Results.load(folder) == results
    assert (folder / "notes.txt").read_text() == "mine"
    assert (folder / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_another_version_is_refused(results, tmp_path):
    (tmp_path / "results.json").write_text(json.dumps(results.model_dump() | {"version": 2}))
    with pytest.raises(ValueError, match="format version 2"):
        Results.load(tmp_path)


def test_the_page_stands_alone_and_keeps_text_as_text(results, folder):
    page = BeautifulSoup((folder / "report.html").read_text("utf-8"), "html.parser")
    assert not page.select("b, i, u, script, link, [href]")
    [image] = page.select("[src]")
    svg = base64.b64decode(image["src"].removeprefix("data:image/svg+xml;base64,"))
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    cells = [cell.text for cell in page.select("table td")]
    assert cells[:2] == [NAME, "100.0"]
    assert cells[2].startswith(f"{100 * results.score(NAME, 0.1):.1f} ±")
    flip = results.models[NAME].flips[0]
    assert [div.text for div in page.select(".text")[:2]] == [TEXT, flip.noisy]
    assert page.select_one(".flips tbody tr").select("ins, del")


def test_markdown_and_the_terminal_keep_text_as_text(results, folder):
    html = MarkdownIt("commonmark").enable("table").render((folder / "table.md").read_text("utf-8"))
    rows = BeautifulSoup(html, "html.parser").select_one("tbody").select("tr")
    assert [row.td.text for row in rows] == [NAME, r"two\nlines\x1b[31m"]
    assert NAME in str(results)
    assert "\x1b" not in str(results)


def test_edits_are_marked():
    pieces = marked("great food", "grat foxd")
    assert [(clean, noisy) for clean, noisy, edited in pieces if edited] == [("e", ""), ("o", "x")]
