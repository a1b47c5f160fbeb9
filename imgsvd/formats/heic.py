"""HEIC and HEIF, through libheif, which crops and turns the picture itself."""

import struct
from dataclasses import replace
from typing import Any

import numpy as np

from imgsvd.data.metadata import exif
from imgsvd.formats import boxes
from imgsvd.formats.content import Content, check_size
from imgsvd.formats.raster import Raster
from imgsvd.formats.record import Format


def read(content: Content) -> Raster:
    import pillow_heif

    item = boxes.PrimaryItem(content)
    if size := item.property(b"ispe"):
        width, height = struct.unpack_from(">II", size, 4)
        check_size(width, height, 8)
    file = pillow_heif.open_heif(content, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    order = [file.primary_index, *(at for at in range(len(file)) if at != file.primary_index)]

    def page(index: int) -> Raster:
        return _raster(file[order[index]], item)

    return replace(page(0), count=len(file), page=page, extras=item.extras())


def _raster(image: Any, item: boxes.PrimaryItem) -> Raster:
    check_size(image.size[0], image.size[1], 8)
    info: dict[str, Any] = image.info
    # libheif also finds what a grid says only on its tiles, but gives a profile or code points,
    # never both.
    nclx = info.get("nclx_profile")
    code_points = item.code_points()
    if nclx:
        code_points = nclx["color_primaries"], nclx["transfer_characteristics"]
    raster = Raster(
        np.asarray(image)[:, : image.size[0]],
        bits=info["bit_depth"],
        premultiplied=image.premultiplied_alpha,
        orientation=1,
        icc=info.get("icc_profile"),
        code_points=code_points,
        tags=exif.read_tags(info.get("exif")),
    )
    raster.tags.add_xmp(info.get("xmp"))
    return raster


HEIC = Format(
    "HEIC", (".heic", ".heif", ".hif"), rb"....ftyp(?:hei[cxms]|hev[cxms]|mif[12]|msf1)", read
)
