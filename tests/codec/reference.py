"""The lossy codings of docs/isvd.md and its versions 1 and 2, sharing no code with imgsvd.

It is slow and checks nothing. It shows that the specification is complete and true.
reference_container.py and reference_chunks.py have the rest of version 3.
"""

import io
import lzma
import re
from pathlib import Path

import numpy as np
from scipy.fft import dct
from scipy.ndimage import uniform_filter

SPECIFICATION = (Path(__file__).parents[2] / "docs" / "isvd.md").read_text(encoding="utf-8")
TABLE = np.array(SPECIFICATION.split("```text")[1].split("```")[0].split(), int).reshape(16, 32)
OFFSET = int(re.search(r"context = clip\(\((-?\d+)", SPECIFICATION)[1])
RISES = np.array(re.search(r"1 1 1 1 2 [\d ]+", SPECIFICATION)[0].split(), int)
LAP = SPECIFICATION.split("where 64 V is")[1].replace("−", "-").split()[:16]
DIAGONAL_ORDER = sorted(np.ndindex(8, 8), key=lambda position: (sum(position), position))


def cosine(n):
    return dct(np.eye(n), axis=0, norm="ortho")


class Bytes(io.BytesIO):
    def varint(self):
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)

    def block(self):
        return Bytes(self.read(self.varint()))

    def array(self, dtype, count):
        return np.frombuffer(self.read(count * np.dtype(dtype).itemsize), dtype).astype(float)


