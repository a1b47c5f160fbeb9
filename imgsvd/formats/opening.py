"""From any source to a dataset whose values have not been read yet. Content decides the format."""

import io
import os
import re
import stat
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias, Union

from numpy.typing import ArrayLike

from imgsvd import formats
from imgsvd.base.arrays import Array
from imgsvd.base.progress import Cancelled
from imgsvd.data.dataset import Dataset, Origin
from imgsvd.data.parts import Computed, Parts, Region, Values
from imgsvd.errors import ArgumentError, ImgsvdError, LimitError, ReadError
from imgsvd.formats import arrays, envi, neighbours, tables, unsupported
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import CutShortError
from imgsvd.formats.library_logs import quiet_libraries
from imgsvd.formats.record import Format

if TYPE_CHECKING:
    from PIL.Image import Image

Source: TypeAlias = Union[str, os.PathLike[str], bytes, IO[bytes], "Image", ArrayLike, Dataset]

_LARGEST_KEPT = 200_000_000
_WEB_LINK = re.compile(r"(https?|ftp):[/\\]|data:image/", re.IGNORECASE)


@contextmanager
def opened(source: Source, repacked_as: tuple[Format, ...] = ()) -> Iterator[Dataset]:
    """Its values can be read until the block ends. A caller's file object is left open.

    A file in one of the formats `repacked_as` is kept in its origin, to be used again.
    """
    with ExitStack() as cleanup:
        if isinstance(source, str | os.PathLike):
            content = _open_file(source)
            cleanup.callback(content.close)
            yield _open_content(content, os.fspath(source), repacked_as)
        elif isinstance(source, bytes | bytearray | memoryview):
            yield _open_content(ByteSource(bytes(source)), "The data", repacked_as)
        else:
            yield _open_object(source, repacked_as)


def open_bytes(data: bytes, name: str) -> Dataset:
    """`name` is for messages."""
    return _open_content(ByteSource(data), name, ())


def _open_object(source: Any, repacked_as: tuple[Format, ...]) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(getattr(source, "dataset", None), Dataset):  # What `imgsvd.open` gave.
        return _open_object(source.dataset, repacked_as)
    if arrays.is_array_like(source):
        with reported("The array", "array"):
            return _guarded(arrays.open_array(source), "The array", "array")
    if hasattr(source, "read"):
        return _open_stream(source, repacked_as)
    from PIL.Image import Image

    if isinstance(source, Image):
        return _open_pillow_image(source, repacked_as)
    raise ArgumentError(
        f"A {type(source).__name__} is no image. Give a path, bytes, a binary file, "
        "a Pillow image or an array."
    )


def _open_stream(file: IO[bytes], repacked_as: tuple[Format, ...]) -> Dataset:
    path = path_of(file)
    name = str(path or "The file")
    try:
        if not isinstance(file.read(0), bytes):
            raise ArgumentError(f"{name} is open as text. Open it in binary mode, with “rb”.")
        can_seek = getattr(file, "seekable", bool)()
        content = ByteSource(file if can_seek else file.read(), path)
    except (OSError, io.UnsupportedOperation, ValueError) as error:
        if isinstance(error, ImgsvdError):
            raise
        raise ReadError(f"{name}: It cannot be read ({error}).") from None
    if can_seek and not len(content) and file.tell():
        raise ReadError(f"{name}: It is read from its position, which is its end. Call seek(0).")
    return _open_content(content, name, repacked_as)


def _open_content(content: ByteSource, name: str, repacked_as: tuple[Format, ...]) -> Dataset:
    if not len(content):
        raise ReadError(f"{name}: The file is empty. Copy or download it again.")
    with reported(name, "file’s"):
        start = content[: unsupported.SIGNATURE_BYTES]
    format = _format_of(start, content.path)
    if not (format and format.open):
        *others, last = (format.name for format in formats.READABLE)
        cause = unsupported.refusal_of(start) or (
            "It is not an image in a supported format, or its start is damaged. "
            f"The formats are {', '.join(others)} and {last}."
        )
        raise ReadError(f"{name}: {cause}")
    with reported(name, format.name):
        dataset = format.open(content)
        is_kept = format in repacked_as and format.finishing.repack
        kept = content.whole() if is_kept and len(content) <= _LARGEST_KEPT else None
    size = len(content) + sum(map(len, content.companions))
    path = content.path and content.path.absolute()
    origin = Origin(path, format.name, size, _modified(path), kept)
    attachments = (*dataset.metadata.attachments, *neighbours.beside(path))
    metadata = replace(dataset.metadata, attachments=attachments)
    return _guarded(dataset, name, format.name).changed(origin=origin, metadata=metadata)


def _format_of(start: bytes, path: Path | None) -> Format | None:
    if unsupported.is_dicom(start):
        return None
    known = formats.recognise(start)
    # A table's first name may look like a signature, as "P1 P2" does.
    could_be_table = path or not (known or unsupported.refusal_of(start))
    return tables.TABLE if could_be_table and tables.is_table(start, path) else known


