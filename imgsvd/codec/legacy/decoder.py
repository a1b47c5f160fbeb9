"""From the parts of a file of version 1 or 2 to its frames."""

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import single_threaded_blas
from imgsvd.base.progress import unchecked
from imgsvd.codec.legacy import apart
from imgsvd.codec.legacy.container import Contents, Header
from imgsvd.codec.legacy.exact import read_exact
from imgsvd.codec.legacy.maps import read_maps
from imgsvd.codec.stills import read_still
from imgsvd.data.filling import avoid_marker


@single_threaded_blas()
def read_frames(header: Header, contents: Contents, no_data: float | None) -> Array:
    """(N, H, W) or (N, H, W, 3)."""
    if header.coding == "exact":
        values = read_exact(contents.payload, header.shape, header.dtype, unchecked)
    elif header.coding == "maps":
        values = read_maps(contents.payload, header, unchecked)
    else:
        values = read_still(contents.payload, header.coding, header.shape, header.dtype, unchecked)
    frames = values.reshape(header.frames, header.height, *header.shape[1:])
    if header.version > 1:
        avoid_marker(frames, None if frames.dtype.kind == "f" else no_data)
        apart.put_back(contents.apart, frames)
    return frames


def read_alphas(header: Header, contents: Contents) -> Array:
    """(N, H, W)."""
    assert header.alpha_dtype is not None
    alphas = read_exact(contents.alpha, header.shape[:2], header.alpha_dtype, unchecked)
    return alphas.reshape(header.frames, header.height, header.width)
