import errno
import os
import stat

import pytest

from imgsvd.base.saving import Destination
from imgsvd.errors import WriteError


def save(path, data, **options):
    Destination(path, **options).save(data)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.fixture(params=["hard links", "no hard links"])
def folder(request, tmp_path, monkeypatch):
    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", raising(PermissionError(errno.EPERM, "Not permitted")))
    return tmp_path


@pytest.mark.parametrize("name", ["é 图 🙂 #1 50%.png", "n" * 251 + ".png"])
def test_a_new_file_is_like_any_other(folder, name):
    save(folder / name, b"new", overwrite=False)
    assert contents(folder) == {name: b"new"}
    (folder / "other").touch()
    assert (folder / name).stat().st_mode == (folder / "other").stat().st_mode


def test_a_file_is_replaced_only_when_asked_and_keeps_its_permissions(folder):
    (path := folder / "a").write_bytes(b"old")
    path.chmod(0o600)
    with pytest.raises(WriteError, match="already exists"):
        save(path, b"new", overwrite=False)
    assert contents(folder) == {"a": b"old"}
    save(path, b"new", overwrite=True)
    assert contents(folder) == {"a": b"new"}
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_file_that_appears_meanwhile_is_not_replaced(folder, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: (folder / "a").write_bytes(b"theirs"))
    with pytest.raises(WriteError, match="already exists"):
        save(folder / "a", b"ours", overwrite=False)
    assert contents(folder) == {"a": b"theirs"}


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize(
    ("error", "seen"),
    [
        (OSError(errno.ENOSPC, "No space left"), WriteError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_leaves_the_old_file_and_no_debris(tmp_path, monkeypatch, step, error, seen):
    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(os, step, raising(error))
    monkeypatch.setattr(os, "link", raising(OSError(errno.EPERM, "Not permitted")))
    for name, overwrite in (("a", True), ("b", False)):
        with pytest.raises(seen):
            save(tmp_path / name, b"new", overwrite=overwrite)
    assert contents(tmp_path) == {"a": b"old"}


def test_an_input_is_never_replaced(tmp_path):
    (source := tmp_path / "a").write_bytes(b"old")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    (tmp_path / "here").symlink_to(tmp_path)
    for name in ("a", "soft", "hard", "here/a"):
        with pytest.raises(WriteError, match="is an input"):
            save(tmp_path / name, b"new", overwrite=True, sources=[source])
    assert source.read_bytes() == b"old"


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    (tmp_path / "link").symlink_to("a")
    save(tmp_path / "link", b"new", overwrite=True)
    assert (tmp_path / "link").is_symlink() and (tmp_path / "a").read_bytes() == b"new"


def test_hopeless_destinations_are_refused_early(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    causes = {"": "is a folder", "no/a": "no folder", "pipe": "pipe", "n" * 300: "shorter name"}
    for name, cause in (causes | {"a\0b": "no valid name"}).items():
        with pytest.raises(WriteError, match=cause):
            Destination(tmp_path / name, overwrite=True)
    assert os.listdir(tmp_path) == ["pipe"]


def test_read_only_destinations_are_refused_early(tmp_path, monkeypatch):
    (tmp_path / "old").touch()
    # Permissions would not stop root.
    monkeypatch.setattr(os, "access", lambda *_: False)
    for name, what in (("old", "file"), ("new", "folder")):
        with pytest.raises(WriteError, match=f"{what} is read-only"):
            Destination(tmp_path / name, overwrite=True)
