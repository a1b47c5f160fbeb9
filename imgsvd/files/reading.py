"""From a path, bytes, a Pillow image or an array to a picture. The content decides the format."""

import mmap
import os
import re
import stat
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, Union

import numpy as np

from imgsvd.errors import ArgumentError, LimitError, ReadError
from imgsvd.files import formats, npy
from imgsvd.files.content import Content, CutShortError
from imgsvd.files.library_logs import captured_logs
from imgsvd.files.raster import Raster, to_picture
from imgsvd.picture import Array, Origin, Picture

if TYPE_CHECKING:
    from PIL.Image import Image

Source: TypeAlias = Union[str, os.PathLike[str], "Image", Array, Picture]

# A larger file is mapped, so that a header or the first page of a stack is read alone.
_LARGEST_COPIED = 64_000_000
_SIGNATURE_BYTES = 64
_WEB_LINK = re.compile(r"(https?|ftp):[/\\]|data:image/", re.IGNORECASE)


class _Reader(NamedTuple):
    format: str
    signature: bytes
    module: str
    function: str = "read"


_READERS = (
    _Reader(formats.JPEG.name, rb"\xff\xd8\xff", "jpeg"),
    _Reader(formats.PNG.name, rb"\x89PNG|.{12}IHDR", "png"),
    _Reader(formats.WEBP.name, rb"RIFF....WEBP", "webp"),
    _Reader(formats.AVIF.name, rb"....ftyp(?:....){0,10}?avi[fs]", "avif"),
    _Reader("HEIC", rb"....ftyp(?:hei[cxms]|hev[cxms]|mif[12]|msf1)", "heic"),
    _Reader("JPEG XL", rb"\xff\x0a|\0\0\0\x0cJXL ", "jxl"),
    _Reader(formats.TIFF.name, rb"II[*+]\0|MM\0[*+]", "tiff"),
    _Reader("BMP", rb"BM.{13}\0\0\0", "pillow_images", "read_bmp"),
    _Reader("GIF", rb"GIF8[79]a", "pillow_images", "read_gif"),
    _Reader("PNM", rb"P[1-7Ff][\s#]", "pnm"),
    _Reader(formats.NPY.name, rb"\x93NUMPY", "npy"),
)


def read(source: Source) -> Picture:
    """Read a path, a Pillow image or an array. A `Picture` is returned as it is."""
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


def identify(path: Path) -> str | None:
    """The name of the format that a file starts as, or None if it is no readable image."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_SIGNATURE_BYTES)
            if reader := _reader_for(head):
                return reader.format
            if _is_isvd(head):
                return formats.ISVD.name
    return None


def _decode_file(content: Content, path: Path) -> Picture:
    picture, format = _decode(content, str(path))
    return replace(picture, origin=Origin(path.absolute(), format, len(content)))


def _reader_for(content: Content) -> _Reader | None:
    head = content[:_SIGNATURE_BYTES]
    return next((r for r in _READERS if re.match(r.signature, head, re.DOTALL)), None)


def _is_isvd(content: Content) -> bool:
    from imgsvd import codec

    return content[: len(codec.MAGIC)] == codec.MAGIC


def _decode(content: Content, name: str) -> tuple[Picture, str]:
    if not len(content):
        raise ReadError(f"{name}: The file is empty. Copy or download it again.")
    if reader := _reader_for(content):
        module = import_module(f"imgsvd.files.{reader.module}")
        read_raster: Callable[[Content], Raster] = getattr(module, reader.function)
        with _reported(name, reader.format):
            return to_picture(read_raster(content)), reader.format
    if _is_isvd(content):
        from imgsvd import codec

        with _reported(name, formats.ISVD.name):
            return codec.decode(content[:]), formats.ISVD.name
    known = ", ".join(reader.format for reader in _READERS)
    raise ReadError(
        f"{name}: It is not an image in a supported format, or its start is damaged. "
        f"The formats are {known} and {formats.ISVD.name}."
    )


@contextmanager
def _reported(name: str, format: str) -> Iterator[None]:
    """Turn whatever goes wrong into one of our errors, with the name in front."""
    try:
        with captured_logs():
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

    filename = getattr(image, "filename", None)
    path = Path(os.fsdecode(filename)) if filename else None
    name = str(path or "The Pillow image")
    with _reported(name, image.format or "image"):
        content = pillow_images.content_behind(image)
    if content and (_reader_for(content) or _is_isvd(content)):
        picture, format = _decode(content, name)
    else:
        with _reported(name, image.format or "image"):
            picture = to_picture(pillow_images.from_image(image))
        names = {format.name.upper(): format.name for format in formats.WRITABLE}
        format = (names | {"MPO": formats.JPEG.name}).get(image.format or "", image.format or "")
    if path:
        with suppress(OSError):
            return replace(picture, origin=Origin(path.absolute(), format, path.stat().st_size))
    return picture
