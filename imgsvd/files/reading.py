"""From a path, bytes, a Pillow image or an array to a picture. The content decides the format."""

import mmap
import os
import re
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np

from imgsvd.errors import ArgumentError, LimitError, ReadError
from imgsvd.files import formats
from imgsvd.files.content import Content, CutShortError
from imgsvd.files.formats import npy
from imgsvd.files.formats.record import Format
from imgsvd.files.library_logs import quiet_libraries
from imgsvd.files.raster import to_picture
from imgsvd.picture import Array, Origin, Picture

if TYPE_CHECKING:
    from PIL.Image import Image

Source: TypeAlias = Union[str, os.PathLike[str], "Image", Array, Picture]

# A larger file is mapped, so that a header or the first page of a stack is read alone.
_LARGEST_COPIED = 64_000_000
_WEB_LINK = re.compile(r"(https?|ftp):[/\\]|data:image/", re.IGNORECASE)


def read(source: Source) -> Picture:
    """Return the upright picture in `source`: a path, a Pillow image, an array or a `Picture`.

    An array is (H, W), or (H, W, C) with C from 1 to 4, where 2 and 4 include alpha.

    Raises:
        ArgumentError: `source` is none of these.
        ReadError: it is missing, damaged or of a kind that is not supported.
        LimitError: it has too many pixels, or would not fit in memory.
    """
    if isinstance(source, Picture):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        return _decode_file(_load(path, os.fspath(source)), path)
    if isinstance(source, np.ndarray):
        with _reported("The array", "numpy"):
            return to_picture(npy.from_array(source))
    from PIL.Image import Image

    if isinstance(source, Image):
        return _read_pillow_image(source)
    raise ArgumentError(
        f"A {type(source).__name__} is no image. Give a path, a Pillow image or a numpy array."
    )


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


def _decode_file(content: Content, path: Path) -> Picture:
    picture, format = _decode(content, str(path))
    origin = Origin(
        path.absolute(), format.name, len(content), content[:] if format.repack else None
    )
    return replace(picture, origin=origin)


def _decode(content: Content, name: str) -> tuple[Picture, Format]:
    if not len(content):
        raise ReadError(f"{name}: The file is empty. Copy or download it again.")
    format = formats.recognise(content[: formats.SIGNATURE_BYTES])
    if format and format.read:
        with _reported(name, format.name):
            found = format.read(content)
            return found if isinstance(found, Picture) else to_picture(found), format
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
        with path.open("rb") as file:
            if status.st_size > _LARGEST_COPIED:
                with suppress(OSError):
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return file.read()
    except (OSError, ValueError) as error:
        if _WEB_LINK.match(as_given):
            problem = "It is a web link. Save the image to a file, and open that."
        elif isinstance(error, FileNotFoundError | NotADirectoryError):
            problem = "There is no such file. Check the name and the folder."
        else:
            cause = getattr(error, "strerror", None) or error
            problem = f"It cannot be read ({cause}). Check its permissions and its drive."
        raise ReadError(f"{as_given[:1000]}: {problem}") from None


def _read_pillow_image(image: "Image") -> Picture:
    from imgsvd.files import pillow_images

    path = path_of(image)
    name = str(path or "The Pillow image")
    with _reported(name, image.format or "image"):
        content = pillow_images.content_behind(image)
    if formats.recognise(content[: formats.SIGNATURE_BYTES]):
        if path:
            return _decode_file(content, path)
        return decode(content, name)
    with _reported(name, image.format or "image"):
        picture = to_picture(pillow_images.from_image(image))
    names = {format.name.upper(): format.name for format in formats.WRITABLE}
    format = (names | {"MPO": formats.JPEG.name}).get(image.format or "", image.format or "")
    if path:
        with suppress(OSError):
            return replace(picture, origin=Origin(path.absolute(), format, path.stat().st_size))
    return picture
