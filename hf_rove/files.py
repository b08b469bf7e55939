"""Write a file or a folder so that a kill or a full disk leaves the previous result intact.

The work is done in a hidden folder beside the target, which is on the same file system, and is
renamed into place at the end. Only a hard kill leaves that folder (`.NAME.*.partial`) behind.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, with the same file name; on success it replaces `path`."""
    target = Path(path).resolve()  # Write through a link, as `open` does.
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is a folder or a device; give the name of a file to write")
    with _workspace(target) as workspace:
        draft = workspace / Path(path).name
        yield draft
        _flush(draft)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def atomic_files(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` once they are all on the disk.

    Other files stay. Only a hard kill among the renames themselves can leave old beside new.
    """
    if Path(folder).exists() and not Path(folder).is_dir():
        raise ValueError(f"{folder} is a file; give the name of a folder to write")
    with _workspace(Path(folder, "files")) as draft:
        yield draft
        files = [file.relative_to(draft) for file in sorted(draft.rglob("*")) if file.is_file()]
        targets = {draft / file: Path(folder, file) for file in files}
        for file, target in targets.items():
            _flush(file)
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                shutil.copymode(target, file)
        for file, target in targets.items():
            file.replace(target)


@contextmanager
def atomic_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder to fill; on success it replaces `path` and ALL that was in it.

    A caller that takes `path` from a user must first check that it holds only an earlier result,
    or else write with `atomic_files`. No portable call swaps two folders, so there are
    two renames: a hard kill between them leaves the previous result in `.NAME.*.partial/old`.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_dir():
        raise ValueError(f"{path} is a file; give the name of a folder to write")
    if Path.cwd().is_relative_to(target):
        raise ValueError(f"{path} holds the working directory and cannot be replaced; name another")
    with _workspace(target) as workspace:
        draft, old = workspace / "new", workspace / "old"
        draft.mkdir()
        yield draft
        for file in filter(Path.is_file, draft.rglob("*")):
            _flush(file)
        try:
            if target.exists():
                shutil.copymode(target, draft)
                target.rename(old)
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


@contextmanager
def _workspace(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".partial", f".{target.name[:40]}.", target.parent) as folder:
        yield Path(folder)


def _flush(file: Path) -> None:
    """Reach the disk before the rename does, or a power cut could leave an empty file."""
    with file.open("rb+") as handle:
        os.fsync(handle.fileno())
