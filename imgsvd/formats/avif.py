"""AVIF: read through imagecodecs, which keeps 10 and 12 bits, and written through Pillow."""

import io
import struct
from functools import partial
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import CORES
from imgsvd.data.metadata import exif
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import with_alpha
from imgsvd.formats import av1, boxes
from imgsvd.formats.avif_boxes import plays_of, rebuild, with_plays
from imgsvd.formats.content import Content, check_size, stream
from imgsvd.formats.raster import Raster, oriented
from imgsvd.formats.record import Format, Mode, is_color

# EXIF's orientation for each number of quarter turns to the left.
_TURNS = (1, 8, 3, 6)
_UNSPECIFIED = 2


def read(content: Content) -> Raster:
    item = boxes.PrimaryItem(content)
    if boxes.find(content, b"moov"):
        raster = _read_animation(content)
        if _bits(item) > 8:
            raster.notes.append(f"{_bits(item)}-bit values reduced to 8 bits")
    else:
        raster = _read_still(content, item)
    raster.code_points, raster.extras = item.code_points(), item.extras()
    if not {*raster.code_points} - {0, _UNSPECIFIED}:
        streams = (item.data_of(number) for number, kind in item.items() if kind == b"av01")
        raster.code_points = av1.code_points(next(streams, b"")) or raster.code_points
    return raster


def _read_animation(content: Content) -> Raster:
    """Through Pillow, since imagecodecs crashes when asked for one frame of several."""
    from PIL.AvifImagePlugin import AvifImageFile

    from imgsvd.formats.pillow_images import from_animation

    image = AvifImageFile(stream(content))
    return from_animation(image, image.n_frames, plays_of(content))


def _read_still(content: Content, item: boxes.PrimaryItem) -> Raster:
    import imagecodecs

    width, height = struct.unpack_from(">II", item.property(b"ispe"), 4)
    bits = _bits(item)
    check_size(width, height, 4 if bits == 8 else 8)
    samples = imagecodecs.avif_decode(content, numthreads=CORES)
    # The boxes decide the orientation. An EXIF tag only repeats them.
    samples = _cropped(samples, item.property(b"clap"))
    if turn := item.property(b"irot"):
        samples = oriented(samples, _TURNS[turn[0] & 3])
    if mirror := item.property(b"imir"):
        samples = oriented(samples, 2 if mirror[0] & 1 else 4)
    raster = Raster(samples, bits=bits, orientation=1, icc=item.profile())
    raster.tags = exif.read_boxed_tags(item.attachment(b"Exif"))
    raster.tags.add_xmp(item.attachment(b"mime"))
    return raster


def write(picture: Picture, quality: int, full_chroma: bool, for_eye: bool = True) -> bytes:
    if picture.is_deep:
        return _write_10_bits(picture, quality, full_chroma)
    # Naming the plugin spares Pillow the import of all its others.
    from PIL import AvifImagePlugin, Image

    file = io.BytesIO()
    first, *others = (
        Image.fromarray(with_alpha(picture.frame(at))) for at in range(len(picture.frames))
    )
    first.save(
        file,
        AvifImagePlugin.AvifImageFile.format,
        save_all=bool(others),
        append_images=others,
        duration=[max(1, each) for each in picture.stack.arrangement.timing]
        if picture.stack
        else 0,
        quality=quality,
        subsampling="4:0:0" if picture.channels == 1 else "4:4:4" if full_chroma else "4:2:0",
        advanced={"alpha:lossless": "1"} | ({} if for_eye else {"tune": "psnr"}),
        icc_profile=picture.icc,
        exif=exif.tags_to_write(picture, with_dpi=True).to_block(),
        xmp=picture.xmp,
    )
    return (
        with_plays(file.getvalue(), picture.stack.arrangement.plays)
        if picture.stack
        else file.getvalue()
    )


def _write_10_bits(picture: Picture, quality: int, full_chroma: bool) -> bytes:
    """Pillow writes only 8 bits, and imagecodecs no metadata."""
    import imagecodecs

    samples = ((with_alpha(picture) * np.uint32(1023) + 32767) // 65535).astype(np.uint16)
    layout = "yuv400" if picture.channels == 1 else "yuv444" if full_chroma else "yuv420"
    options: dict[str, Any] = {"bitspersample": 10, "pixelformat": layout, "numthreads": CORES}
    options |= {} if picture.icc else {"primaries": 1, "transfer": 13}
    # 100 would mean a lossless mode that few programs show rightly.
    coded = bytes(imagecodecs.avif_encode(samples, min(quality, 99), speed=6, **options))
    return rebuild(coded, picture) or coded


def _bits(item: boxes.PrimaryItem) -> int:
    if len(depths := item.property(b"pixi")) > 5:
        return depths[5]
    flags = int.from_bytes(item.property(b"av1C")[2:3])
    return 12 if flags & 0x20 else 10 if flags & 0x40 else 8


def _cropped(samples: Array, aperture: bytes) -> Array:
    """The clean aperture is four fractions: width, height, and its centre's two offsets."""
    terms = struct.unpack(">8i", aperture) if len(aperture) == 32 else (0, 0)
    if not all(terms[1::2]):
        return samples
    width, height, across, down = (a / b for a, b in zip(terms[::2], terms[1::2], strict=True))
    top = max(0, round((samples.shape[0] - height) / 2 + down))
    left = max(0, round((samples.shape[1] - width) / 2 + across))
    window = samples[top : top + round(height), left : left + round(width)]
    return window if window.size else samples


def _modes(for_eye: bool) -> tuple[Mode, ...]:
    half, full = (partial(write, full_chroma=each, for_eye=for_eye) for each in (False, True))
    return Mode(half, guess=56, span=13), Mode(full, suits=is_color, guess=54, span=13)


AVIF = Format(
    "AVIF",
    (".avif",),
    rb"....ftyp(?:....){0,10}?avi[fs]",
    read,
    _modes(for_eye=True),
    _modes(for_eye=False),
    repack=rebuild,
    has_quality=True,
    default_look=70,
    holds_frames=True,
    holds_deep_pictures=True,
    hint="Smaller still. Opens in current browsers.",
    working_memory=16,
    uses_every_core=True,
    max_side=32_768,
    max_bits=8,
)
