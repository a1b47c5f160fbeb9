"""Which coder a single picture gets, and with which tools."""

import math

import numpy as np

from imgsvd.codec.entropy.quantiser import BIT_PRICE
from imgsvd.codec.factor.writer import FactorCoder
from imgsvd.codec.patch.coders import CosineCoder, LearnedCoder, Tools, weighted_axes
from imgsvd.codec.ranges import Range
from imgsvd.codec.stills import read_still
from imgsvd.data.filling import filled
from imgsvd.data.picture import Picture
from imgsvd.decomposition.channels import principal_axes
from imgsvd.decomposition.methods import COSINE, PCA, SVD
from imgsvd.formats.palettes import looks_drawn
from imgsvd.formats.record import CodingRequest

_USUAL_STEP = 0.16


def still_coder(
    request: CodingRequest, picture: Picture
) -> tuple[CosineCoder | FactorCoder, Range, str, str]:
    """The coder, the range that it codes, and the method and the colour that name it.

    `picture` has the values to code, with none missing.
    """
    limits, checkpoint = Range.of(picture.pixels), request.checkpoint
    known, rank, color = request.decomposition, request.rank, request.color or "principal"
    if known and rank:
        if known.layout.patch_side == 1:
            return (
                FactorCoder(known, known.kept(rank), limits, checkpoint),
                limits,
                known.method,
                known.color,
            )
        source = Range.of(filled(known.picture).pixels)
        limits = Range.of(np.append(limits.ends, source.ends))
        return LearnedCoder(known, rank, limits, checkpoint), limits, known.method, known.color
    if request.method in (SVD.name, PCA.name):
        whole = request.decompose(picture, request.method, color)
        counts = (whole.max_rank,) * picture.channels
        return FactorCoder(whole, counts, limits, checkpoint), limits, request.method, color
    # A basis learned for patches saves less than it takes to store.
    matrix = np.eye(picture.channels)
    if color == "principal":
        every = math.isqrt(picture.height * picture.width >> 18) + 1
        matrix = weighted_axes(principal_axes(limits.normalise(picture.pixels[::every, ::every])))

    def cost(tools: Tools) -> float:
        sample = np.clip(filled(request.sample).pixels, *limits.ends)
        payload = CosineCoder(sample, limits, matrix, tools, checkpoint).payload(_USUAL_STEP)
        decoded = read_still(payload, CosineCoder.coding, sample.shape, sample.dtype, checkpoint)
        error = limits.normalise(decoded) - limits.normalise(sample)
        return float(np.vdot(error, error)) / _USUAL_STEP**2 + BIT_PRICE * 8 * len(payload)

    tools = Tools(is_restored=not request.is_large)
    if looks_drawn(request.sample.pixels):
        tools = min([Tools(is_lapped=True), Tools(is_lapped=False)], key=cost)
    return CosineCoder(picture.pixels, limits, matrix, tools, checkpoint), limits, COSINE, color
