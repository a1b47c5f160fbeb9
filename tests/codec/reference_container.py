"""A decoder of version 3 that follows docs/isvd.md and shares no code with imgsvd."""

import json
import math
import zlib
from itertools import product

import numpy as np

from tests.codec.reference import Bytes, picture
from tests.codec.reference_chunks import decode_chunk

TYPES = [None, "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f8", "f2", "?"]


def decode(data):
    """A dictionary for each series, with the header's fields and the planes that it has."""
    assert data[:7] == b"\x89ISVD\n\3"
    assert zlib.crc32(data[:-4]).to_bytes(4, "little") == data[-4:]
    source, found = Bytes(data[7:-4]), []
    while source.tell() < len(source.getvalue()):
        found.append(series(source))
    return found


def header(source):
    axes = source.block().read().decode()
    said = {"axes": axes, "shape": [source.varint() for _ in axes], "planes": {}}
    said["run_axis"] = source.varint() - 1
    for name in ("values", "alpha", "mask"):
        if dtype := TYPES[source.varint()]:
            said["planes"][name] = np.dtype(dtype), [source.varint() for _ in range(3)]
    for name in ("kind", "coding", "apart", "method", "colour", "loss"):
        said[name] = source.varint()
    said["rank"] = source.varint() if said["loss"] else 0
    for flag, name in ((2, "max_error"), (4, "psnr"), (8, "look")):
        said[name] = source.array("<f8", 1)[0] if said["loss"] & flag else None
    for name in ("profile", "exif", "description"):
        packed = source.block().read()
        said[name] = packed and zlib.decompress(packed)
    said["description"] = json.loads(said["description"] or "{}")
    return said


def stacks(said, name):
    """A plane that is yet empty, and a view of N × H × W × S for each of its chunks."""
    axes, run_axis = said["axes"], said["run_axis"]
    dtype, sides = said["planes"][name]
    shape = list(said["shape"])
    if "S" in axes and name != "values":
        shape[axes.index("S")] = 1
    plane = np.zeros(shape, dtype)

    # Two more axes of length 1 stand in for a run axis and for S, where those are missing.
    run = run_axis if run_axis >= 0 else len(axes)
    samples = axes.index("S") if "S" in axes else len(axes) + 1
    inner = [run, axes.index("Y"), axes.index("X"), samples]
    view = np.moveaxis(plane[..., None, None], inner, [-4, -3, -2, -1])
    runs = [
        [slice(start, start + side) for start in range(0, length, side)]
        for length, side in zip(view.shape[-4:-1], sides, strict=True)
    ]
    return plane, [view[place] for place in product(*map(range, view.shape[:-4]), *runs)]


def series(source):
    start = source.tell()
    said, jobs = header(source.block()), []
    for name in said["planes"]:
        said[name], views = stacks(said, name)
        jobs += [(name, view) for view in views]
    index = source.array("<u4", 2 * len(jobs)).astype(int).reshape(-1, 2)
    assert zlib.crc32(source.getvalue()[start : source.tell()]) == source.array("<u4", 1)[0]
    for (name, view), (length, checksum) in zip(jobs, index, strict=True):
        data = source.read(length)
        assert zlib.crc32(data) == checksum
        stored = np.dtype("u1") if view.dtype == bool else view.dtype
        if name == "values":
            view[...] = values(Bytes(data), view.shape, stored, said)
        else:
            view[...] = decode_chunk(data, view.shape, stored)
    return said


def values(source, shape, dtype, said):
    apart = [source.block().read() for _ in range(2 * said["apart"])]
    if said["coding"]:
        reals = picture(source, said["coding"], dtype.newbyteorder("<"), *shape[1:])
        stack = (reals if dtype.kind == "f" else np.rint(reals)).astype(dtype).reshape(shape)
    else:
        stack = decode_chunk(source.read(), shape, dtype)
    if apart:
        move_off(stack, float(said["description"].get("meaning", {}).get("no_data", math.nan)))
        marks = decode_chunk(apart[0], shape, "u1") > 0
        if marks.any():
            stack[marks] = decode_chunk(apart[1], (1, 1, int(marks.sum()), 1), dtype).ravel()
    return stack


def move_off(stack, no_data):
    hits = stack == no_data
    if stack.dtype.kind == "f":
        stack[hits] = np.nextafter(stack[hits], stack.dtype.type(no_data == 0))
    elif hits.any():
        stack[hits] = no_data + (1 if no_data < np.iinfo(stack.dtype).max else -1)
