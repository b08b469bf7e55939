"""Memory over a stream of ever-new noisy text, and the cost of ever longer texts."""

import json
import time
import tracemalloc
from itertools import count, cycle, islice
from pathlib import Path

import psutil
import typer

from hf_rove import Noise, RoveModel
from hf_rove.data import read
from spacy_rove.cli.options import quiet_libraries


def main(text: str, words: int = 10_000_000, output: Path | None = None) -> None:
    quiet_libraries()
    lines, model = (
        read(text, "text")["text"][:],
        RoveModel.from_pretrained("rove-en", precision="auto"),
    )
    stream, n_read, resident = cycle(lines), 0, []
    for epoch in count():
        batch = list(islice(stream, 2000))
        model.encode(Noise(0.2, epoch=epoch).batch(batch, range(len(batch))))
        n_read += sum(len(line.split()) for line in batch)
        if n_read * 10 >= words * (len(resident) + 1):
            resident.append(round(psutil.Process().memory_info().rss / 2**20))
        if n_read >= words:
            break
    print(f"Resident MB after each tenth of {n_read:,} words: {resident}")

    long = {}
    for length in (words // 1000, words // 100, words // 10):
        document = Noise(0.1)(" ".join(islice(cycle(" ".join(lines).split()), length)))
        start = time.process_time()
        model.encode(document)
        seconds = time.process_time() - start
        tracemalloc.start()
        model.encode(document)
        long[length] = {"seconds": seconds, "MB": tracemalloc.get_traced_memory()[1] / 2**20}
        tracemalloc.stop()
        print(f"One text of {length:,} words: {seconds:.2f} s, {long[length]['MB']:,.0f} MB")
    if output:
        output.write_text(json.dumps({"resident": resident, "long": long}, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
