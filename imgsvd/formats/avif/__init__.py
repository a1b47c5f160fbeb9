"""AVIF: its record, and writing it."""

import io
from functools import partial
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import CORES
from imgsvd.data.picture import Picture
from imgsvd.data.transparency import interleaved
from imgsvd.formats.animation import timing_of
from imgsvd.formats.avif.reader import open_avif
from imgsvd.formats.avif.rebuilding import rebuild, repack
from imgsvd.formats.avif.tracks import with_plays
from imgsvd.formats.boxes import box
from imgsvd.formats.record import Capacity, Encoders, Finishing, Format, Mode, is_color


def write(picture: Picture, quality: int, full_chroma: bool, for_eye: bool = True) -> bytes:
    if picture.is_deep:
        return _write_10_bits(picture, quality, full_chroma)
    # Naming the plugin spares Pillow the import of all its others.
    from PIL import AvifImagePlugin, Image

    file, tags = io.BytesIO(), picture.metadata.tags
    frames = map(picture.shown_frame, range(picture.frame_count))
    first, *others = (Image.fromarray(interleaved(frame)) for frame in frames)
    first.save(
        file,
        AvifImagePlugin.AvifImageFile.format,
        save_all=bool(others),
        append_images=others,
        duration=list(timing_of(picture)) if others else 0,
        quality=quality,
        subsampling="4:0:0" if picture.channels == 1 else "4:4:4" if full_chroma else "4:2:0",
        advanced={"alpha:lossless": "1"} | ({} if for_eye else {"tune": "psnr"}),
        icc_profile=picture.icc,
        exif=tags.with_layout(picture.dpi).to_block(),
        xmp=tags.packet,
    )
    return with_plays(file.getvalue(), picture.meaning.plays) if others else file.getvalue()


def _write_10_bits(picture: Picture, quality: int, full_chroma: bool) -> bytes:
    samples = ((interleaved(picture) * np.uint32(1023) + 32767) // 65535).astype(np.uint16)
    layout = "yuv400" if picture.channels == 1 else "yuv444" if full_chroma else "yuv420"
    # 100 would mean the lossless mode.
    return _by_libavif(
        picture, samples, level=min(quality, 99), bitspersample=10, pixelformat=layout
    )


def write_lossless(picture: Picture, _: int) -> bytes:
    """It stores RGB as it is, which some programs show wrongly, and is larger than PNG."""
    return _by_libavif(picture, interleaved(picture), level=100)


def _by_libavif(picture: Picture, samples: Array, **options: Any) -> bytes:
    """Pillow writes only 8 bits and never without loss, and imagecodecs no metadata."""
    import imagecodecs

    if not picture.icc:
        options |= {"primaries": 1, "transfer": 13}
    coded = imagecodecs.avif_encode(samples, speed=6, numthreads=CORES, **options)
    return rebuild(bytes(coded), picture)


def _modes(for_eye: bool) -> tuple[Mode, ...]:
    half, full = (partial(write, full_chroma=each, for_eye=for_eye) for each in (False, True))
    return Mode(half, guess=56, span=13), Mode(full, suits=is_color, guess=54, span=13)


def _is_8_bit_still(picture: Picture) -> bool:
    return not (picture.is_deep or picture.is_stack)


AVIF = Format(
    "AVIF",
    (".avif",),
    rb"....ftyp(?:....){0,10}?avi[fs]",
    open_avif,
    Encoders(
        _modes(for_eye=True),
        _modes(for_eye=False),
        exact_mode=Mode(write_lossless, is_lossless=True, suits=_is_8_bit_still),
    ),
    Capacity(max_side=32_768, max_bits=8, deep_pictures=True),
    Finishing(repack=repack, with_stamp=lambda data, stamp: data + box(b"free", stamp)),
    has_quality=True,
    hint="Smaller still. Opens in current browsers.",
    working_memory=16,
    uses_every_core=True,
)
