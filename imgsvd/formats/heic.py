"""HEIC and HEIF, through libheif, which crops and turns the picture itself."""

import struct
from typing import Any

import numpy as np

from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Coloring, Meaning
from imgsvd.data.metadata import exif
from imgsvd.data.metadata.record import Metadata
from imgsvd.formats import boxes
from imgsvd.formats.building import check_frame, dataset_of, of_pages, one_frame
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.record import Format


def open_heic(source: ByteSource) -> Dataset:
    import pillow_heif

    content = source.whole()
    item = boxes.PrimaryItem(content)
    if size := item.property(b"ispe"):
        width, height = struct.unpack_from(">II", size, 4)
        check_frame(width, height, 8)
    file = pillow_heif.open_heif(content, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    order = sorted(range(len(file)), key=lambda index: index != file.primary_index)
    return of_pages([_picture(file[index], item) for index in order])


def _picture(image: Any, item: boxes.PrimaryItem) -> Dataset:
    info: dict[str, Any] = image.info
    # libheif also finds what a grid says only on its tiles, but gives a profile or code points,
    # never both.
    code_points = item.code_points()
    if nclx := info.get("nclx_profile"):
        code_points = nclx["color_primaries"], nclx["transfer_characteristics"]
    bits = info["bit_depth"]
    coloring = Coloring(
        info.get("icc_profile"),
        bits=None if bits in (8, 16) else bits,
        is_premultiplied=image.premultiplied_alpha,
    )
    tags = exif.read_tags(info.get("exif"))
    tags.add_xmp(info.get("xmp"))
    samples = one_frame(
        image.size,
        len(image.mode.partition(";")[0]),
        np.uint8 if bits <= 8 else np.uint16,
        lambda: np.asarray(image)[:, : image.size[0]],
    )
    meaning = Meaning(coloring=coloring, dpi=tags.dpi)
    return dataset_of(samples, meaning, Metadata(tags, item.extras()), code_points=code_points)


HEIC = Format(
    "HEIC",
    (".heic", ".heif", ".hif"),
    rb"....ftyp(?:hei[cxms]|hev[cxms]|mif[12]|msf1)",
    open_heic,
    has_primary=True,
)
