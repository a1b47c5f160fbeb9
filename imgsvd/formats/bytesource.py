"""A file's bytes, read on request."""

import io
import threading
from pathlib import Path
from typing import IO, Any

import numpy as np

from imgsvd.base.memory import require_memory
from imgsvd.errors import ReadError
from imgsvd.formats.damage import CutShortError


class ByteSource:
    """It is sliced like bytes, from any thread. A file is read from its present position on.

    Copied, not mapped: a mapped file that shrinks would kill the process.
    """

    def __init__(self, content: bytes | IO[bytes], path: Path | None = None) -> None:
        self.path = path
        self.companions: list[ByteSource] = []
        """Files that are closed with it."""
        self._lock = threading.Lock()
        self._whole = content if isinstance(content, bytes) else None
        self._file = io.BytesIO() if isinstance(content, bytes) else content
        self._start = self._file.tell()
        if isinstance(content, bytes):
            self._length = len(content)
        else:
            self._length = content.seek(0, io.SEEK_END) - self._start

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, run: slice) -> bytes:
        if self._whole is not None:
            return self._whole[run]
        start, stop, _ = run.indices(self._length)
        with self._lock:
            self._file.seek(self._start + start)
            data = self._file.read(max(stop - start, 0))
        _require_unshrunk(len(data) >= stop - start)
        return data

    def exactly(self, start: int, length: int) -> bytes:
        if start + length > self._length:
            raise CutShortError
        return self[start : start + length]

    def read_into(self, start: int, buffer: Any) -> None:
        """Fill a contiguous buffer. Unlike a copy of bytes, this releases the GIL."""
        target = np.frombuffer(buffer, np.uint8)
        if start + len(target) > self._length:
            raise CutShortError
        if self._whole is not None:
            target[:] = np.frombuffer(self._whole, np.uint8, len(target), start)
        elif isinstance(self._file, io.BufferedIOBase):
            with self._lock:
                self._file.seek(self._start + start)
                _require_unshrunk(self._file.readinto(target.data) == len(target))
        else:
            target[:] = np.frombuffer(self[start : start + len(target)], np.uint8)

    def whole(self) -> bytes:
        """For the formats that cannot be read in parts."""
        if self._whole is None:
            require_memory(2 * self._length, "Reading it")
            self._whole = self[:]
        return self._whole

    def stream(self) -> IO[bytes]:
        """A file object with a position of its own, for a library."""
        return io.BufferedReader(_Cursor(self))

    def close(self) -> None:
        self._file.close()
        for companion in self.companions:
            companion.close()


def _require_unshrunk(is_whole: bool) -> None:
    if not is_whole:
        raise ReadError("It shrank while it was read. Wait until it is written.")


class _Cursor(io.RawIOBase):
    def __init__(self, source: ByteSource) -> None:
        self._source, self._position = source, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        base = (0, self._position, len(self._source))[whence]
        self._position = max(0, base + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        part = np.frombuffer(buffer, np.uint8)[: max(len(self._source) - self._position, 0)]
        if len(part):
            self._source.read_into(self._position, part)
        self._position += len(part)
        return len(part)