def _modified(path: Path | None) -> float | None:
    with suppress(OSError):
        return path.stat().st_mtime if path else None
    return None


def _guarded(dataset: Dataset, name: str, format: str) -> Dataset:
    """What goes wrong when its values are read is reported as it is when it is opened."""

    def guard(values: Values) -> Values:
        if not isinstance(values, Parts):
            return values

        def read(region: Region) -> Array:
            with reported(name, format):
                return values[region]

        return Computed(values.shape, values.dtype, read, values.grain)

    others = tuple(_guarded(other, name, format) for other in dataset.others)
    return dataset.mapped(guard, others=others)


@contextmanager
def reported(name: str, format: str) -> Iterator[None]:
    """Turn whatever goes wrong into one of our errors, with the name in front."""
    try:
        with quiet_libraries():
            yield
    except Cancelled:
        raise
    except (ArgumentError, ReadError, LimitError) as error:
        cause = str(error)
        if cause.startswith(f"{name}: "):
            raise
        if not isinstance(error, ArgumentError):
            cause = cause[:1].upper() + cause[1:]
        raise type(error)(f"{name}: {cause}") from None
    except MemoryError:
        raise LimitError(
            f"{name}: There is not enough memory to read it. Close other programs."
        ) from None
    except Exception as error:  # On damaged data the libraries raise nearly every type there is.
        cause = str(CutShortError() if isinstance(error, struct.error) else error)
        detail = " ".join(cause.split()).rstrip(".") or type(error).__name__
        raise ReadError(
            f"{name}: The {format} data is damaged or unsupported ({detail}). "
            "Try another copy, or save it again from the program that made it."
        ) from error


def name_of(source: Source) -> str:
    """As a message calls it."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if path := path_of(source):
        return str(path)
    if isinstance(source, bytes | bytearray | memoryview):
        return "The data"
    if isinstance(source, Dataset):
        return "The picture"
    if arrays.is_array_like(source):
        return "The array"
    return "The file" if hasattr(source, "read") else "The Pillow image"


def identify(path: Path) -> Format | None:
    """The format that a file starts as, or None if it is no readable image."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with (envi.header_beside(path) or path).open("rb") as file:
                return formats.recognise(file.read(formats.SIGNATURE_BYTES))
    return None


def path_of(source: Source) -> Path | None:
    """The file that a source is, or came from."""
    source = getattr(source, "dataset", source)
    if isinstance(source, Dataset):
        return source.origin.path if source.origin else None
    if isinstance(source, str | os.PathLike):
        return Path(source)
    name = getattr(source, "name" if hasattr(source, "read") else "filename", None)
    return Path(os.fsdecode(name)) if name and isinstance(name, str | bytes | os.PathLike) else None


def files_of(source: Source) -> list[Path]:
    """All the files that a source is read from, which an export must not replace."""
    path = path_of(source)
    if path is None or identify(path) is not envi.ENVI:
        return [path] if path else []
    header = envi.header_beside(path) or path
    return [header, envi.data_beside(header) or header]


def _open_file(source: str | os.PathLike[str]) -> ByteSource:
    path, as_given = Path(source), os.fspath(source)
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ReadError(f"{as_given}: It is a folder. Choose an image file inside it.")
        if not stat.S_ISREG(status.st_mode):
            raise ReadError(f"{as_given}: It is a device or a pipe. Save the image to a file.")
        path = envi.header_beside(path) or path
        return ByteSource(path.open("rb"), path)
    except (OSError, ValueError) as error:
        if _WEB_LINK.match(as_given):
            problem = "It is a web link. Save the image to a file, and open that."
        elif isinstance(error, FileNotFoundError | NotADirectoryError):
            problem = "There is no such file. Check the name and the folder."
        else:
            cause = getattr(error, "strerror", None) or error
            problem = f"It cannot be read ({cause}). Check its permissions and its drive."
        raise ReadError(f"{as_given[:1000]}: {problem}") from None


def _open_pillow_image(image: "Image", repacked_as: tuple[Format, ...]) -> Dataset:
    from imgsvd.formats import pillow_images

    path, name, format = path_of(image), name_of(image), image.format or "image"
    with reported(name, format):
        content = pillow_images.content_behind(image)
        if formats.recognise(content):
            return _open_content(ByteSource(content, path), name, repacked_as)
        dataset = pillow_images.from_image(image).loaded()
    if not (path and os.path.isfile(path)):
        return dataset
    names = {each.name.upper(): each.name for each in formats.WRITABLE} | {"MPO": formats.JPEG.name}
    origin = Origin(path.absolute(), names.get(format, format), path.stat().st_size)
    return dataset.changed(origin=replace(origin, modified=_modified(path)))
