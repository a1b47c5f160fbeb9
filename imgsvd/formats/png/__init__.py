"""PNG."""

from imgsvd.formats import palettes
from imgsvd.formats.png import writer
from imgsvd.formats.png.reader import open_png
from imgsvd.formats.png.repacking import polish, repack, with_stamp
from imgsvd.formats.record import Capacity, Encoders, Finishing, Format, Mode

_LOSSLESS = (
    Mode(writer.write, is_lossless=True),
    Mode(writer.write_few_colors, is_lossless=True, suits=writer.has_few_colors),
)

PNG = Format(
    "PNG",
    (".png",),
    rb"\x89PNG|.{12}IHDR",
    open_png,
    Encoders(
        (*_LOSSLESS, *palettes.modes(writer.write_reduced)),
        psnr_modes=_LOSSLESS,
        as_stored=writer.write_stored,
        can_store=writer.can_store,
    ),
    Capacity(max_side=1_000_000, max_bits=16),  # libpng reads no longer side.
    Finishing(polish, polish_gain=1.25, repack=repack, with_stamp=with_stamp),
    read_only_extensions=(".apng",),
    hint="Opens anywhere. Best for text, charts and transparency.",
)
