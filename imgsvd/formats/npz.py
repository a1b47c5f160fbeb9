"""The truncated factors as .npz, which plain numpy can rebuild."""

import io
from typing import TYPE_CHECKING

import numpy as np

from imgsvd.formats.record import Encoders, Format

if TYPE_CHECKING:
    from imgsvd.decomposition.protocol import Decomposition


def write_factors(decomposition: "Decomposition", rank: int) -> bytes:
    picture = decomposition.picture
    # A still picture has no axis for its frames.
    frames = slice(None) if picture.is_stack else 0
    arrays = decomposition.factor_arrays(rank)
    arrays["shape"] = np.array(picture.frames[frames].shape)
    arrays["method"] = np.array(decomposition.method)
    if picture.alphas is not None:
        arrays["alpha"] = picture.alphas[frames]
    if picture.missing is not None:
        arrays["missing"] = picture.missing
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


NPZ = Format(
    "NPZ",
    (".npz",),
    encoders=Encoders(factors=write_factors),
    title="Factors (.npz)",
    hint="The truncated u, s and vt, for numpy.load.",
)
