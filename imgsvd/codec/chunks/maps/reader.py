"""Reading the maps coding."""

import struct
from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks.codings import Shape
from imgsvd.codec.chunks.maps.basis import basis_of
from imgsvd.codec.chunks.maps.contexts import CONTEXT_OF_GRADE, Activity
from imgsvd.codec.chunks.maps.layout import COARSEST_SHARE, Model, Outline
from imgsvd.codec.chunks.pool import PoolReader, read_grades
from imgsvd.codec.chunks.residuals import read_residuals
from imgsvd.codec.entropy.bits import BitReader, ByteReader, require


def decode(reader: ByteReader, shape: Shape, dtype: np.dtype[Any], frames: range) -> Array:
    layout = Outline.read(reader, shape, dtype)
    model = _read_model(BitReader(reader.block()), layout)
    rest = reader.rest()
    if not rest:
        return model.values(frames)
    reader = ByteReader(rest)
    (share,) = struct.unpack("<f", reader.take(4))
    require(0 < share <= COARSEST_SHARE, "the spacing is out of range")
    count, height, width, samples = shape
    wanted = (max(frames) + 1) * samples
    planes = read_residuals(BitReader(reader.rest()), (count * samples, height, width), wanted)
    corrections = planes.reshape(-1, samples, height, width)
    if frames != range(len(corrections)):
        corrections = corrections[frames]
    return model.values(frames, corrections, share * layout.ends.span)


def _read_model(bits: BitReader, layout: Outline) -> Model:
    frames, height, width, samples = layout.shape
    blocks, zones = layout.blocks, layout.zones
    counts = [int(each.max(initial=-1)) + 1 for each in zones] + [len(blocks.rings) * layout.maps]
    *zone_grades, ring_grades = np.split(read_grades(bits, sum(counts)), np.cumsum(counts[:-1]))
    pool = PoolReader(bits, layout.maps * height * width + frames * (layout.stored + samples))
    numbers, means, spectrum = (
        pool.take(CONTEXT_OF_GRADE[grades][each])[0]
        for grades, each in zip(zone_grades, zones, strict=True)
    )

    basis = None
    if layout.is_across:
        reflections = np.zeros((layout.stored, frames))
        reflections[np.triu_indices(layout.stored, m=frames)] = numbers
        basis = basis_of(reflections, layout.vectors)

    activity = Activity(*blocks.counts, layout.maps)
    rings = []
    for ring, map_grades in zip(blocks.rings, ring_grades.reshape(-1, layout.maps), strict=True):
        grades = activity.grades(ring, map_grades)
        numbers = pool.take(CONTEXT_OF_GRADE.take(grades.ravel()), len(ring.down))
        rings.append(numbers.reshape(-1, *grades.shape))
        activity.add(map_grades, np.abs(rings[-1]).sum(axis=0, dtype=np.int64))
    return Model(layout, basis, means, spectrum.reshape(*blocks.counts, -1), rings)
