"""A table of the levels that occur, where they are few and far between."""

from typing import Any

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.codec.chunks import packed
from imgsvd.codec.entropy.bits import ByteReader, block, require, varint

_MOST_ENTRIES = 1 << 16
_GLANCE = 1 << 14
_LEAST_USES = 6
_FILTERS = packed.Filter.ACROSS | packed.Filter.BYTE_PLANES


def tabulate(levels: Array, top: int) -> tuple[Array, Array] | None:
    """The table and each level's place in it, if that closes gaps among the common levels."""
    glance = np.sort(levels.flat[:: levels.size // _GLANCE | 1])
    gaps = np.diff(glance)
    gaps = gaps[gaps > 0]
    is_dense = 2 * np.count_nonzero(gaps == 1) > len(gaps)
    if is_dense or len(gaps) > 0.9 * len(glance):
        return None
    ordered = np.sort(levels, axis=None)
    table = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
    if len(table) > min(_MOST_ENTRIES, levels.size // _LEAST_USES):
        return None
    low, high = np.searchsorted(table, glance[[len(glance) // 20, -1 - len(glance) // 20]])
    if int(table[high]) - int(table[low]) < 1.5 * (high - low):
        return None
    place_type = np.min_scalar_type(len(table) - 1)
    if top >= _MOST_ENTRIES:
        return table, np.searchsorted(table, levels).astype(place_type)
    places = np.zeros(top + 1, place_type)
    places[table] = np.arange(len(table))
    return table, places[levels]


def table_bytes(table: Array) -> bytes:
    row = table.reshape(1, 1, -1, 1)
    return varint(len(table)) + block(packed.encode(row, _FILTERS, packed.QUICK))


def read_table(reader: ByteReader, dtype: np.dtype[Any]) -> Array:
    count = reader.varint()
    require(0 < count <= _MOST_ENTRIES, "a table is too long")
    return packed.decode(ByteReader(reader.block()), (1, 1, count, 1), dtype).ravel()
