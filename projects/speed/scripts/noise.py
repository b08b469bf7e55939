"""Characters per second of RoVe's noise, nlpaug and textnoisr, on the lines of one text file."""

import json
import time
from collections.abc import Callable
from pathlib import Path

import nlpaug.augmenter.char as nac
import typer
from textnoisr.noise import CharNoiseAugmenter

from hf_rove.noise import Noise, edit_rate

Run = Callable[[list[str]], list]


def contenders(level: float) -> dict[str, Run]:
    noise, textnoisr = Noise(level), CharNoiseAugmenter(noise_level=level, seed=0)
    return {
        "rove": noise.batch,
        "rove, with offset maps": noise.aligned,
        "rove, broad": Noise(level, kinds="broad").batch,
        # nlpaug has no level. Its defaults edit 30% of the letters in 30% of the words.
        "nlpaug": nac.RandomCharAug().augment,
        "textnoisr": lambda lines: [textnoisr.add_noise(line) for line in lines],
    }


def main(
    text: Path,
    output: Path | None = None,
    level: float = 0.1,
    lines: int = 5000,
    repeats: int = 5,
) -> None:
    """Take turns on the same batch, and keep each one's best CPU time."""
    rows = [line for line in text.read_text(encoding="utf-8").splitlines() if line.strip()][:lines]
    if not rows:
        raise typer.BadParameter(f"{text} holds no text; pass a file with one text on each line")
    runs = contenders(level)
    results = {name: {"characters_per_second": 0.0} for name in runs}
    for _ in range(repeats):
        for name, run in runs.items():
            run(rows[:10])
            start = time.process_time()
            noisy = run(rows)
            speed = sum(map(len, rows)) / (time.process_time() - start)
            result = results[name]
            result["characters_per_second"] = max(result["characters_per_second"], speed)
            result["edits_per_letter"] = edit_rate(rows, [getattr(r, "text", r) for r in noisy])

    ours = results["rove"]["characters_per_second"]
    print("| Noise | M characters/s | rove is faster by | Edits per letter |\n|---|---|---|---|")
    for name, result in results.items():
        speed, rate = result.values()
        print(f"| {name} | {speed / 1e6:.1f} | {ours / speed:.1f} | {rate:.3f} |")
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
