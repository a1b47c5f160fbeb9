"""From the bytes of an .isvd file to a picture."""

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import single_threaded_blas
from imgsvd.base.progress import Checkpoint
from imgsvd.codec import apart, description
from imgsvd.codec.container import Header, unpack
from imgsvd.codec.entropy.bits import ByteReader
from imgsvd.codec.exact import read_exact
from imgsvd.codec.factor.reader import read_factors
from imgsvd.codec.maps.reader import read_maps
from imgsvd.codec.patch.reader import read_patches
from imgsvd.codec.ranges import Mixing, Range
from imgsvd.data.filling import avoid_marker
from imgsvd.data.picture import Picture
from imgsvd.data.stack import Stack


# Left to itself, BLAS starts threads that spin through the steps where ours need the cores.
@single_threaded_blas()
def _read_payload(header: Header, payload: memoryview, checkpoint: Checkpoint) -> Array:
    if header.coding == "exact":
        return read_exact(payload, header.shape, header.dtype, checkpoint)
    if header.coding == "maps":
        return read_maps(payload, header, checkpoint)
    reader = ByteReader(payload)
    limits, mixing = Range.read(reader, header.dtype), Mixing.read(reader, header.channels)
    read = read_patches if header.coding == "patches" else read_factors
    return read(reader, header, limits, mixing, checkpoint)


def decode(
    data: bytes, checkpoint: Checkpoint = lambda: None, *, with_alpha: bool = True
) -> Picture:
    """Raises `ReadError` for a damaged or newer file, and `LimitError` for one too large."""
    header, contents = unpack(data)
    arrangement, calibration = description.read(contents.description, header.frames)
    shape, alphas = (header.frames, header.height, *header.shape[1:]), None
    frames = _read_payload(header, contents.payload, checkpoint).reshape(shape)
    if header.version > 1:
        avoid_marker(frames, calibration)
        apart.put_back(contents.apart, frames)
    if header.alpha_dtype is not None and with_alpha:
        alphas = read_exact(
            contents.alpha, header.shape[:2], header.alpha_dtype, checkpoint
        ).reshape(shape[:3])
    stack = Stack(frames, alphas, arrangement) if arrangement else None
    alpha = None if alphas is None else alphas[0]
    return Picture(
        frames[0],
        alpha,
        contents.icc,
        contents.exif,
        contents.dpi,
        calibration=calibration,
        stack=stack,
    )