class Packet:
    def __init__(self, source):
        self.field_bits, self.unary_bits = (
            (byte >> bit & 1 for byte in section for bit in range(8))
            for section in (source.block().read(), source.read())
        )

    def field(self, width):
        return sum(next(self.field_bits) << bit for bit in range(width))

    def fields(self, n, width):
        planes = [[self.field(1) << bit for _ in range(n)] for bit in range(width)]
        return np.array(planes, int).reshape(width, n).sum(axis=0)

    def unary(self):
        return next(zeros for zeros, bit in enumerate(self.unary_bits) if bit)

    def number(self):
        n = self.unary()
        return n and 2 ** (n - 1) + self.field(n - 1)

    def subset(self, n):
        count = self.field(n.bit_length())
        if count in (0, n):
            return np.arange(count)
        m = min(count, n - count)
        d = max(1, (177 * n + 40 * m) // (256 * m))
        s = 2 ** d.bit_length() - d
        quotients = np.array([self.unary() for _ in range(m)])
        remainders = self.fields(m, d.bit_length() - 1)
        remainders = [2 * r - s + self.field(1) if d > 1 and r >= s else r for r in remainders]
        marked = np.cumsum(quotients * d + remainders + 1) - 1
        return marked if m == count else np.setdiff1d(np.arange(n), marked)

    def stream(self, n):
        values, places = np.zeros(n, int), self.subset(n)
        if k := len(places):
            signs, shift = self.fields(k, 1), self.number()
            low, high, rising = self.fields(k, shift), np.zeros(k, int), np.arange(k)
            for _ in range(24):
                if len(rising) >= 6:
                    rising = rising[self.subset(len(rising))]
                    high[rising] += 1
            lengths = np.array([self.unary() for _ in rising], int)
            high[rising] += 2**lengths - 1
            for b in range(30):
                for index in rising[lengths > b]:
                    high[index] += self.field(1) << b
            values[places] = ((high << shift) + low + 1) * (1 - 2 * signs)
        return values

    def pool(self, count=28):
        streams = [iter(self.stream(self.number())) for _ in range(count)]
        return lambda contexts: np.array([next(streams[each]) for each in contexts], int)


def vectors(draw, count, length):
    thresholds = np.array([first << octave for octave in range(14) for first in (24, 36)][:27])
    i = np.arange(length)
    e = 2**14 // (i // 4 + 1)
    for t in range(1, count + 1):
        a = 3 * e + sum(e[np.clip(i + by, 0, length - 1)] for by in range(-6, 7)) >> 1
        q = draw((thresholds <= a[:, None]).sum(axis=1))
        e += 256 * np.minimum(abs(q), 2**16) - e >> 1 + (t >= 10) + (t >= 30)
        yield q @ cosine(length)


def factors(source, height, width, channels, step):
    levels, packet = source.array("<f8", channels), Packet(source)
    counts = [packet.number() for _ in levels]
    draw = packet.pool()

    for level, count in zip(levels, counts, strict=True):
        pairs = zip(
            list(vectors(draw, count, height)), list(vectors(draw, count, width)), strict=True
        )
        start = np.full((height, width), level / step)
        yield sum((np.outer(u / np.linalg.norm(u), v) for u, v in pairs), start)


def partition(packet, first_row, rows, columns):
    """{(top, left): (a, b, style)}"""
    corners = [(first_row + 4 * r, 4 * c) for r, c in np.ndindex(rows // 4, columns // 4)]
    patches = dict.fromkeys(corners, (4, 4, "plain"))
    for a, b in [(a, b) for a in (4, 2, 1) for b in (4, 2, 1)]:
        changes = [(a // 2, b, "plain")] * (a > 1) + [(a, b // 2, "plain")] * (b > 1)
        for new in changes or [(1, 1, "learned"), (1, 1, "quartered")]:
            asked = sorted(at for at, patch in patches.items() if patch == (a, b, "plain"))
            for r, c in (asked[index] for index in packet.subset(len(asked))):
                patches[r, c] = patches[r + a - new[0], c + b - new[1]] = new
    return patches


def around(x, *offsets):
    padded, (rows, columns) = np.pad(x, 1), x.shape
    return sum(padded[1 + r : 1 + r + rows, 1 + c : 1 + c + columns] for r, c in offsets)


def diagonals(packet, draw, q, layout, layer, earlier):
    """Fill in q, (8, 8, rows, columns), for one channel."""
    rows, columns = q.shape[2:]
    zero, (r, c) = np.zeros((rows, columns), int), np.indices((rows, columns))
    up, side, corners = [(-1, 0), (1, 0)], [(0, -1), (0, 1)], [(-1, -1), (-1, 1), (1, -1), (1, 1)]

    def tone(u, v, channel=None):
        source = q if channel is None else earlier[channel] if channel < len(earlier) else None
        is_there = source is not None and 0 <= u < 8 and 0 <= v < 8
        return np.searchsorted(RISES, abs(source[u, v]), "right") if is_there else zero

    def total(d, channel=None):
        return sum(tone(u, d - u, channel) for u in range(8))

    h, channel = zero, len(earlier)
    for d in range(1, packet.number() + 1):
        positions = [position for position in DIAGONAL_ORDER if sum(position) == d]
        listed = np.zeros((len(positions), rows + 1, columns + 1), int)
        if packet.field(1):
            listed = packet.stream(listed.size).reshape(listed.shape)
        for k, (u, v) in enumerate(positions):
            q[u, v] = listed[k, :-1, :-1]
        by_cell = [*layout, total(d - 1), h, around(h >> 2, *up, *side), total(d, 0)]
        for p, k in np.ndindex(2, len(positions)):
            u, v = positions[k]
            n = tone(u - 1, v) + tone(u, v - 1)
            is_busy = (d == 1) | (by_cell[4] > 4) | (n + around(n, *up, *side) + tone(u, v, 1) > 0)
            drawn = is_busy & (listed[k, :-1, :-1] == 0) & ((k + r + c) % 2 == p)
            inputs = [*by_cell, u, tone(u - 1, v), tone(u, v - 1)]
            inputs += [around(n, *offsets) for offsets in (up, side, corners)]
            inputs += [tone(u - 2, v), tone(u - 1, v - 1), tone(u, v - 2)]
            inputs += [tone(u - 2, v + 1) + tone(u + 1, v - 2)]
            inputs += [tone(u, v, 0), around(tone(u, v, 0), *up, *side), tone(u, v, 1)]
            inputs += [p * around(tone(u, v), *up), p * around(tone(u, v), *side)]
            inputs += [p * (tone(u - 1, v + 1) + tone(u + 1, v - 1))]
            inputs += [8 * flag for flag in (layer, channel == 1, channel == 2, d == 1, p)] + [d, 1]
            hidden = np.maximum(0, TABLE[:, :31] @ [(zero + each)[drawn] for each in inputs])
            q[u, v][drawn] = draw(np.clip(OFFSET + TABLE[:, 31] @ hidden >> 10, 0, 27))
        h = np.minimum(255, h - (h >> 2) + total(d))


def samples(q, patches, thumbnail, basis, is_lapped):
    values = np.where(abs(q) == 1, 1.0625 * q, q)
    out = np.zeros((8 * q.shape[2], 8 * q.shape[3]))
    quarter = np.zeros((8, 8))
    quarter[::2, :4] = quarter[1::2, 4:] = cosine(4)
    quarter[:2] = cosine(2) @ quarter[:2]
    for (r, c), (a, b, style) in patches.items():
        x = values[:, :, r : r + a, c : c + b].transpose(0, 2, 1, 3).reshape(8 * a, 8 * b)
        x[:a, :b] = cosine(a) @ thumbnail[r : r + a, c : c + b] @ cosine(b).T
        if style == "learned":
            parts = zip(DIAGONAL_ORDER, basis[1:], strict=False)
            x = basis[0] + sum(x[position] * component for position, component in parts)
        else:
            down, across = (cosine(8 * n) if style == "plain" else quarter for n in (a, b))
            x = down.T @ x @ across
        out[8 * r : 8 * (r + a), 8 * c : 8 * (c + b)] = x
    change = (np.linalg.inv(np.array(LAP, float).reshape(4, 4) / 64) - np.eye(4)) / 2
    for axis, view in ((1, out.T), (0, out)) if is_lapped else ():
        for corner, patch in patches.items():
            edge, start = 8 * corner[axis], 8 * corner[1 - axis]
            if edge:
                along = view[:, start : start + 8 * patch[1 - axis]]
                x, y = along[edge - 4 : edge][::-1], along[edge : edge + 4]
                z = change @ (x - y)
                x += z
                y -= z
    return out


def restore(channel, guide, weights):
    x, g = (np.pad(each, 8, mode="edge") for each in (channel, guide))
    box, taps = uniform_filter, np.array([(0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0)])
    terms = [
        sum(np.clip(np.roll(x, way * tap, (0, 1)) - x, -limit, limit) for way in (1, -1))
        for limit in (np.inf, 0.75, 0.1875)
        for tap in taps
    ]
    for first in (0, 2):
        a, b = abs(terms[first]), abs(terms[first + 1])
        terms += [terms[6 + first + n] * box(a - b, 5) / (box(a + b, 5) + 1 / 16) for n in (0, 1)]
    s = box((g - box(g, 5)) * (x - box(x, 5)), 9) / (box((g - box(g, 5)) ** 2, 9) + 1 / 32)
    terms += [s * (g - box(g, 5)), s * (g - box(g, 3))]
    return (x + sum(w * term / 256 for w, term in zip(weights, terms, strict=False)))[8:-8, 8:-8]


def learned_basis(packet, step):
    basis = []
    for shift in packet.fields(count, 5) if (count := packet.number()) else ():
        x = np.zeros((8, 8))
        x[tuple(np.transpose(DIAGONAL_ORDER))] = packet.stream(64) / 2**shift
        basis.append(cosine(8).T @ x @ cosine(8) / (1 if basis else step))
    return basis


def patches(source, height, width, channels, step):
    settings, each = Packet(source.block()), range(channels)
    is_lapped = settings.field(1)
    weights = [settings.stream(24 if n else 22) if settings.field(1) else [] for n in each]
    bases = [learned_basis(settings, step) for _ in each]
    shapes = [tuple(4 * -(-n // 32) for n in (height, width))]
    shapes.append(tuple(4 * -(-n // 32) for n in shapes[0]))
    cells = shapes[0][0] * shapes[0][1]
    bands = 1 if cells <= 2**15 else min(2 * -(-cells // 2**18), shapes[0][0] // 4)
    q = [np.zeros((channels, 8, 8, *shape), int) for shape in shapes]
    cut, top = [[{} for _ in each] for _ in shapes], np.zeros((channels, *shapes[1]))
    for band in range(bands):
        data = source.block()
        main, draw = Packet(data.block()), Packet(data).pool()
        rows = [slice(*(4 * (n // 4 * b // bands) for b in (band, band + 1))) for n, _ in shapes]
        for part in top[:, rows[1]]:
            part[...] = main.stream(part.size).reshape(part.shape)
            part[:, 0] = part[:, 0].cumsum()
            part[...] = part.cumsum(axis=1)
        for layer, n in np.ndindex(2, channels):
            own, first = q[layer][..., rows[layer], :], rows[layer].start
            if own.size:
                found, layout = partition(main, first, *own.shape[3:]), np.zeros(own.shape[2:], int)
                cut[layer][n] |= found
                for (r, c), (a, b, style) in found.items():
                    for i, j in np.ndindex(a, b):
                        size = 0 if style == "quartered" else 4
                        layout[:4, r - first + i, c + j] = size * a, size * b, 8 * i / a, 8 * j / b
                diagonals(main, draw, own[n], layout[:4], layer, own[:n])
    planes = []
    for n in each:
        thumbnail = samples(q[1][n], cut[1][n], top[n], None, True)
        planes.append(samples(q[0][n], cut[0][n], thumbnail, bases[n], is_lapped)[:height, :width])
    return [restore(planes[n], planes[0], weights[n]) for n in each]


def picture(source, coding, dtype, height, width, channels):
    (low, high), (step,) = source.array(dtype, 2), source.array("<f4", 1)
    mixing = source.array("<i2", channels**2).reshape(channels, channels) / 2**14
    planes = {1: factors, 2: patches}[coding](source, height, width, channels, step)
    y = np.clip(step * np.stack(list(planes), axis=-1) @ mixing, -1, 1)
    return low + (y + 1) * (high - low) / 2


def trellis(source, count, height, width):
    (unit,), packet = source.array("<f4", 1), Packet(source)
    table = np.cumsum(packet.stream(16 * count).reshape(count, 4, 4), axis=0)
    down, across = (
        (24 * np.arange(n)[:, None] // n >= (3, 8, 16)).sum(axis=1) for n in (height, width)
    )
    classes = table[:, down[:, None], across]
    coded = classes[classes > 0]
    runs = np.append(coded, np.zeros(-len(coded) % 256, int)).reshape(-1, 256)
    draw, levels, states = packet.pool(80), np.zeros(runs.shape), np.zeros(len(runs), int)
    following = np.array([[0, 5, 1, 6, 2, 4, 3, 7], [2, 7, 3, 4, 0, 6, 1, 5]])
    for place in range(256):
        q = draw(2 * runs[:, place] + states % 2)
        levels[:, place], states = 2 * q - np.sign(q) * (states % 2), following[q % 2, states]
    spectra = np.zeros(classes.shape)
    spectra[classes > 0] = unit * levels.ravel()[: len(coded)]
    return [(cosine(height).T @ each @ cosine(width))[..., None] for each in spectra]


def maps(source, dtype, frames, height, width, channels):
    low, high = source.array(dtype, 2)
    basis, count, is_precise = (source.varint() for _ in range(3))
    (step,), packet = source.array("<f4", 1), Packet(source.block())
    means = step * packet.stream(frames) @ cosine(frames)
    weights = np.eye(frames) if basis == 0 else cosine(frames)[:count]
    if basis == 2:
        weights = np.array([u / np.linalg.norm(u) for u in vectors(packet.pool(), count, frames)])
    found = []
    while len(found) < count:
        rows, columns, sheet = source.varint(), source.varint(), source.block()
        if not columns:
            found += trellis(sheet, rows, height, width)
            continue
        cells = picture(
            sheet, 2, "<f8" if is_precise else "<f4", rows * height, columns * width, channels
        )
        cells = cells.reshape(rows, height, columns, width, channels)
        found += [cells[r, :: (-1) ** r, c, :: (-1) ** c] for r, c in np.ndindex(rows, columns)]
    y = np.clip(weights.T @ np.reshape(found, (count, -1)) + means[:, None], -1, 1)
    values = (y + 1) * (high - low) / 2
    if spacing := source.array("<f8", 1)[0]:
        for index, row in enumerate(values):
            packet = packet if index % max(1, 2**22 // len(row)) else Packet(source.block())
            row += spacing * packet.stream(len(row))
    return np.clip(low + values, low, high).reshape(frames, height, width, channels)


def decode(data):
    source = Bytes(data[6:-4])
    version, width, height, channels, kind, _, coding, *_ = (source.varint() for _ in range(10))
    frames = source.varint() if version > 1 else 1
    *_, apart, _ = [source.block() for _ in range(6 if version > 1 else 4)]
    dtype = "<" + ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f8"][kind]
    shape = height, width, channels
    values = (
        maps(source, dtype, frames, *shape)
        if coding == 3
        else picture(source, coding, dtype, *shape)
    )
    values = (values if kind >= 8 else np.rint(values)).astype(dtype)
    if version > 1 and apart.getvalue():
        filters = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 22}]
        marks, kept = (
            lzma.decompress(apart.block().read(), lzma.FORMAT_RAW, None, filters) for _ in range(2)
        )
        places = np.flatnonzero(np.unpackbits(np.frombuffer(marks, "u1"), bitorder="little"))
        pixels = values.reshape(-1, channels)
        pixels[places] = np.frombuffer(kept, dtype).reshape(-1, channels)
    return values.squeeze()
