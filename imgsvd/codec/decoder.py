"""From the bytes of an .isvd file to a picture."""

from imgsvd.codec.bits import ByteReader
from imgsvd.codec.container import Header, unpack
from imgsvd.codec.exact import read_exact
from imgsvd.codec.factors import read_factors
from imgsvd.codec.patches import read_patches
from imgsvd.codec.pulse import Pulse
from imgsvd.codec.samples import Mixing, Range
from imgsvd.core.parallel import single_threaded_blas
from imgsvd.picture import Array, Picture


# Left to itself, BLAS starts threads that spin through the steps where ours need the cores.
@single_threaded_blas()
def read_pixels(header: Header, payload: memoryview, pulse: Pulse) -> Array:
    if header.coding == "exact":
        return read_exact(payload, header.shape, header.dtype, pulse)
    reader = ByteReader(payload)
    limits, mixing = Range.read(reader, header.dtype), Mixing.read(reader, header.channels)
    read = read_patches if header.coding == "patches" else read_factors
    return read(reader, header, limits, mixing, pulse)


def decode(data: bytes) -> Picture:
    """Raises `ReadError` for a damaged or newer file, and `LimitError` for one too large."""
    header, contents = unpack(data)
    pixels, alpha = read_pixels(header, contents.payload, lambda: None), None
    if header.alpha_dtype is not None:
        alpha = read_exact(contents.alpha, header.shape[:2], header.alpha_dtype, lambda: None)
    return Picture(pixels, alpha, contents.icc, contents.exif, contents.dpi)
