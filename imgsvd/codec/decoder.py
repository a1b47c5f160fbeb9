"""From the bytes of an .isvd file to a picture."""

from imgsvd.codec.container import Header, unpack
from imgsvd.codec.entropy.bits import ByteReader
from imgsvd.codec.exact import read_exact
from imgsvd.codec.factor.reader import read_factors
from imgsvd.codec.patch.reader import read_patches
from imgsvd.codec.samples import Mixing, Range
from imgsvd.core.parallel import single_threaded_blas
from imgsvd.picture import Array, Picture
from imgsvd.progress import Checkpoint


# Left to itself, BLAS starts threads that spin through the steps where ours need the cores.
@single_threaded_blas()
def _read_version_1(header: Header, payload: memoryview, checkpoint: Checkpoint) -> Array:
    if header.coding == "exact":
        return read_exact(payload, header.shape, header.dtype, checkpoint)
    reader = ByteReader(payload)
    limits, mixing = Range.read(reader, header.dtype), Mixing.read(reader, header.channels)
    read = read_patches if header.coding == "patches" else read_factors
    return read(reader, header, limits, mixing, checkpoint)


_READERS = {1: _read_version_1}


def decode(data: bytes, checkpoint: Checkpoint = lambda: None) -> Picture:
    """Raises `ReadError` for a damaged or newer file, and `LimitError` for one too large."""
    header, contents = unpack(data)
    pixels, alpha = _READERS[header.version](header, contents.payload, checkpoint), None
    if header.alpha_dtype is not None:
        alpha = read_exact(contents.alpha, header.shape[:2], header.alpha_dtype, checkpoint)
    return Picture(pixels, alpha, contents.icc, contents.exif, contents.dpi)


def decode_pixels(data: bytes, checkpoint: Checkpoint) -> Array:
    """Without the alpha, which is the same in every file of a search."""
    header, contents = unpack(data)
    return _READERS[header.version](header, contents.payload, checkpoint)
