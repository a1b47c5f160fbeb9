"""From a path, bytes, a Pillow image or an array to a picture. The content decides the format."""

import os
import re
import stat
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np

from imgsvd import formats
from imgsvd.base.arrays import Array
from imgsvd.base.memory import require_memory
from imgsvd.data.picture import Origin, Picture
from imgsvd.data.stack import Arrangement
from imgsvd.errors import ArgumentError, LimitError, ReadError
from imgsvd.formats import npy
from imgsvd.formats.content import Content, CutShortError, check_stack
from imgsvd.formats.library_logs import quiet_libraries
from imgsvd.formats.raster import with_missing
from imgsvd.formats.record import Format
from imgsvd.formats.stacks import FirstFrame, are_alike, assemble, joined

if TYPE_CHECKING:
    from PIL.Image import Image

Source: TypeAlias = Union[str, os.PathLike[str], "Image", Array, Picture]

_LARGEST_KEPT = 200_000_000
_WEB_LINK = re.compile(r"(https?|ftp):[/\\]|data:image/", re.IGNORECASE)


def read(source: Source, frame: int | None = None, frame_axis: int | None = None) -> Picture:
    """Read a picture, upright and with all of its frames.

    Args:
        source: a path, a Pillow image, an array or a `Picture`. An array is (H, W), or (H, W, C)
            with C from 1 to 4, where 2 and 4 include alpha. Any other of 3 or 4 axes is a stack.
        frame: read only this frame, counted from 0.
        frame_axis: the axis along which an array of three axes has its frames.

    Raises:
        ArgumentError: `source` is none of these, or `frame` or `frame_axis` is out of range.
        ReadError: it is missing, damaged or of a kind that is not supported.
        LimitError: it has too many pixels, or would not fit in memory.
    """
    if isinstance(source, Picture):
        is_unchecked = source.withheld is None and source.missing is None and source.is_deep
        return assemble(with_missing(source) if is_unchecked else source, frame, frame_axis)
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        return _decode_file(_load(path, os.fspath(source)), path, frame, frame_axis)
    if isinstance(source, np.ndarray):
        with _reported("The array", "numpy"):
            return assemble(npy.from_array(source), frame, frame_axis)
    from PIL.Image import Image

    if isinstance(source, Image):
        return _read_pillow_image(source, frame, frame_axis)
    raise ArgumentError(
        f"A {type(source).__name__} is no image. Give a path, a Pillow image or a numpy array."
    )


def read_file(path: str | os.PathLike[str], on_first: FirstFrame) -> Picture:
    """Like `read`, and hands `on_first` a stack's first frame as soon as it is decoded."""
    return _decode_file(_load(Path(path), os.fspath(path)), Path(path), on_first=on_first)


def read_as_stack(paths: Sequence[Path], on_first: FirstFrame) -> Picture:
    """Still pictures of one size as frames, in the order of their names: 2 comes before 10."""

    def by_name(path: Path) -> list[str]:
        return [
            part.zfill(20) if part.isdecimal() else part
            for part in re.split(r"(\d+)", str(path).lower())
        ]

    images = sorted(filter(identify, paths), key=by_name) or list(paths)
    pages = [first := read(images[0])]
    check_stack(len(images), first.pixels.size, 2 * first.pixels.itemsize)
    on_first(first.frame(0))
    for path in images:
        page = first if path is images[0] else read(path)
        if page.stack or page.unread or not are_alike(page, first):
            raise ReadError(
                f"{path}: It is no single picture with the size, depth and profile of "
                f"{images[0].name}, so they make no stack."
            )
        pages += [] if page is first else [replace(page, origin=None)]
    origin = first.origin and replace(
        first.origin, bytes=sum(path.stat().st_size for path in images), content=None
    )
    return replace(joined(pages, Arrangement("Q", (len(pages),))), origin=origin)


def decode(data: bytes, name: str) -> Picture:
    """Read a file's content. `name` is for messages."""
    return _decode(data, name)[0]


