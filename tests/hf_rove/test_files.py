from pathlib import Path

import pytest

from hf_rove.files import atomic_file, atomic_folder


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_text() for p in folder.rglob("*")}


def test_a_file_appears_only_when_whole_and_keeps_its_mode(tmp_path):
    target = tmp_path / "result.txt"
    target.write_text("old")
    target.chmod(0o600)
    with atomic_file(target) as draft:
        draft.write_text("new")
        assert (draft.name, target.read_text()) == ("result.txt", "old")
    assert contents(tmp_path) == {"result.txt": "new"}
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic_file(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "real").read_text() == "new"


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_failure_leaves_the_previous_result(tmp_path, failure, whole_folder):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a").write_text("old")
    writing = atomic_folder(tmp_path / "out") if whole_folder else atomic_file(tmp_path / "out/a")
    with pytest.raises(type(failure)), writing as draft:
        (draft / "a" if whole_folder else draft).write_text("half")
        raise failure
    assert contents(tmp_path) == {"out": False, "out/a": "old"}


def test_a_folder_is_replaced_whole(tmp_path):
    for name in "ab":
        with atomic_folder(tmp_path / "out") as draft:
            (draft / name).write_text(name)
    assert contents(tmp_path) == {"out": False, "out/b": "b"}


def test_the_old_folder_returns_if_the_swap_fails(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a").write_text("old")
    rename = Path.rename
    monkeypatch.setattr(Path, "rename", lambda a, b: rename(a / "x" if a.name == "new" else a, b))
    with pytest.raises(OSError), atomic_folder(tmp_path / "out"):
        pass
    assert contents(tmp_path) == {"out": False, "out/a": "old"}


def test_wrong_targets_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    for write, target, message in [
        (atomic_file, ".", "is a folder"),
        (atomic_folder, "file", "is a file"),
        (atomic_folder, ".", "working directory"),
    ]:
        with pytest.raises(ValueError, match=message), write(target):
            pass
