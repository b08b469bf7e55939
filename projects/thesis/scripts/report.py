"""Turn the scores into tables, each beside the thesis's own figures."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import typer
from protocols import SINGLE_KINDS

from hf_rove.files import atomic_file

Column = tuple[str, list[tuple[str, float]]]  # its head, and each figure's protocol and level


def columns(chapter: str, settings: dict[str, Any]) -> Iterator[Column]:
    def column(head: str, protocol: str, levels: list[float], times: int = 1) -> Column:
        shown = " / ".join(f"{100 * level:g}" for level in levels)
        return f"{head}, {shown}%", [(protocol, round(times * level, 6)) for level in levels]

    levels = settings["levels"]
    if chapter == "vectors":
        yield column("In all", "noisy test", [0, *levels])
        yield column("Of each kind", "noisy test", levels, times=3)
        head = f"{' / '.join(SINGLE_KINDS)} alone, {100 * settings['kind_level']:g}%"
        yield (
            head.replace(",delete", "+delete"),
            [(k, settings["kind_level"]) for k in SINGLE_KINDS],
        )
        return
    yield column("Untouched", "noisy test", [0])
    yield column("Noisy test", "noisy test", levels)
    noisy = [level for level in settings["trained_at"] if level]
    yield column("Both noisy", "noisy training and test", noisy)
    yield column("Noisy training", "noisy training", noisy)


def table(rows: list[dict[str, Any]], heads: list[Column], published: dict[str, Any]) -> list[str]:
    runs = defaultdict(list)
    for row in rows:
        runs[row["system"], row["protocol"], row["level"]].append(100 * row["score"])
    systems = dict.fromkeys(row["system"] for row in rows)
    heads = [(head, keys) for head, keys in heads if any((s, *keys[0]) in runs for s in systems)]
    lines = [["System", "Thesis", *(head for head, _ in heads)], ["---"] * (len(heads) + 2)]
    for system in systems:
        own = [[runs[system, *key] for key in keys] for _, keys in heads]
        cells = [" / ".join(f"{mean(x):.1f}" if x else "failed" for x in cell) for cell in own]
        lines.append([system, " / ".join(map(str, published.get(system, ()))), *cells])
    return [f"| {' | '.join(cells)} |" for cells in lines]


def main(plan: Path, metrics: Path) -> None:
    settings, published = (
        json.loads(p.read_bytes()) for p in (plan, Path("configs/published.json"))
    )
    lines = []
    for chapter in published:
        path = metrics / f"{chapter}.jsonl"
        rows = list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []
        for data in dict.fromkeys(row["data"] for row in rows):
            own, heads = (
                [r for r in rows if r["data"] == data],
                [*columns(chapter, settings[chapter])],
            )
            lines += [f"### {data}: {chapter}", ""]
            lines += [*table(own, heads, published[chapter].get(data, {})), ""]
    with atomic_file(metrics / "tables.md") as draft:
        draft.write_text("\n".join(lines), "utf-8")
    print(*lines, sep="\n")


if __name__ == "__main__":
    typer.run(main)
