"""Rows as Docs with gold annotation, and back."""

from collections.abc import Iterable, Iterator, Sequence

from datasets import Dataset
from spacy.language import Language
from spacy.tokens import Doc, Span

from hf_rove.data import task_of
from hf_rove.data.formats.record import Row
from hf_rove.data.tags import MISSING, tags_to_spans

# Our treebank columns under the names that `Doc` takes, and those that a `Token` has.
TREEBANK = {
    "lemmas": ("lemmas", "lemma_"),
    "upos": ("pos", "pos_"),
    "xpos": ("tags", "tag_"),
    "feats": ("morphs", "morph"),
    "deps": ("deps", "dep_"),
}


def labels_of(*datasets: Dataset) -> list[str]:
    """The classes that occur in any of the data sets, sorted."""
    found: set[str] = set()
    for dataset in datasets:
        if "labels" in dataset.column_names:
            found.update(label for labels in dataset["labels"][:] for label in labels)
        elif "label" in dataset.column_names:
            found.update(dataset["label"][:])
    return sorted(found)


def to_docs(nlp: Language, dataset: Dataset, labels: Sequence[str] | None = None) -> list[Doc]:
    """One Doc for each row. Only the tokenizer of `nlp` runs, and only on rows without tokens.

    `doc.cats` has every one of `labels`, because spaCy takes an absent class for unknown and not
    for false. They default to those in `dataset`; give all splits the same, from `labels_of`.
    """
    task = task_of(dataset)
    if task in ("similarity", "pairs"):
        raise ValueError("a Doc holds one text, but these rows are pairs; use their file as it is")
    if task == "ner":
        return [_with_entities(nlp, row) for row in dataset.to_list()]
    if task == "treebank":
        return [_with_syntax(nlp, row) for row in dataset.to_list()]
    present = labels_of(dataset)
    classes = present if labels is None else labels
    if unknown := sorted(set(present) - set(classes)):
        raise ValueError(f"the data has labels {unknown} that are not in {list(classes)}; add them")
    docs = []
    for row in dataset.to_list():
        docs.append(nlp.make_doc(row["text"]))
        if task == "classification":
            true = row["labels"] if "labels" in row else [row["label"]]
            docs[-1].cats = {label: float(label in true) for label in classes}
    return docs


def _words(row: Row) -> Row:
    spaces = row.get("spaces") or [True] * len(row["tokens"])
    return {"words": row["tokens"], "spaces": spaces}


def _with_entities(nlp: Language, row: Row) -> Doc:
    doc = Doc(nlp.vocab, **_words(row))
    doc.set_ents(
        [Span(doc, *span) for span in tags_to_spans(row["tags"])],
        missing=[doc[index : index + 1] for index, tag in enumerate(row["tags"]) if tag == MISSING],
        default="outside",
    )
    return doc


def _with_syntax(nlp: Language, row: Row) -> Doc:
    given = {
        argument: ["" if value == "_" else value for value in row[column]]
        for column, (argument, _) in TREEBANK.items()
    }
    given["deps"] = ["ROOT" if dep == "root" else dep for dep in given["deps"]]
    heads = [None if h is None else h - 1 if h else index for index, h in enumerate(row["heads"])]
    return Doc(nlp.vocab, heads=heads, **_words(row), **given)  # type: ignore[arg-type]


def to_rows(docs: Sequence[Doc], task: str | None) -> Iterator[Row]:
    """The rows of `task`; by default for classes if there are any, then entities, then syntax."""
    has_classes = any(doc.cats for doc in docs)
    if has_classes and task in (None, "classification"):
        true = [[label for label, score in doc.cats.items() if score >= 0.5] for doc in docs]
        exclusive = all(len(labels) <= 1 for labels in true) and all(true)
        for doc, labels in zip(docs, true, strict=True):
            gold = (labels[0] if exclusive else labels) if doc.cats else None
            yield {"text": doc.text, "label": gold}
    elif task in (None, "ner") and _any_has(docs, ["ENT_IOB"]):
        for doc in docs:
            tags = [f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else t.ent_iob_ for t in doc]
            yield _tokens(doc) | {"tags": [MISSING if len(t) < 2 and t != "O" else t for t in tags]}
    elif task in (None, "treebank") and _any_has(docs, ["TAG", "POS", "DEP"]):
        yield from map(_syntax, docs)
    else:
        yield from ({"text": doc.text} for doc in docs)


def _any_has(docs: Iterable[Doc], attributes: list[str]) -> bool:
    return any(doc.has_annotation(name) for doc in docs if len(doc) for name in attributes)


def _tokens(doc: Doc) -> Row:
    return {"tokens": [t.text for t in doc], "spaces": [bool(t.whitespace_) for t in doc]}


def _syntax(doc: Doc) -> Row:
    row = {
        column: [str(getattr(token, attribute)) or "_" for token in doc]
        for column, (_, attribute) in TREEBANK.items()
    }
    row["deps"] = ["root" if dep == "ROOT" else dep for dep in row["deps"]]
    heads = [(0 if t.head == t else t.head.i + 1) if t.has_head() else None for t in doc]
    return _tokens(doc) | row | {"heads": heads, "misc": ["_"] * len(doc), "text": doc.text}
