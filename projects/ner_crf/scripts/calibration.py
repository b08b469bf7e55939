"""The expected calibration error of `ent._.confidence`, clean and under noise."""

import numpy as np
import spacy
import typer
from spacy.tokens import Doc

from hf_rove import Noise
from hf_rove.data.tags import tags_to_spans
from hf_rove.heads.calibration import calibration_error
from spacy_rove.data import read


def main(pipeline: str, data: str, levels: str = "0,0.2") -> None:
    nlp, rows = spacy.load(pipeline), read(data, "ner", split="test")
    gold = [set(tags_to_spans(tags)) for tags in rows["tags"]]
    for level in map(float, levels.split(",")):
        docs = nlp.pipe(Doc(nlp.vocab, words) for words in Noise(level).batch(rows["tokens"][:]))
        found = [
            (ent._.confidence, (ent.start, ent.end, ent.label_) in spans)
            for doc, spans in zip(docs, gold, strict=True)
            for ent in doc.ents
        ]
        error = f"{calibration_error(*np.array(found).T):.3f}" if found else "unknown"
        print(f"Level {level:g}: {len(found):,} entities, expected calibration error {error}")


if __name__ == "__main__":
    typer.run(main)
