"""ENVI: a header of text, and beside it a file of bare values."""

import re
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.progress import Progress
from imgsvd.data import parts
from imgsvd.data.axes import frames_first
from imgsvd.data.dataset import Dataset
from imgsvd.data.metadata.record import Metadata
from imgsvd.data.parts import Region, Values
from imgsvd.errors import ReadError
from imgsvd.formats.building import check_frame, dataset_of
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.damage import DamageError
from imgsvd.formats.envi import meaning
from imgsvd.formats.envi.fields import fields_of, text_of
from imgsvd.formats.npy import holds_plain_colors
from imgsvd.formats.raw import raw_values, write_raw
from imgsvd.formats.record import Encoders, Format, Mode, Sidecar

_SIGNATURE = rb"(\xef\xbb\xbf)?\s*ENVI\b|\xff\xfeE\0N\0V\0I\0"
_DATA_ENDINGS = ("", ".img", ".dat", ".raw", ".bsq", ".bil", ".bip", ".bin", ".cube", ".hyspex")
_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_WIDENED = {"b1": "u1", "i1": "i2", "f2": "f4"}
_INTERLEAVES = {"bsq": "BYX", "bil": "YBX", "bip": "YXB"}
_LONGEST_HEADER = 1 << 24


def open_envi(source: ByteSource) -> Dataset:
    if source.path is None:
        raise ReadError("It is an ENVI header, and its values lie in another file. Give its path.")
    path = data_beside(source.path)
    if path is None:
        name = source.path.with_suffix(".img").name
        raise ReadError(
            f"It is an ENVI header, and no file of values, such as {name}, lies beside it."
        )
    source.companions.append(data := ByteSource(path.open("rb"), path))
    return open_pair(source[:_LONGEST_HEADER], data)


def data_beside(header: Path) -> Path | None:
    stem = header.with_suffix("").name
    names = (stem + each for ending in _DATA_ENDINGS for each in (ending, ending.upper()))
    return next(
        (path for name in names if (path := header.with_name(name)).is_file() and path != header),
        None,
    )


def header_beside(data: Path) -> Path | None:
    """The header that describes this file of values, if there is one."""
    for ending in (".hdr", ".HDR"):
        for path in (data.with_name(data.name + ending), data.with_suffix(ending)):
            if path != data and path.is_file() and data_beside(path) == data:
                with path.open("rb") as file:
                    return path if re.match(_SIGNATURE, file.read(64)) else None
    return None


def open_pair(header: bytes, data: ByteSource) -> Dataset:
    """Whatever their order in the file, the bands come first."""
    fields = fields_of(header)
    if lacking := [name for name in ("samples", "lines", "data type") if name not in fields]:
        raise DamageError(f"its header has no “{lacking[0]}”")
    lengths = {
        "X": int(fields["samples"]),
        "Y": int(fields["lines"]),
        "B": int(fields.get("bands", 1)),
    }
    code, interleave = int(fields["data type"]), fields.get("interleave", "bsq").lower()
    if code not in _TYPES:
        raise ReadError(f"Its ENVI data type is {code}, which is no real number.")
    if interleave not in _INTERLEAVES or lengths["B"] < 1:
        raise DamageError("its header is wrong")
    if int(fields.get("file compression", 0)):
        raise ReadError("Its values are compressed with gzip. Unpack them first.")
    dtype = np.dtype(("<", ">")[int(fields.get("byte order", 0))] + _TYPES[code])
    check_frame(lengths["X"], lengths["Y"], dtype.itemsize)
    stored = _INTERLEAVES[interleave] if lengths["B"] > 1 else "YX"
    start = int(fields.get("header offset", 0))
    values = raw_values(data, start, tuple(lengths[axis] for axis in stored), dtype)
    said = replace(meaning.meaning_of(fields, lengths["B"]), convention=interleave)
    metadata = Metadata(attachments=meaning.attachments_of(fields, lengths["B"]))
    bands_first = parts.transposed(values, frames_first(stored))
    return dataset_of(bands_first, said, metadata, axes="BYX"[-len(stored) :], is_described=True)


def _as_stored(dataset: Dataset) -> tuple[Values, str, int]:
    """The values in the order of their file, its interleave, and how many bands they make."""
    samples, axes = dataset.with_alpha()
    plane = [axes.index("Y"), axes.index("X")]
    others = [axis for axis in frames_first(axes) if axis not in plane]
    own = "".join(letter if letter in "YX" else "B" for letter in axes)
    interleave = next((name for name, order in _INTERLEAVES.items() if order == own), "bsq")
    if dataset.meaning.convention in _INTERLEAVES:
        interleave = dataset.meaning.convention
    at = _INTERLEAVES[interleave].index("B")
    values = parts.transposed(samples, [*plane[:at], *others, *plane[at:]])
    return values, interleave, int(np.prod([samples.shape[axis] for axis in others]))


def _stored_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(_WIDENED.get(dtype.str[1:], dtype))


def write(dataset: Dataset, file: IO[bytes], progress: Progress) -> None:
    values = _as_stored(dataset)[0]
    dtype = _stored_type(values.dtype)

    def widened(region: Region) -> Array:
        return values[region].astype(dtype, copy=False)

    write_raw(parts.Computed(values.shape, dtype, widened, parts.grain_of(values)), file, progress)


def header_of(dataset: Dataset) -> bytes:
    values, interleave, bands = _as_stored(dataset)
    code = next(code for code, name in _TYPES.items() if name == _stored_type(values.dtype).str[1:])
    layout = dataset.width, dataset.height, bands, 0, "ENVI Standard", code, interleave, 0
    fields = dict(zip(meaning.LAYOUT, map(str, layout), strict=True))
    return text_of(fields | meaning.fields_for(dataset, bands))


ENVI = Format(
    "ENVI",
    (".hdr",),
    _SIGNATURE,
    open_envi,
    Encoders((Mode.of(write),), as_stored=write, can_store=holds_plain_colors),
    sidecar=Sidecar(".img", header_of, open_pair),
    title="ENVI (.hdr)",
    hint="For spectral cubes: a header, and the bare values in an .img file beside it.",
    working_memory=2,
    compresses=False,
)
