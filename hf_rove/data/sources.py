"""Find the data that a user means: a file, a split of a folder, or a data set on the Hub."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import datasets

from hf_rove.data.formats import SUPPORTED
from hf_rove.data.formats.record import logger, suffix_of

Source = str | os.PathLike[str]

SPLITS = {
    "train": {"train", "training"},
    "dev": {"dev", "development", "validation", "valid", "val", "testa"},
    "test": {"test", "testing", "testb"},
}
HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?")  # owner/name or owner/name:subset
NOT_DATA = re.compile(r"(readme|licen[cs]e|copying)(\.\w+)?|.*\.(md|py|ya?ml|cfg)", re.IGNORECASE)


def splits(source: Source) -> list[str]:
    """Which of train, dev and test `source` has. Data that is not split is all train."""
    if hub := hub_id(source):
        names = datasets.get_dataset_split_names(*hub)
    else:
        names = list(_files(Path(source))) if Path(source).is_dir() else []
    return [split for split in SPLITS if split in map(_split_of, names)] or ["train"]


def hub_id(source: Source) -> tuple[str, str | None] | None:
    """The data set and subset that `source` names, unless it is a path or a mistyped one."""
    path, match = Path(source), HUB_ID.fullmatch(str(source))
    if path.exists():
        return None
    if match and not path.parent.exists() and suffix_of(path) not in SUPPORTED:
        return match[1], match[2]
    raise ValueError(
        f"{source} does not exist; give a file, a folder, or a Hub data set as owner/name"
    )


def load_hub(name: str, subset: str | None, split: str | None, streaming: bool) -> Any:
    try:
        parts = datasets.load_dataset(name, subset, streaming=streaming)
    except OSError as error:
        raise ValueError(f"no such file or folder here, and the Hub gave: {error}") from error
    return parts[_pick(parts, split)[0]]


def find_files(source: Source, split: str | None) -> list[Path]:
    """A file itself, whatever the split; or a folder's files for that split."""
    path = Path(source)
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise ValueError("a pipe or a device cannot be read twice; save its data in a file")
    files = _files(path)
    if not files:
        raise ValueError("this folder has no data files; put train.csv or the like in it")
    picked = _pick(files, split)
    if unused := [name for name in files if name not in picked and not _split_of(name)]:
        logger.warning(f"{path}: not read, as their names give no split: {', '.join(unused[:10])}")
    return [files[name] for name in picked]


def _files(folder: Path) -> dict[str, Path]:
    found = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*"))}
    return {
        name: file
        for name, file in found.items()
        if file.is_file() and "/." not in f"/{name}" and not NOT_DATA.fullmatch(file.name)
    }


def _split_of(name: str) -> str | None:
    words = set(re.findall(r"[a-z]+", name.lower()))
    return next((split for split, names in SPLITS.items() if words & names), None)


def _pick(available: Iterable[str], split: str | None) -> list[str]:
    """The names that make up a split: one, or its numbered shards, or a subfolder's files."""
    names, wanted = list(available), (split or "train").lower()
    if wanted == "train" and not any(map(_split_of, names)) or (not split and len(names) == 1):
        return names
    usual = next((usual for usual, aliases in SPLITS.items() if wanted in aliases), wanted)
    picked = [name for name in names if re.split(r"[./]", name.lower())[0] == wanted]
    picked = picked or [name for name in names if _split_of(name) == usual]
    if not picked:
        raise ValueError(f"found no {wanted} split among {', '.join(names[:20])}; name one of them")
    if len({re.sub(r"\d+", "", name.split("/")[0]) for name in picked}) > 1:
        raise ValueError(f"each of {', '.join(picked[:20])} could be {wanted}; name one of them")
    return picked
