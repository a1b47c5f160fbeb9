"""The truncated factors as .npz, which plain numpy can rebuild."""

import io
from typing import TYPE_CHECKING

import numpy as np

from imgsvd.files.formats.record import Format, Holds

if TYPE_CHECKING:
    from imgsvd.core.decomposition import Decomposition


def encode_factors(decomposition: "Decomposition", rank: int) -> bytes:
    """Every array has the channels first. A channel that keeps fewer components has zeros."""
    channels, kept = decomposition.channels, decomposition.kept(rank)
    (rows, columns), dtype = channels[0].shape, channels[0].left.dtype
    u = np.zeros((len(channels), rows, max(kept)), dtype)
    s = np.zeros((len(channels), max(kept)), dtype)
    vt = np.zeros((len(channels), max(kept), columns), dtype)
    mean = np.zeros((len(channels), 1, columns), dtype)
    for index, (channel, count) in enumerate(zip(channels, kept, strict=True)):
        u[index, :, :count] = channel.unit_left(slice(count)).T
        s[index, :count] = channel.values[:count]
        vt[index, :count] = channel.unit_right(slice(count))
        if channel.mean is not None:
            mean[index] = channel.mean

    picture = decomposition.picture
    arrays = {
        "u": u,
        "s": s,
        "vt": vt,
        "mean": mean,
        "axes": decomposition.axes,
        "shape": np.array(picture.pixels.shape),
        "method": np.array(decomposition.method),
    }
    if picture.alpha is not None:
        arrays["alpha"] = picture.alpha
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


NPZ = Format(
    "NPZ",
    (".npz",),
    holds=Holds.FACTORS,
    title="Factors (.npz)",
    hint="The truncated u, s and vt, for numpy.load.",
    holds_metadata=False,
)
