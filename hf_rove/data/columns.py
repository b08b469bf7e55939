"""The columns that each task needs, and the names under which people save them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# Our names mapped to the file's names or to numbers from 1; or all of a file's columns in order.
Columns = Mapping[str, str | int] | Sequence[str]
Named = Mapping[str, str | int]

# In the order in which they are tried when no task is given.
TASKS = {
    "treebank": ("tokens", "lemmas", "upos", "xpos", "feats", "heads", "deps", "misc"),
    "ner": ("tokens", "tags"),
    "similarity": ("text1", "text2", "label"),
    "classification": ("text", "label"),
    "pairs": ("text1", "text2"),
    "text": ("text",),
}
OPTIONAL = {"ner": ("doc", "spaces"), "treebank": ("text", "spaces")}
ALIASES = {
    "text": "sentence sentences texts review reviewtext tweet tweettext comment commenttext "
    "content body message utterance query question document текст texte metin",
    "label": "labels category categories class intent sentiment target topic polarity goldlabel "
    "score similarity similarityscore relatednessscore quality isduplicate метка класс",
    "text1": "sentence1 sentencea texta sent1 question1 premise 1string wrong noisy",
    "text2": "sentence2 sentenceb textb sent2 question2 hypothesis 2string right clean",
    "tokens": "words",
    "tags": "nertags ner labels",
    "doc": "docid documentid",
}
NAMES = [*dict.fromkeys(n for ns in (*TASKS.values(), *OPTIONAL.values()) for n in ns), "labels"]
USUAL = {*ALIASES, *" ".join(ALIASES.values()).split()}


def plain(name: str) -> str:
    """`Sentence_1` and ` sentence 1` are one name."""
    return re.sub(r"[\W_]", "", name.casefold())


def check_task(task: str | None) -> str | None:
    if task is not None and task not in TASKS:
        raise ValueError(f"unknown task {task!r}; choose from {', '.join(TASKS)}")
    return task


def check_columns(columns: Columns | None) -> Named:
    """The user's choice of columns, as a mapping."""
    if isinstance(columns, str):
        raise ValueError(f"columns is the string {columns!r}; pass a mapping: {{'text': 'review'}}")
    if not isinstance(columns, Mapping):
        return {name: number for number, name in enumerate(columns or (), 1) if name in NAMES}
    for name, column in columns.items():
        if name not in NAMES:
            raise ValueError(
                f"cannot use a column as {name!r}; put one of {', '.join(NAMES)} first and the "
                "file's name for it second, as in text=review"
            )
        if isinstance(column, int) and column < 1:
            raise ValueError(f"{name} is given as column {column}; columns are counted from 1")
    return columns


def settle(named: Named, present: Sequence[str]) -> Named:
    """The choices that are still open once a format has read its file: CoNLL uses the numbers."""
    return {n: at for n, at in named.items() if not (isinstance(at, int) and n in present)}


def find_column(name: str, present: Sequence[str], named: Named) -> list[str]:
    """The columns of a file that could be `name`: the user's choice, or else by usual names."""
    choice = named.get(name, named.get("labels") if name == "label" else None)
    if isinstance(choice, int):
        found = list(present[choice - 1 : choice])
    elif choice is not None:
        found = [choice] if choice in present else [c for c in present if plain(c) == plain(choice)]
    else:
        taken = {column for other in named for column in find_column(other, present, named)}
        free = [column for column in present if column not in taken]
        aliases = ALIASES.get(name, "").split()
        return [c for c in free if plain(c) == name] or [c for c in free if plain(c) in aliases]
    if not found:
        raise ValueError(f"there is no column {choice!r}; the columns are {_listed(present)}")
    return found


def infer_task(present: Sequence[str], named: Named) -> str:
    """The first task that has all its columns and uses all those that the user named."""
    chosen = {"label" if name == "labels" else name for name in named}
    tasks = [task for task in TASKS if chosen <= {*TASKS[task], *OPTIONAL.get(task, ())}]
    if not tasks:
        raise ValueError(f"no task uses the columns {_listed(list(named))} together; name fewer")
    found = {name for name in NAMES if find_column(name, present, named)}
    whole = [task for task in tasks if found >= set(TASKS[task])]
    # With none whole, the nearest task gives the most useful complaint.
    nearest = min(reversed(tasks), key=lambda task: len(found ^ set(TASKS[task])))
    return whole[0] if whole else nearest


def match_columns(
    needed: Iterable[str], present: Sequence[str], named: Named, optional: Iterable[str] = ()
) -> dict[str, str]:
    """Our name -> the file's name, for all the `needed` and for the `optional` that are there."""
    matched = {}
    for name in (*needed, *(name for name in optional if find_column(name, present, named))):
        found = find_column(name, present, named)
        if len(found) > 1:
            raise ValueError(
                f"each of {_listed(found)} could be the {name} column; choose one, as in "
                f"--column {name}={found[0]} (in Python, columns={{{name!r}: {found[0]!r}}})"
            )
        if not found:
            raise ValueError(
                f"found no {name} column among {_listed(present)}; name it with --column "
                f"{name}=NAME, or if the file has no header, by its number: --column {name}=1 "
                f"(in Python, columns={{{name!r}: ...}})"
            )
        matched[name] = found[0]
    return matched


def task_of(dataset: Any) -> str:
    """The task of a data set that `read` returned."""
    return infer_task(dataset.column_names, {})


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:20])
    return shown + (f" and {len(names) - 20} more" if len(names) > 20 else "")
