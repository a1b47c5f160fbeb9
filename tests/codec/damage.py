"""Altering a file of version 3 and mending its checksums, so that damage reaches the decoders."""

import struct
import zlib

from imgsvd.codec.entropy.bits import ByteReader, block
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.isvd.header import START, series_of


def sealed(body):
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


def taken_apart(data):
    """The first series' header, and its chunks."""
    series = series_of(ByteSource(data))[0]
    rest = ByteReader(data[series.start :])
    chunks = [bytes(rest.take(int(length))) for length in series.index["length"]]
    return bytes(ByteReader(data[len(START) :]).block()), chunks


def put_together(header, chunks):
    index = b"".join(struct.pack("<II", len(chunk), zlib.crc32(chunk)) for chunk in chunks)
    return sealed(START + sealed(block(header) + index) + b"".join(chunks))


def altered(data, random):
    place, count = random.integers(len(data)), random.choice([1, 1, 1, 4, 40])
    fillers = [random.bytes(count), b"\xff" * count, bytes(count), b""]
    if random.random() < 0.1:
        return data[:place]
    if random.random() < 0.3:
        return data[:place] + bytes([random.integers(14)]) + data[place + 1 :]
    return data[:place] + fillers[random.integers(len(fillers))] + data[place + count :]


def damaged(data, random):
    header, chunks = taken_apart(data)
    if random.random() < 0.5:
        header = altered(header, random)
    else:
        number = random.integers(len(chunks))
        chunks[number] = altered(chunks[number], random)
    return put_together(header, chunks)
