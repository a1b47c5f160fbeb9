"""Packets of bits: fields of known width in one section, unary numbers in another.

Keeping the two apart lets numpy read a whole run of either at once.
"""

import numpy as np

from imgsvd.base.arrays import Array
from imgsvd.errors import ReadError

_DIGIT_VALUES = bytes.maketrans(b"01", b"\0\1")
_DIGITS = bytes.maketrans(b"\0\1", b"01")
_BIT_MASKS = (1 << np.arange(8, dtype=np.uint8))[:, None]
_LONGEST = 30


def require(condition: object, fault: str) -> None:
    """Refuse a file that breaks a rule of the format."""
    if not condition:
        raise ReadError(f"the .isvd data is damaged ({fault}). Use another copy of the file.")


def varint(number: int) -> bytes:
    if number < 128:
        return bytes([number])
    groups = [number >> shift & 127 for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([group | 128 for group in groups[:-1]] + groups[-1:])


def block(data: bytes) -> bytes:
    return varint(len(data)) + data


def gaps_between(places: Array) -> Array:
    """How many places are left out before each of these."""
    gaps = places.copy()
    gaps[1:] -= places[:-1] + 1
    return gaps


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

    def bits(self, bits: Array) -> None:
        self._fields.append(bits.view(np.uint8))

    def field(self, number: int, width: int) -> None:
        if width:
            digits = f"{number & (1 << width) - 1:0{width}b}".encode()[::-1]
            self._fields.append(np.frombuffer(digits.translate(_DIGIT_VALUES), np.uint8))

    def fields(self, numbers: Array, width: int) -> None:
        """Bit 0 of every number, then bit 1 of every number, and so on."""
        for start in range(0, width, 8):
            byte = (numbers >> start if start else numbers).astype(np.uint8)
            self._fields.append(((byte & _BIT_MASKS[: width - start]) != 0).ravel().view(np.uint8))

    def unary(self, numbers: Array) -> None:
        if len(numbers):
            ends = (numbers + 1).cumsum()
            bits = np.zeros(ends[-1] + 1, np.uint8)
            bits[ends] = 1
            self._unary.append(bits[1:])

    def number(self, number: int) -> None:
        """A whole number of any size: its length in unary, then all but its top bit."""
        length = number.bit_length()
        self._unary.append(np.frombuffer(bytes(length) + b"\1", np.uint8))
        self.field(number, max(length - 1, 0))

    def long_numbers(self, numbers: Array) -> None:
        """Each number plus 1: all their lengths in unary, then their other bits in planes."""
        if len(numbers):
            numbers = numbers + 1
            lengths = np.frexp(numbers)[1] - 1
            self.unary(lengths)
            places = np.arange(lengths.max())[:, None]
            self.bits((numbers >> places & 1).astype(np.uint8)[lengths > places])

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
        self._unary = gaps_between(unary.view(bool).nonzero()[0])

    def bits(self, count: int) -> Array:
        require(count <= len(self._fields), "a packet ends too soon")
        taken, self._fields = self._fields[:count], self._fields[count:]
        return taken

    def field(self, width: int) -> int:
        return int(b"0" + self.bits(width).tobytes().translate(_DIGITS)[::-1], 2)

    def fields(self, count: int, width: int) -> Array:
        planes = self.bits(count * width).reshape(width, count)
        numbers = np.zeros(count, np.int64)
        for start in range(0, width, 8):
            bits = planes[start : start + 8] * _BIT_MASKS[: width - start]
            byte = np.add.reduce(bits, dtype=np.uint8)
            numbers += byte.astype(np.int64) << start if start else byte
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

    def long_numbers(self, count: int) -> Array:
        lengths = self.unary(count)
        longest = int(lengths.max(initial=0))
        require(longest <= _LONGEST, "a number is too large")
        numbers: Array = (1 << lengths) - 1
        for bit in range(longest):
            longer = (lengths > bit).nonzero()[0]
            numbers[longer] += self.bits(len(longer)).astype(np.int64) << bit
        return numbers
