"""A decoder of chunks that follows docs/chunks.md and shares no code with imgsvd.

It is slow and checks nothing. It shows that the specification is complete and true.
"""

import lzma
import math
import struct
import zlib

import imagecodecs
import numpy as np
from scipy.fft import dct
from scipy.ndimage import correlate

from tests.codec.reference import Bytes, Packet

F = np.float32
M = np.array([2.0 ** ((g - 17) // 2) * (1 if g % 2 else 1.5) for g in range(76)], F)
CONTEXT_STARTS = [1, 4, 7, 9, 11, 13, 14, 15, 16, 17, 18, 19, 21, 23, 25, 28, 31, 35, 41, 49]
RING_STARTS = [0, 3, 5, 7, 9, 11, 14, 17, 21]
NEARNESS = [0, 13, 10, 8, 7, 5, 4, 3, 3, 2, 2, 1, 1, 1, 1]


def decode_chunk(data, shape, dtype):
    source, dtype = Bytes(data), np.dtype(dtype)
    first = source.read(1)[0]
    if first & 128:
        rows = np.frombuffer(unpack(source.block()), "u1").reshape(shape[0], -1)
        marks = np.unpackbits(rows, axis=1, bitorder="little")[:, : math.prod(shape[1:])] > 0
        if source.read(1)[0]:
            bits = packed(source.block(), (marks.sum(), 1, 1, 1), np.dtype(f"u{dtype.itemsize}"))
            apart = bits.ravel().view(dtype)
        else:
            apart = scalars(source, dtype, 1)
    with np.errstate(over="ignore"):
        is_maps = first & 63 == 5
        values = maps(source, shape, dtype) if is_maps else levels(source, first, shape, dtype)
    if first & 128:
        values[marks.reshape(shape)] = apart
    return values


def scalars(source, dtype, count):
    dtype = np.dtype(dtype).newbyteorder("<")
    return np.frombuffer(source.read(count * dtype.itemsize), dtype)


def unpack(source):
    filters = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 22}]
    return lzma.decompress(source.read(), lzma.FORMAT_RAW, filters=filters)


def cosine(n):
    return dct(np.eye(n), axis=0, norm="ortho")


def from_planes(planes, shape):
    return planes.reshape(shape[0], shape[3], *shape[1:3]).transpose(0, 2, 3, 1)


def grid(source, dtype):
    """The top, and a function from levels to values."""
    if dtype.kind != "f":
        low, high = scalars(source, dtype, 2).tolist()
        d = source.varint()
        b = low - low % d
        top = (high - b + d // 2) // d
        return top, lambda q: np.clip(b + q.astype(object) * d, low, high).astype(dtype)
    if source.read(1)[0] == 0:
        signed = np.dtype(f"i{dtype.itemsize}")
        top, integers = grid(source, signed)
        inverted = np.iinfo(signed).max
        return top, lambda q: np.where((i := integers(q)) < 0, i ^ inverted, i).view(dtype)
    low, high = scalars(source, dtype, 2).tolist()
    d = scalars(source, "f8", 1).item()
    b = round(low / d)
    return round(high / d) - b, lambda q: np.clip((b + q.astype(int)) * d, low, high).astype(dtype)


def levels(source, first, shape, dtype):
    top, to_values = grid(source, dtype)
    table = None
    if first & 64:
        n = source.varint()
        table = packed(source.block(), (1, 1, n, 1), np.min_scalar_type(top)).ravel()
        top = n - 1
    stored = np.min_scalar_type(top)
    if first & 63 == 0:
        q = np.zeros(shape, stored)
    elif first & 63 == 4:
        q = predicted(source, shape, top)
    else:
        q = {1: packed, 2: jpeg_ls, 3: webp}[first & 63](source, shape, stored)
    q = np.minimum(q, top)
    return to_values(q if table is None else table[q])


def packed(source, shape, stored):
    flags = source.read(1)[0]
    data = np.frombuffer(unpack(source), "u1")
    if flags & 8:
        data = data.reshape(shape[3] * stored.itemsize, -1).T
    q = np.frombuffer(data.tobytes(), stored.newbyteorder("<")).reshape(shape)
    for flag, axis in ((1, 2), (2, 1), (4, 0)):
        if flags & flag:
            q = q.cumsum(axis, stored)
    return q


def jpeg_ls(source, shape, stored):
    frames, height, width, samples = shape
    near, left, parts = source.read(1)[0], samples * frames * height, []
    while left:
        rows = min(left, 65535)
        frame = struct.pack(">HHBHH4B", 0xFFF7, 11, 8 * stored.itemsize, rows, width, 1, 1, 17, 0)
        scan = struct.pack(">HH6B", 0xFFDA, 8, 1, 1, 0, near, 0, 0)
        file = b"\xff\xd8" + frame + scan + source.block().read() + b"\xff\xd9"
        parts.append(imagecodecs.jpegls_decode(file).ravel())
        left -= rows
    planes = np.concatenate(parts).reshape(samples, frames, height, width)
    planes[:, 1::2] = planes[:, 1::2, ::-1]
    return planes.transpose(1, 2, 3, 0)


def webp(source, shape, stored):
    frames, height, width, samples = shape
    stream = b"\x2f" + struct.pack("<I", width - 1 + (frames * height - 1 << 14)) + source.read()
    sizes = struct.pack("<I", len(stream) + 12), struct.pack("<I", len(stream))
    picture = imagecodecs.webp_decode(b"RIFF" + sizes[0] + b"WEBPVP8L" + sizes[1] + stream)
    return picture[..., :samples].reshape(shape)


def predicted(source, shape, top):
    frames, height, width, samples = shape
    count, j = frames * samples, max(math.ceil((top.bit_length() - 26) / 8), 0)
    low = imagecodecs.zstd_decode(source.block().read()) if j else b""
    low = np.frombuffer(low, "u1").reshape(j, count, height, width).astype("u8")

    packet = Packet(source)
    order, shift = packet.number(), packet.number()
    weights = packet.stream(count * order).reshape(count, order)
    offsets = packet.stream(count)
    a, b, c = packet.stream(count * 3).reshape(count, 3).cumsum(axis=0).T
    r = np.pad(residuals(packet, count, height, width), ((0, 0), (1, 0), (1, 0)))
    for y, x in np.ndindex(height, width):
        r[:, y + 1, x + 1] += a * r[:, y + 1, x] + b * r[:, y, x + 1] + c * r[:, y, x] + 32 >> 6

    planes = np.zeros((order + count, height, width), int)
    for p in range(count):
        total = np.tensordot(weights[p], planes[p : p + order], 1)
        rounded = 2 * total + 2**shift >> shift + 1
        planes[order + p] = r[p, 1:, 1:] + np.clip(offsets[p] + rounded, 0, top >> 8 * j)
    q = planes[order:].astype("u8") << 8 * j
    return from_planes(q + sum(byte << 8 * index for index, byte in enumerate(low)), shape)


def grade(x):
    return np.maximum(np.searchsorted(M, x, side="right") - 1, 1)


def box(x):
    kernel = np.ones((3, 3, 1)[: x.ndim])
    return correlate(x, kernel, mode="nearest")


def sequence(packet, n):
    k = packet.number()
    if k == 0:
        return packet.stream(n)
    shift = packet.number()
    low = packet.fields(n, shift)
    data = zlib.decompress(bytes(packet.field(8) for _ in range(packet.number())), -15)
    base = {1: 256, 2: 16, 3: 6}[k]
    high = np.array([byte // base**place % base for byte in data for place in range(k)][:n])
    growing = np.flatnonzero(high == base - 1)
    lengths = np.array([packet.unary() for _ in growing], int)
    high[growing] += 2**lengths - 1
    for b in range(30):
        for index in growing[lengths > b]:
            high[index] += packet.field(1) << b
    f = (high << shift) + low
    return np.where(f % 2, -(f + 1) // 2, f // 2)


def graded_pool(packet):
    streams = {}
    for context in range(1, packet.number() + 1):
        if n := packet.number():
            streams[context] = iter(sequence(packet, n))

    def draw(contexts):
        numbers = [next(streams[each]) if each else 0 for each in contexts.ravel().tolist()]
        return np.array(numbers, int).reshape(contexts.shape)

    return draw


def residuals(packet, count, height, width):
    adaptive = packet.field(1)
    g = packet.stream(count).cumsum()
    draw = graded_pool(packet)
    planes, a = [], np.zeros((height, width), F)
    while (start := len(planes)) < count:
        b = box(a) + 3 * a + 64
        mean = F(b.sum(dtype=float) / b.size)
        a = np.floor(0.625 * a)
        for each in g[start : start + min(start // 4 + 1, 4)]:
            contexts = grade(b / mean * M[each]) if adaptive and each else np.full(a.shape, each)
            planes.append(draw(contexts))
            a += np.minimum(np.floor(16 / (M[each] + 0.5) * abs(planes[-1]).astype(F)), 4095)
    return np.array(planes)


def h(i):
    return i if i < 2 else int(grade(i)) - 17


class Side:
    def __init__(self, n, longest):
        self.n, self.m = n, math.ceil(n / longest)
        self.length = math.ceil(n / self.m)
        self.starts = np.arange(self.m + 1) * n // self.m
        self.sizes = np.diff(self.starts)

    def synthesis(self):
        """From (block, frequency) to samples."""
        matrix = np.zeros((self.n, self.m, self.length))
        for i, size in enumerate(self.sizes):
            matrix[self.starts[i] : self.starts[i + 1], i, :size] = cosine(size).T
        if e := self.n // self.m // 2:
            turn = (cosine(e).T @ dct(np.eye(e), type=4, norm="ortho"))[::-1, ::-1]
            for border in self.starts[1:-1]:
                x, y = matrix[border - e : border][::-1], matrix[border : border + e]
                z = np.tensordot(turn.T - np.eye(e), x - y, 1) / 2
                x += z
                y -= z
        return matrix


def rings(rows, columns):
    members = {}
    for u, v in list(np.ndindex(rows.length, columns.length))[1:]:
        a, b = 16 * u // rows.length, 16 * v // columns.length
        number = sum(start <= max(a, b) + min(a, b) // 2 for start in RING_STARTS)
        if lacks := (u >= rows.sizes.min()) + 2 * (v >= columns.sizes.min()):
            number = 9 + lacks
        members.setdefault(number, []).append((u, v))
    return [members[number] for number in sorted(members)]


def draw_rings(draw, grades, rows, columns, count):
    """The numbers as (block row, frequency, block column, frequency, map)."""
    numbers = np.zeros((rows.m, rows.length, columns.m, columns.length, count))
    a = np.zeros((rows.m, columns.m, count), F)
    for ring in rings(rows, columns):
        g = np.array([next(grades) for _ in range(count)])
        near = correlate(a, np.array([[NEARNESS[:0:-1] + NEARNESS]]), mode="constant")
        u, v = ((each.sum((0, 1), float) / (rows.m * columns.m)).astype(F) for each in (a, near))
        own = 1 / (32 + 1.5 * u)
        around = (1 - own * u) / (128 + 16 * u)
        nearby = (1 - own * u - 9 * around * u) / (256 + v)
        x = (near + 256) * (nearby * M[g]) + box(a) * (around * M[g]) + a * (own * M[g])
        total = 0
        for down, across in ring:
            is_present = np.outer(down < rows.sizes, across < columns.sizes)[..., None] & (g > 0)
            q = draw(np.searchsorted(CONTEXT_STARTS, grade(x) * is_present, side="right"))
            numbers[:, down, :, across] = q
            total += abs(q)
        a = np.minimum(np.floor(total.astype(F) * (16 / (M[g] + 0.625)) + 0.5 * a), 16383)
    return numbers


def basis_of(reflections, stored, frames):
    basis, numbers = cosine(frames), iter(reflections)
    for r in range(stored):
        u = np.array([0] * r + [next(numbers) for _ in range(r, frames)], float)
        u /= np.linalg.norm(u) or 1
        u[r] += 1 if u[r] > 0 else -1
        basis -= 2 * np.outer(u, u @ basis) / (u @ u)
    return basis


def maps(source, shape, dtype):
    frames, height, width, samples = shape
    low, high = scalars(source, dtype, 2).tolist()
    step, flags = struct.unpack("<fB", source.read(5))
    vectors, stored = (source.varint(), source.varint()) if flags & 1 else (frames, 0)
    rows, columns = Side(height, 8 << (flags >> 2)), Side(width, 8 << (flags >> 2))
    count = vectors * samples

    lists = [
        [(h(r), h(j // 4)) for r in range(stored) for j in range(r, frames)],
        [(t, h(j) // 2) for t, j in np.ndindex(samples, frames)],
        [(h((i + j) // 2), h(k)) for i, j, k in np.ndindex(rows.m, columns.m, count)],
    ]
    packet = Packet(source.block())
    total = sum(len(set(zones)) for zones in lists) + count * len(rings(rows, columns))
    grades = iter(packet.stream(total).cumsum())
    draw, drawn = graded_pool(packet), []
    for zones in lists:
        grade_of = {zone: next(grades) for zone in sorted(set(zones))}
        drawn.append(draw(np.searchsorted(CONTEXT_STARTS, [grade_of[z] for z in zones], "right")))
    reflections, means, spectrum = drawn
    numbers = draw_rings(draw, grades, rows, columns, count)

    spectrum = spectrum.reshape(rows.m, columns.m, count)
    numbers[:, 0, :, 0] = np.einsum("ai,abk,bj->ijk", cosine(rows.m), spectrum, cosine(columns.m))
    images = np.einsum(
        "yiu,iujvk,xjv->kyx", rows.synthesis(), numbers, columns.synthesis(), optimize=True
    )
    basis = basis_of(reflections, stored, frames)[:vectors] if flags & 1 else np.eye(frames)
    mixed = np.einsum("kn,ktyx->nyxt", basis, images.reshape(vectors, samples, height, width))
    means = means.reshape(samples, frames) @ cosine(frames) / math.sqrt(height * width)
    y = step * (mixed + means.T[:, None, None]) @ cosine(samples)
    if spacing := source.read(4):
        corrections = residuals(Packet(source), frames * samples, height, width)
        y += struct.unpack("<f", spacing)[0] * from_planes(corrections, shape)

    y = y.clip(0, 1)
    if dtype.kind == "f":
        return np.clip(low * (1 - y) + high * y, low, high).astype(dtype)
    above = np.frompyfunc(round, 1, 1)(y * (high - low))
    return np.minimum(low + above, high).astype(dtype)