def identify(path: Path) -> Format | None:
    """The format that a file starts as, or None if it is no readable image."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return formats.recognise(file.read(formats.SIGNATURE_BYTES))
    return None


def path_of(source: Source) -> Path | None:
    """The file that a source is, or came from."""
    if isinstance(source, Picture):
        return source.origin.path if source.origin else None
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "filename", None)
    return Path(os.fsdecode(name)) if name else None


def _decode_file(
    content: Content,
    path: Path,
    frame: int | None = None,
    frame_axis: int | None = None,
    on_first: FirstFrame | None = None,
) -> Picture:
    picture, format = _decode(content, str(path), frame, frame_axis, on_first)
    origin = Origin(path.absolute(), format.name, len(content))
    with suppress(OSError):
        origin = replace(origin, modified=path.stat().st_mtime)
    is_worth_keeping = format.repack and len(content) <= _LARGEST_KEPT
    return replace(picture, origin=replace(origin, content=content if is_worth_keeping else None))


def _decode(
    content: Content,
    name: str,
    frame: int | None = None,
    frame_axis: int | None = None,
    on_first: FirstFrame | None = None,
) -> tuple[Picture, Format]:
    if not len(content):
        raise ReadError(f"{name}: The file is empty. Copy or download it again.")
    format = formats.recognise(content)
    if format and format.read:
        with _reported(name, format.name):
            return assemble(format.read(content), frame, frame_axis, on_first), format
    *others, last = (format.name for format in formats.READABLE)
    raise ReadError(
        f"{name}: It is not an image in a supported format, or its start is damaged. "
        f"The formats are {', '.join(others)} and {last}."
    )


@contextmanager
def _reported(name: str, format: str) -> Iterator[None]:
    """Turn whatever goes wrong into one of our errors, with the name in front."""
    try:
        with quiet_libraries():
            yield
    except ArgumentError as error:
        raise ArgumentError(f"{name}: {error}") from None
    except (ReadError, LimitError) as error:
        cause = str(error)
        raise type(error)(f"{name}: {cause[:1].upper()}{cause[1:]}") from None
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


def _load(path: Path, as_given: str) -> Content:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ReadError(f"{as_given}: It is a folder. Choose an image file inside it.")
        if not stat.S_ISREG(status.st_mode):
            raise ReadError(f"{as_given}: It is a device or a pipe. Save the image to a file.")
        require_memory(2 * status.st_size, f"Reading {as_given}")
        # Copied, not mapped: a mapped file that shrinks would kill the process.
        content = path.read_bytes()
        if len(content) < status.st_size:
            raise ReadError(f"{as_given}: It shrank while it was read. Wait until it is written.")
        return content
    except (OSError, ValueError) as error:
        if _WEB_LINK.match(as_given):
            problem = "It is a web link. Save the image to a file, and open that."
        elif isinstance(error, FileNotFoundError | NotADirectoryError):
            problem = "There is no such file. Check the name and the folder."
        else:
            cause = getattr(error, "strerror", None) or error
            problem = f"It cannot be read ({cause}). Check its permissions and its drive."
        raise ReadError(f"{as_given[:1000]}: {problem}") from None


def _read_pillow_image(image: "Image", frame: int | None, frame_axis: int | None) -> Picture:
    from imgsvd.formats import pillow_images

    path = path_of(image)
    name = str(path or "The Pillow image")
    with _reported(name, image.format or "image"):
        content = pillow_images.content_behind(image)
    if formats.recognise(content):
        if path:
            return _decode_file(content, path, frame, frame_axis)
        return _decode(content, name, frame, frame_axis)[0]
    with _reported(name, image.format or "image"):
        picture = assemble(pillow_images.from_image(image), frame, frame_axis)
    names = {format.name.upper(): format.name for format in formats.WRITABLE}
    format = (names | {"MPO": formats.JPEG.name}).get(image.format or "", image.format or "")
    if path:
        with suppress(OSError):
            status = path.stat()
            return replace(
                picture, origin=Origin(path.absolute(), format, status.st_size, status.st_mtime)
            )
    return picture
