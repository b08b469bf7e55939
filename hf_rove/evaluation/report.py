"""The files of an evaluation, the self-contained page among them."""

import base64
from importlib.resources import files
from pathlib import Path

import jinja2
from rapidfuzz.distance import Levenshtein

from hf_rove.evaluation.plot import plot
from hf_rove.evaluation.results import Results
from hf_rove.evaluation.tables import as_markdown, metric_name, percent, tables
from hf_rove.files import atomic_file, atomic_files


def write_files(results: Results, folder: Path) -> None:
    # The numbers go first and alone: they took longest, and the rest can be drawn from them again.
    with atomic_file(folder / "results.json") as path:
        path.write_bytes(results.model_dump_json(indent=1).encode())
    with atomic_files(folder) as draft:
        svg = plot(results, "svg")
        (draft / "table.md").write_bytes(as_markdown(results).encode())
        (draft / "plot.svg").write_bytes(svg)
        (draft / "plot.png").write_bytes(plot(results, "png"))
        (draft / "report.html").write_bytes(_page(results, svg).encode())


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
