"""JPEG."""

from functools import partial

from imgsvd.formats.jpeg.gain_map import with_gain_map
from imgsvd.formats.jpeg.reader import open_jpeg
from imgsvd.formats.jpeg.writer import polish, repack, with_stamp, write
from imgsvd.formats.record import Capacity, Encoders, Finishing, Format, Mode, is_color


def _modes(for_eye: bool) -> tuple[Mode, ...]:
    half, full = (partial(write, full_chroma=each, for_eye=for_eye) for each in (False, True))
    return Mode(half), Mode(full, suits=is_color)


JPEG = Format(
    "JPEG",
    (".jpg", ".jpeg", ".jpe", ".jfif"),
    rb"\xff\xd8\xff",
    open_jpeg,
    Encoders(_modes(for_eye=True), _modes(for_eye=False)),
    Capacity(max_side=65_500, max_bits=8, alpha="none", frames=False),
    Finishing(
        polish, polish_gain=2, repack=repack, with_gain_map=with_gain_map, with_stamp=with_stamp
    ),
    has_quality=True,
    has_primary=True,
    read_only_extensions=(".mpo",),
    hint="Opens anywhere.",
)
