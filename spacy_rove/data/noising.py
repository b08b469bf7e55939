"""Put noise into a `.spacy` file, for `rove noise`."""

from pathlib import Path

from hf_rove.data.formats.record import located
from hf_rove.data.rewriting import check_target
from hf_rove.noise import Noise
from spacy_rove.augmenter import move_doc
from spacy_rove.data.docbin import read_docs, write_docs


def noise_docs(source: Path, output: Path, noise: Noise, protect_entities: bool) -> tuple[int, int]:
    """Write a noisy copy with the same annotation. Return how many Docs changed, of how many."""
    check_target(source, output)
    with located(source):
        docs = read_docs(source)
    rows = noise.aligned(
        [doc.text for doc in docs],
        range(len(docs)),
        protected=[
            [(e.start_char, e.end_char) for e in doc.ents if protect_entities] for doc in docs
        ],
        breaks=[[token.idx for token in doc] for doc in docs],
    )
    changed = [index for index, row in enumerate(rows) if row.text != row.clean]
    for index in changed:
        docs[index] = move_doc(docs[index], rows[index])
    write_docs(docs, output)
    return len(changed), len(docs)
