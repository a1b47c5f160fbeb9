"""Packets of bits: fields of known width in one section, unary numbers in another.

Keeping the two apart lets numpy read a whole run of either at once.
"""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.errors import ReadError


def require(condition: object, fault: str) -> None:
    """Refuse a file that breaks a rule of the format."""
    if not condition:
        raise ReadError(f"the .isvd data is damaged ({fault}). Use another copy of the file.")


def varint(number: int) -> bytes:
    groups = [number >> shift & 127 for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([group | 128 for group in groups[:-1]] + groups[-1:])


def block(data: bytes) -> bytes:
    return varint(len(data)) + data


class ByteReader:
    def __init__(self, data: bytes | memoryview) -> None:
        self._rest = memoryview(data)

    def take(self, count: int) -> memoryview:
        require(count <= len(self._rest), "it ends too soon")
        taken, self._rest = self._rest[:count], self._rest[count:]
        return taken

    def varint(self) -> int:
        number = 0
        for shift in range(0, 63, 7):
            byte = self.take(1)[0]
            number |= (byte & 127) << shift
            if byte < 128:
                break
        require(byte < 128, "a number is too long")
        return number

    def block(self) -> memoryview:
        return self.take(self.varint())

    def rest(self) -> memoryview:
        return self.take(len(self._rest))


class BitWriter:
    def __init__(self) -> None:
        self._fields = [np.zeros(0, np.uint8)]
        self._unary = [np.zeros(0, np.uint8)]

    def field(self, number: int, width: int) -> None:
        self._fields.append(np.array([number >> bit & 1 for bit in range(width)], np.uint8))

    def fields(self, numbers: Array, width: int) -> None:
        """Bit 0 of every number, then bit 1 of every number, and so on."""
        self._fields += [(numbers >> bit & 1).astype(np.uint8) for bit in range(width)]

    def unary(self, numbers: Array) -> None:
        if len(numbers):
            ends = np.cumsum(numbers + 1)
            bits = np.zeros(ends[-1], np.uint8)
            bits[ends - 1] = 1
            self._unary.append(bits)

    def number(self, number: int) -> None:
        """A whole number of any size: its length in unary, then all but its top bit."""
        length = number.bit_length()
        self.unary(np.array([length]))
        self.field(number, max(length - 1, 0))

    def to_bytes(self) -> bytes:
        fields, unary = (
            np.packbits(np.concatenate(bits), bitorder="little").tobytes()
            for bits in (self._fields, self._unary)
        )
        return block(fields) + unary


class BitReader:
    def __init__(self, packet: bytes | memoryview) -> None:
        reader = ByteReader(packet)
        self._fields, unary = (
            np.unpackbits(np.frombuffer(section, np.uint8), bitorder="little")
            for section in (reader.block(), reader.rest())
        )
        self._unary = np.diff(np.flatnonzero(unary.view(bool)), prepend=-1) - 1

    def bits(self, count: int) -> Array:
        require(count <= len(self._fields), "a packet ends too soon")
        taken, self._fields = self._fields[:count], self._fields[count:]
        return taken

    def field(self, width: int) -> int:
        return int.from_bytes(np.packbits(self.bits(width), bitorder="little").tobytes(), "little")

    def fields(self, count: int, width: int) -> Array:
        planes = self.bits(count * width).reshape(width, count)
        numbers = np.zeros(count, np.int64)
        for plane in planes[::-1]:
            numbers += numbers
            numbers += plane
        return numbers

    def unary(self, count: int) -> Array:
        require(count <= len(self._unary), "a packet ends too soon")
        taken, self._unary = self._unary[:count], self._unary[count:]
        return taken

    def number(self, most: int) -> int:
        length = int(self.unary(1)[0])
        require(length <= most.bit_length(), "a count is too large")
        number = self.field(length - 1) | 1 << length - 1 if length else 0
        require(number <= most, "a count is too large")
        return number
