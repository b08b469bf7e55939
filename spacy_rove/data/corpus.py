"""A user's data as the train, dev and test Docs that `spacy train` needs."""

from collections.abc import Mapping
from itertools import compress

from spacy.language import Language
from spacy.tokens import Doc

from hf_rove.data import Columns, Source, splits, task_of
from hf_rove.data.formats.record import logger
from hf_rove.data.sources import find_files, hub_id
from hf_rove.data.splitting import held_out_rows
from spacy_rove.data.docbin import read, read_docs
from spacy_rove.data.docs import labels_of, to_docs


def read_corpus(
    nlp: Language,
    source: Source,
    task: str | None = None,
    *,
    others: Mapping[str, Source] | None = None,
    dev_share: float = 0.1,
    test_share: float = 0.0,
    seed: int = 0,
    columns: Columns | None = None,
    encoding: str | None = None,
) -> tuple[str, dict[str, list[Doc]]]:
    """The task, and the Docs of each split, all with the same classes.

    `others` gives splits that lie elsewhere, as in `{"dev": "checked.csv"}`. A split that is still
    missing is held out of train, unless its share is 0.
    """
    sources = dict.fromkeys(["train", *splits(source)], source) | dict(others or {})
    datasets = {}
    for split, place in sources.items():
        datasets[split] = read(place, task, split=split, columns=columns, encoding=encoding)
        task = task_of(datasets[split])
    assert task is not None
    labels = labels_of(*datasets.values())
    if unseen := sorted(set(labels) - set(labels_of(datasets["train"]))):
        logger.warning(f"No model can learn these labels, which train lacks: {unseen[:20]}")

    docs = {}
    for split, place in sources.items():
        files = [] if hub_id(place) else find_files(place, split)
        if files and all(file.suffix.lower() == ".spacy" for file in files):
            # Docs can hold more than rows do, so they pass through untouched.
            docs[split] = [doc for file in files for doc in read_docs(file, nlp.vocab)]
        else:
            docs[split] = to_docs(nlp, datasets[split], labels)

    train = datasets["train"]
    for split, share in {"test": test_share, "dev": dev_share}.items():
        if share and split not in docs:
            held = held_out_rows(train, share, seed)
            docs[split] = list(compress(docs["train"], held))
            docs["train"] = list(compress(docs["train"], ~held))
            train = train.select((~held).nonzero()[0])
    return task, docs
