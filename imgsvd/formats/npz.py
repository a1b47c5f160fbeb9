"""The truncated factors as .npz, which plain numpy can rebuild."""

import io
from typing import TYPE_CHECKING

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.formats.record import Format, Holds

if TYPE_CHECKING:
    from imgsvd.decomposition.protocol import Decomposition


def encode_factors(decomposition: "Decomposition", rank: int) -> bytes:
    from imgsvd.decomposition.stacks import EachFrame, StackDecomposition

    picture = decomposition.picture
    if isinstance(decomposition, StackDecomposition):
        sides = {"weights": decomposition.weights(rank), "maps": decomposition.maps(rank)}
        arrays = {**sides, "s": decomposition.singular_values[0, :rank], "mean": decomposition.mean}
    elif isinstance(decomposition, EachFrame):
        most = max(max(part.kept(rank)) for part in decomposition.parts)
        parts = [_factors(part, rank, most) for part in decomposition.parts]
        arrays = {name: np.stack([part[name] for part in parts]) for name in parts[0]}
    else:
        arrays = _factors(decomposition, rank, max(decomposition.kept(rank)))
    arrays |= {"shape": np.array(picture.values.shape), "method": np.array(decomposition.method)}
    for name, array in (
        ("alpha", picture.alphas if picture.stack else picture.alpha),
        ("missing", picture.missing),
    ):
        arrays |= {} if array is None else {name: array}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def _factors(decomposition: "Decomposition", rank: int, most: int) -> dict[str, Array]:
    """Every array has the channels first. A channel that keeps fewer components has zeros."""
    channels, kept = decomposition.channels, decomposition.kept(rank)
    (rows, columns), dtype = channels[0].shape, channels[0].dtype
    u = np.zeros((len(channels), rows, most), dtype)
    s = np.zeros((len(channels), most), dtype)
    vt = np.zeros((len(channels), most, columns), dtype)
    mean = np.zeros((len(channels), 1, columns), dtype)
    for index, (channel, count) in enumerate(zip(channels, kept, strict=True)):
        u[index, :, :count] = channel.unit_left(slice(count)).T
        s[index, :count] = channel.values[:count]
        vt[index, :count] = channel.unit_right(slice(count))
        if channel.mean is not None:
            mean[index] = channel.mean
    return {"u": u, "s": s, "vt": vt, "mean": mean, "axes": decomposition.axes}


NPZ = Format(
    "NPZ",
    (".npz",),
    holds=Holds.FACTORS,
    title="Factors (.npz)",
    hint="The truncated u, s and vt, for numpy.load.",
    holds_frames=True,
    holds_missing=True,
    holds_metadata=False,
)
