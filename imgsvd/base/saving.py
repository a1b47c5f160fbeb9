"""Putting bytes on disk: all of them or none, and never over an input."""

import errno
import io
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NoReturn

from imgsvd.errors import WriteError

HOW_TO_OVERWRITE = "(--force, or overwrite=True in Python)"

_COPIED_BYTES = 1 << 22
_ADVICE = {
    errno.ENOSPC: "Free some space, or choose another drive.",
    errno.EDQUOT: "Free some space, or choose another drive.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
}


class Destination:
    """A path that has been checked, so that what can be refused is refused before any work."""

    def __init__(self, path: Path, *, overwrite: bool, sources: Sequence[Path] = ()) -> None:
        self.path, self._overwrite = path, overwrite
        with reported_as_write_error(path):
            self._target = _checked_target(path, overwrite, sources)

    @property
    def folder(self) -> Path:
        return self._target.parent

    def save(self, data: bytes, modified: float | None = None) -> None:
        Destination.save_all([(self, io.BytesIO(data))], modified)

    @staticmethod
    def save_all(files: "Sequence[tuple[Destination, IO[bytes]]]", modified: float | None) -> None:
        """Write beside each file and then rename, so that a failure leaves everything as it was."""
        with _saving, ExitStack() as cleanup:
            drafts = [
                cleanup.enter_context(place._draft(content, modified)) for place, content in files
            ]
            # The last holds the values that the first describes, and so must be there before it.
            for (place, _), draft in reversed(list(zip(files, drafts, strict=True))):
                with reported_as_write_error(place.path):
                    if place._overwrite:
                        draft.replace(place._target)
                    else:
                        _rename_unless_taken(draft, place._target)

    @contextmanager
    def _draft(self, content: IO[bytes], modified: float | None) -> Iterator[Path]:
        # The name is not derived from the target's, which may already be as long as a name can be.
        draft = self._target.with_name(f".imgsvd-{os.urandom(8).hex()}.tmp")
        try:
            with reported_as_write_error(self.path), draft.open("xb") as file:
                _copy_permissions(self._target, draft)
                while part := content.read(_COPIED_BYTES):
                    file.write(part)
                file.flush()
                os.fsync(file.fileno())
            if modified is not None:
                with suppress(OSError):  # Some drives keep no times.
                    os.utime(draft, (modified, modified))
            yield draft
        finally:
            with suppress(OSError):
                draft.unlink()


def leave(status: int) -> NoReturn:
    """End the process once no file is half written. An ordinary exit would wait for LAPACK."""
    _saving.acquire()
    os._exit(status)


def ending_signals() -> list[int]:
    """The signals of Ctrl-C, `kill` and a closed terminal, except any that `nohup` ignores."""
    numbers = (getattr(signal, name, 0) for name in ("SIGINT", "SIGTERM", "SIGHUP"))
    return [each for each in numbers if each and signal.getsignal(each) != signal.SIG_IGN]


def _new_lock() -> None:
    global _saving
    _saving = threading.Lock()


_saving = threading.Lock()
if sys.platform != "win32":
    # A forked child lacks the thread that would release the lock.
    os.register_at_fork(after_in_child=_new_lock)


def _checked_target(path: Path, overwrite: bool, sources: Sequence[Path]) -> Path:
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
        with suppress(OSError):
            if any(map(target.samefile, sources)):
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
def reported_as_write_error(path: object) -> Iterator[None]:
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
