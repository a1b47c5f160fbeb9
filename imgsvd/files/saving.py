"""Putting bytes on disk: all of them or none, and never over an input."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from imgsvd.errors import WriteError

HOW_TO_OVERWRITE = "(--force, or overwrite=True in Python)"

_ADVICE = {
    errno.ENOSPC: "Free some space, or choose another drive.",
    errno.EDQUOT: "Free some space, or choose another drive.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
}


def check_destination(
    path: str | os.PathLike[str], *, overwrite: bool, sources: Iterable[Path] = ()
) -> None:
    """Raise now what `save` would raise after the work is done."""
    with _reported(path):
        _checked_target(Path(path), overwrite, sources)


def save(
    path: str | os.PathLike[str], data: bytes, *, overwrite: bool, sources: Iterable[Path] = ()
) -> None:
    """Write beside the destination and rename, so that a failure leaves everything as it was."""
    path, sources = Path(path), tuple(sources)
    with _reported(path):
        target = _checked_target(path, overwrite, sources)
        # The name is not derived from the target's, which may already be as long as a name can be.
        draft = target.with_name(f".imgsvd-{os.urandom(8).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                _copy_permissions(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if overwrite:
                draft.replace(_checked_target(path, overwrite, sources))
            else:
                _rename_unless_taken(draft, target)
        finally:
            with suppress(OSError):
                draft.unlink()


def _checked_target(path: Path, overwrite: bool, sources: Iterable[Path]) -> Path:
    """Where the bytes go. A symbolic link stays, and the file that it points to is written."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise WriteError(f"{path}: There is no folder {target.parent}. Create it first.")
    try:
        existing = target.stat()
    except FileNotFoundError:
        existing = None
    if existing:
        if stat.S_ISDIR(existing.st_mode):
            raise WriteError(f"{path}: It is a folder. Give a file's name.")
        if not stat.S_ISREG(existing.st_mode):
            raise WriteError(f"{path}: It is a device or a pipe. Choose another name.")
        for source in sources:
            with suppress(OSError):
                if target.samefile(source):
                    raise WriteError(
                        f"{path}: It is an input, which is never replaced. Choose another name."
                    )
    if not overwrite and os.path.lexists(path):
        raise FileExistsError
    if existing and not os.access(target, os.W_OK):
        raise WriteError(f"{path}: The file is read-only. Choose another name.")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise WriteError(f"{path}: The folder is read-only. Choose another folder.")
    return target


def _copy_permissions(old: Path, new: Path) -> None:
    # There may be no old file, no permissions on this drive, or no right to give a file away.
    with suppress(OSError):
        status = old.stat()
        new.chmod(stat.S_IMODE(status.st_mode))
        if sys.platform != "win32":
            os.chown(new, status.st_uid, status.st_gid)


def _rename_unless_taken(draft: Path, target: Path) -> None:
    """Unlike a rename, a hard link fails if the name has been taken meanwhile."""
    try:
        os.link(draft, target)
    except FileExistsError:
        raise
    except OSError:
        # FAT and many network drives have no hard links, so an empty file claims the name.
        target.touch(exist_ok=False)
        try:
            draft.replace(target)
        except BaseException:
            if draft.exists():
                target.unlink()
            raise


@contextmanager
def _reported(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except FileExistsError:
        raise WriteError(
            f"{path}: The file already exists. Choose another name, or allow overwriting "
            f"{HOW_TO_OVERWRITE}."
        ) from None
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, "Choose another name or folder.")
        raise WriteError(
            f"{path}: It cannot be written ({error.strerror or error}). {advice}"
        ) from error
    except ValueError as error:
        raise WriteError(f"{path!r} is no valid name ({error}). Choose another.") from error
