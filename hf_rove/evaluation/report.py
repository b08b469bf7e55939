"""The files of an evaluation, the self-contained page among them."""

import base64
from importlib.resources import files
from pathlib import Path

import jinja2
from rapidfuzz.distance import Levenshtein

from hf_rove.evaluation.plot import plot
from hf_rove.evaluation.results import Results
from hf_rove.evaluation.tables import as_markdown, metric_name, percent, tables
from hf_rove.files import atomic_file


def write_files(results: Results, folder: Path) -> None:
    def write(name: str, content: bytes) -> None:
        with atomic_file(folder / name) as path:
            path.write_bytes(content)

    # The numbers go first: they took longest, and the rest can be drawn from them again.
    write("results.json", results.model_dump_json(indent=1).encode())
    write("table.md", as_markdown(results).encode())
    svg = plot(results, "svg")
    write("plot.svg", svg)
    write("plot.png", plot(results, "png"))
    write("report.html", _page(results, svg).encode())


def marked(clean: str, noisy: str) -> list[tuple[str, str, bool]]:
    """Cut both texts into matching pieces, each pair with whether it is an edit."""
    return [
        (clean[op.src_start : op.src_end], noisy[op.dest_start : op.dest_end], op.tag != "equal")
        for op in Levenshtein.opcodes(clean, noisy)
    ]


def _page(results: Results, svg: bytes) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        results=results,
        metric=metric_name(results),
        tables=tables(results),
        plot=base64.b64encode(svg).decode(),
        marked=marked,
        percent=percent,
    )
