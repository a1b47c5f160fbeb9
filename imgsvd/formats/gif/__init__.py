"""GIF."""

from imgsvd.formats import palettes
from imgsvd.formats.gif import writer
from imgsvd.formats.gif.blocks import SHORTEST_DELAY
from imgsvd.formats.gif.reader import open_gif
from imgsvd.formats.record import Capacity, Encoders, Finishing, Format, Mode

_MODES = (
    Mode(writer.write_few_colors, is_lossless=True, suits=writer.has_few_colors),
    *palettes.modes(writer.write_reduced),
    Mode(writer.write_each_reduced, suits=lambda picture: picture.is_stack, guess=100, span=25),
)

GIF = Format(
    "GIF",
    (".gif",),
    rb"GIF8[79]a",
    open_gif,
    Encoders(_MODES, as_stored=writer.write_stored, can_store=writer.can_store),
    Capacity(
        max_side=65_535,
        max_bits=8,
        alpha="binary",
        profiles=False,
        shortest_frame=10 * SHORTEST_DELAY,
    ),
    Finishing(repack=writer.repack, with_stamp=writer.with_stamp),
    hint="Opens anywhere, but has only 256 colours.",
    working_memory=12,
)
