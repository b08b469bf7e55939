"""Train the vectors that some chapters need, run their trials, and keep every score."""

import json
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import protocols
import typer
import vectors

from hf_rove.files import atomic_file
from hf_rove.training.trials import Outcome, fingerprint, run_trials

Names = dict[str, Any]


def trials_of(
    plan: dict[str, Any], root: Path, chapter: str, repeats: int, scored: str
) -> Iterator[tuple[Names, protocols.Trial]]:
    systems = json.loads(Path("configs/systems.json").read_bytes())[chapter]
    settings = plan[chapter]
    for seed, (title, data), (name, system) in product(
        range(repeats), settings["sets"].items(), systems.items()
    ):
        language = data["language"]
        if system.get("language", language) != language:
            continue
        text = plan["text"][language] | {"path": str(root / plan["text"][language]["path"])}
        if "vectors" in system:
            own = system["vectors"] | {"language": language, "text": text}
            own["settings"] = plan["pretraining"].get(own["kind"])
            if own["kind"] == "rove":
                own["model"] = own["model"] | plan.get("shrink", {})
                steps = own["settings"]["steps"] * system.get("steps_times", 1)
                own["settings"] = own["settings"] | {"steps": steps}
            system = system | {"vectors": own}
        trial = {
            "chapter": chapter, "data": data | {"path": str(root / data["path"])}, "text": text,
            "system": system, "seed": seed, "scored": scored, "levels": settings["levels"],
        }  # fmt: skip
        names = {"chapter": chapter, "data": title, "system": name, "seed": seed}
        if chapter == "vectors":
            yield names, trial | {"kind_level": settings["kind_level"]}
        else:
            yield from ((names, trial | {"level": level}) for level in settings["trained_at"])


def failures(names: list[Any], outcomes: list[Outcome]) -> list[str]:
    pairs = zip(names, outcomes, strict=True)
    return [f"{name} failed:\n{outcome.error}" for name, outcome in pairs if outcome.error]


def main(
    plan: Path,
    data: Path,
    output: Path,
    chapters: str = "vectors,classification,ner",
    repeats: int = 1,
    jobs: int = -1,
    scored: str = "test",
) -> None:
    settings, errors = json.loads(plan.read_bytes()), []
    for chapter in chapters.split(","):
        names, trials = zip(*trials_of(settings, data, chapter, repeats, scored), strict=True)
        starts = (trial["system"].get("vectors") for trial in trials)
        needed = [*{fingerprint(v): v for v in starts if v and v["kind"] != "shipped"}.values()]
        for own in needed:
            vectors.sample_path(**own["text"])
        errors += failures(needed, run_trials(vectors.train, needed, vectors.FOLDER, jobs))
        outcomes = run_trials(protocols.run, trials, Path("training/trials"), jobs)
        errors += failures(list(names), outcomes)
        rows = [n | row for n, own in zip(names, outcomes, strict=True) for row in own.result or ()]
        with atomic_file(output / f"{chapter}.jsonl") as draft:
            draft.write_text("".join(json.dumps(row) + "\n" for row in rows))
    if errors:
        sys.exit("\n".join([*errors, f"{len(errors)} failed. Run again to try only those."]))


if __name__ == "__main__":
    typer.run(main)
