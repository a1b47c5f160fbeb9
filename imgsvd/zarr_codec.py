"""The chunk coder as a Zarr 3 codec. It needs the extra `imgsvd[zarr]`; see docs/zarr.md."""

import asyncio
import math
import numbers
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from zarr.abc.codec import ArrayBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer
from zarr.core.common import JSON, parse_named_configuration
from zarr.registry import register_codec

from imgsvd.base.arrays import Array
from imgsvd.base.parallel import single_threaded_blas, strips
from imgsvd.codec.chunks import chunk_shape, decode, encode_within
from imgsvd.codec.entropy.bits import ByteReader, block, require, varint
from imgsvd.errors import ArgumentError, ReadError

_NAME = "imgsvd.isvd"
_VERSION = 3
_CHECKSUM = struct.Struct("<I")


@dataclass(frozen=True)
class IsvdCodec(ArrayBytesCodec):
    """Codes a Zarr array's chunks so that no value is off by more than `max_error`.

    The last two axes are a frame. With `max_error=0` every bit comes back.
    """

    max_error: float = 0

    is_fixed_size = False

    def __post_init__(self) -> None:
        error: object = self.max_error
        if not isinstance(error, numbers.Real) or not 0 <= float(error) < math.inf:
            raise ArgumentError(f"max_error must be a finite number from 0 up, not {error!r}.")
        # A numpy scalar could not be written as JSON.
        plain = int(error) if isinstance(error, numbers.Integral) else float(error)
        object.__setattr__(self, "max_error", plain)

    @classmethod
    def from_dict(cls, data: dict[str, JSON]) -> Self:
        _, configuration = parse_named_configuration(data, _NAME, require_configuration=False)
        settings: dict[str, Any] = configuration or {}
        return cls(**settings)

    def to_dict(self) -> dict[str, JSON]:
        return {"name": _NAME, "configuration": {"max_error": self.max_error}}

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        """Zarr calls this when an array is made, so a wrong type is refused before any write."""
        _coded_type(array_spec.dtype.to_native_dtype())
        return self

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("The size of a coded chunk depends on its values.")

    async def _encode_single(self, chunk_array: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        values = np.asarray(chunk_array.as_numpy_array(), chunk_spec.dtype.to_native_dtype())
        data = await asyncio.to_thread(_encode, values, self.max_error, chunk_spec.fill_value)
        return chunk_spec.prototype.buffer.from_bytes(data)

    async def _decode_single(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        dtype = chunk_spec.dtype.to_native_dtype()
        values = await asyncio.to_thread(_decode, chunk_bytes.to_bytes(), chunk_spec.shape, dtype)
        return chunk_spec.prototype.nd_buffer.from_numpy_array(values)


# A source tree or a frozen program has no entry points.
register_codec(_NAME, IsvdCodec)


def _coded_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind == "b":
        return np.dtype(np.uint8)
    if dtype.kind not in "uif":
        raise ArgumentError(
            f"IsvdCodec holds integers, floats and booleans, not {dtype}. "
            "Use Zarr's default serializer for this array."
        )
    return dtype.newbyteorder("=")


def _stack_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    *others, height, width = (1, 1, *shape)
    return math.prod(others), height, width, 1


def _parts(shape: tuple[int, ...], sides: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    """Zarr's chunks may have any size, so each is cut into chunks that suit the coder."""
    return product(*(strips(length, side) for length, side in zip(shape[:3], sides, strict=True)))


def _encode(values: Array, max_error: float, fill_value: Any) -> bytes:
    error = 0 if values.dtype.kind == "b" else max_error
    stack = values.astype(_coded_type(values.dtype), copy=False).reshape(_stack_shape(values.shape))
    sides = chunk_shape(stack.shape, stack.dtype)
    pieces = [varint(number) for number in (_VERSION, *sides)]
    with single_threaded_blas():
        for part in _parts(stack.shape, sides):
            # The fill value stands for what is missing or not yet written, so it must not drift.
            apart = stack[part] == fill_value if error else None
            pieces.append(block(encode_within(stack[part], error, apart)))
    data = b"".join(pieces)
    return data + _CHECKSUM.pack(zlib.crc32(data))


def _decode(data: bytes, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    body, checksum = data[: -_CHECKSUM.size], data[-_CHECKSUM.size :]
    require(checksum == _CHECKSUM.pack(zlib.crc32(body)), "a Zarr chunk's checksum is wrong")
    reader = ByteReader(body)
    if (version := reader.varint()) != _VERSION:
        raise ReadError(f"A Zarr chunk is of .isvd version {version}. Update imgsvd to read it.")
    sides = reader.varint(), reader.varint(), reader.varint()
    require(min(sides) > 0, "a chunk has no size")
    stack = np.empty(_stack_shape(shape), _coded_type(dtype))
    with single_threaded_blas():
        for part in _parts(stack.shape, sides):
            stack[part] = decode(reader.block(), stack[part].shape, stack.dtype)
    return stack.reshape(shape).astype(dtype, copy=False)
