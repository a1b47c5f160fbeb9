"""The chunk coder: its promises over types and shapes, its golden chunks, and damage."""

import contextlib
import math
import tracemalloc
from fractions import Fraction
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from imgsvd.codec.chunks import LossyChunks, chunk_shape, decode, encode_within
from imgsvd.codec.chunks.codings import Coding
from imgsvd.errors import ReadError
from tests.codec.reference_chunks import decode_chunk

GOLDEN = sorted((Path(__file__).parent / "golden_chunks").glob("*.chunk"))
TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
SHAPES = [
    (1, 1, 1, 1),
    (9, 1, 1, 1),
    (1, 1, 50, 2),
    (3, 37, 1, 1),
    (2, 1, 40, 3),
    (1, 19, 26, 3),
    (4, 9, 17, 5),
    (14, 21, 18, 1),
]


def cube(shape, seed=0, noise=0.01):
    """From 0 to 1: three smooth maps, mixed differently in each frame, and noise."""
    random = np.random.default_rng(seed)
    maps = gaussian_filter(random.normal(size=(3, *shape[1:])), (0, 1.5, 1.5, 0.5))
    values = np.tensordot(random.random((shape[0], 3)), maps, 1)
    values += noise * np.ptp(values) * random.normal(size=shape)
    return (values - values.min()) / (np.ptp(values) or 1)


def in_type(unit, dtype, random):
    """Spread over a range of any width, anywhere in the type."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        scale = random.choice([1, 300, float(limits.max), float(limits.tiny) * 1000])
        low, width = [(-1, 2), (0, 1), (0.99, 0.01)][random.integers(3)]
        return ((low + width * unit) * scale).astype(dtype)
    limits = np.iinfo(dtype)
    span = 2 ** int(random.choice([4, limits.bits // 2 + 2, limits.bits])) - 1
    low = [limits.min, limits.max - span, (limits.min + limits.max - span + 1) // 2]
    low = low[random.integers(3)]
    numbers = [low + min(int(each * span), span) for each in unit.ravel().tolist()]
    return np.array(numbers, dtype).reshape(unit.shape)


def share_of_range(values, share):
    return share * values.max().item() - share * values.min().item()


def largest_error(values, other):
    if values.dtype.kind == "f":
        return np.abs(values.astype(float) - other).max(initial=0)
    return np.abs(values.astype(object) - other.astype(object)).max(initial=0)


def round_trip(values, error, apart=None):
    return decode(encode_within(values, error, apart), values.shape, values.dtype)


def coding_of(data):
    return Coding(data[0] & 63)


@pytest.mark.parametrize("dtype", TYPES)
def test_the_bound_holds_for_every_value(dtype):
    random = np.random.default_rng(TYPES.index(dtype))
    for index, shape in enumerate(SHAPES):
        values = in_type(cube(shape, index), dtype, random)
        values.flags.writeable = False
        for share in (0, 10 ** random.uniform(-9, -3), 10 ** random.uniform(-2.5, -1), 0.45):
            error = share_of_range(values, share)
            data = encode_within(values, error)
            for back in (decode(data, shape, dtype), decode_chunk(data, shape, dtype)):
                assert back.dtype == dtype
                assert largest_error(values, back) <= error
                assert values.min() <= back.min() and back.max() <= values.max()


@pytest.mark.parametrize("dtype", TYPES)
def test_any_bits_come_back(dtype):
    random = np.random.default_rng(1)
    for shape in SHAPES:
        data = random.bytes(math.prod(shape) * np.dtype(dtype).itemsize)
        values = np.frombuffer(data, dtype).reshape(shape)[:, ::-1]
        assert round_trip(values, 0).tobytes() == values.tobytes()


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_odd_floats_come_back(dtype):
    values = np.array([0.0, -0.0, 1, 2, np.inf, -np.inf, np.nan, -np.nan] * 6, dtype)
    values.view(f"u{values.itemsize}")[6] += 1
    values = values.reshape(2, 4, 6, 1)
    assert round_trip(values, 0).tobytes() == values.tobytes()
    is_odd = ~np.isfinite(values)
    assert round_trip(values, 0.7)[is_odd].tobytes() == values[is_odd].tobytes()


@pytest.mark.parametrize("error", [1e-320, 1e30, math.inf])
@pytest.mark.parametrize("dtype", ["u1", "i8", "f2", "f8"])
def test_any_error_may_be_asked(dtype, error):
    values = (100 * cube((4, 9, 9, 1))).astype(dtype)
    assert largest_error(values, round_trip(values, error)) <= error


@pytest.mark.parametrize("error", [0, 1, 12])
@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_values_apart_are_exact_and_cheap(dtype, error):
    clean = (1000 * cube((20, 40, 40, 1))).astype(dtype)
    apart = np.zeros(clean.shape, bool)
    apart[:, :12, :25] = apart[3, 30, 30] = True
    values = np.where(apart, -9999, clean)
    values[3, 30, 30] = 30000
    data = encode_within(values, error, apart)
    back = decode(data, values.shape, dtype)
    assert (back[apart] == values[apart]).all()
    assert largest_error(values, back) <= error
    assert len(data) < len(encode_within(clean, error)) + 150
    assert (round_trip(values, error, np.ones_like(apart)) == values).all()


@pytest.mark.parametrize("dtype", ["u2", "i2", "f4", "f8"])
@pytest.mark.parametrize("is_signed", [False, True])
def test_many_zeros_stay_zeros(dtype, is_signed):
    field = 2000 * (cube((20, 32, 32, 1), noise=0.002) - 0.5)
    values = np.where(field > 0, field, 0)
    if is_signed and dtype != "u2":
        values = np.where(field < -400, field + 400, values)
    values = values.astype(dtype)
    for error in (0.6, 4, 40):
        back = round_trip(values, error)
        assert not back[values == 0].any()
        assert largest_error(values, back) <= error


@pytest.mark.parametrize("scale", [1, 1 / 255, 0.37])
def test_floats_on_a_grid_cost_little_more_than_integers(scale):
    whole = (255 * cube((20, 40, 40, 1))).astype("u1")
    floats = (whole * scale).astype("f4")
    floats[5, 5, 5] = np.nan
    assert len(encode_within(floats, 0)) < len(encode_within(whole, 0)) + 1000


@pytest.mark.parametrize("error", [0, 2, 10])
def test_unrelated_frames_take_no_more_than_jpeg_ls(error):
    frames = np.concatenate([900 * cube((1, 64, 64, 1), seed) for seed in range(10)]).astype("u2")
    standard = sum(len(imagecodecs.jpegls_encode(frame, level=error)) for frame in frames)
    assert len(encode_within(frames, error)) <= standard


def test_what_frames_share_is_used():
    values = (4000 * cube((40, 48, 48, 1), noise=0.001)).astype("u2")
    for error, coding, share in ((0, Coding.PREDICTED, 0.7), (30, Coding.MAPS, 0.2)):
        data = encode_within(values, error)
        standard = sum(len(imagecodecs.jpegls_encode(frame, level=error)) for frame in values)
        assert coding_of(data) is coding
        assert len(data) < share * standard


@pytest.mark.parametrize("shape", [(2, 1, 70_000, 1), (2, 40_000, 1, 1), (2100, 2, 3, 1)])
def test_shapes_past_the_limits_of_some_codings(shape):
    values = (999 * cube(shape)).astype("u2")
    for error in (0, 20):
        assert np.abs(round_trip(values, error).astype(int) - values).max() <= error


def golden(path):
    return path.read_bytes(), np.load(path.with_suffix(".npy"))


def test_every_coding_has_a_golden_chunk():
    assert {coding_of(path.read_bytes()) for path in GOLDEN} == set(Coding)


@pytest.mark.parametrize("decoder", [decode, decode_chunk])
@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_golden_chunks_decode_as_they_did(path, decoder):
    data, values = golden(path)
    back = decoder(data, values.shape, values.dtype)
    if coding_of(data) is not Coding.MAPS:
        assert back.tobytes() == values.tobytes()
    elif values.dtype.kind == "f":
        np.testing.assert_allclose(back, values, atol=1e-5 * np.nanmax(np.abs(values)))
    else:
        assert largest_error(values, back) <= 1
        assert np.mean(back != values) < 0.01


@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_some_frames_are_those_of_the_whole(path):
    data, values = golden(path)
    whole = decode(data, values.shape, values.dtype)
    slack = 1 if coding_of(data) is Coding.MAPS else 0
    for frames in (slice(1), slice(1, 3), slice(-1, None), slice(None, None, -2), slice(0)):
        part = decode(data, values.shape, values.dtype, frames)
        np.testing.assert_allclose(part, whole[frames], rtol=0, atol=slack)


@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_damage_ends_in_an_error_or_an_array(path):
    data, values = golden(path)
    random = np.random.default_rng(2)
    versions = [data[:length] for length in random.integers(len(data), size=8)]
    for place in [*range(min(len(data), 20)), *random.integers(len(data), size=20)]:
        altered = bytearray(data)
        altered[place] ^= int(random.integers(1, 256))
        versions.append(bytes(altered))
    tracemalloc.start()
    try:
        for version in versions:
            with contextlib.suppress(ReadError):
                back = decode(version, values.shape, values.dtype)
                assert (back.shape, back.dtype) == (values.shape, values.dtype)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def halves(values):
    return np.array_split(values, 2, axis=1)


def joined(coded):
    return np.concatenate([each.decoded() for each in coded], axis=1)


@pytest.mark.parametrize("across_frames", [None, True, False])
@pytest.mark.parametrize(("dtype", "samples"), [("u1", 3), ("u2", 1), ("f4", 1)])
def test_one_encode_meets_a_target_of_error(dtype, samples, across_frames):
    values = (255 * cube((16, 44, 50, samples))).astype(dtype)
    apart = np.zeros(values.shape, bool)
    apart[:, :9, :9] = True
    chunks = LossyChunks(halves(values), halves(apart), across_frames=across_frames)
    for rms in (6, 2, 0.5):
        target = rms**2 * np.count_nonzero(~apart)
        coded = chunks.at(chunks.step_for_rms(rms))
        back = joined(coded)
        assert 0 <= 10 * math.log10(target / np.sum((back.astype(float) - values) ** 2)) <= 0.1
        assert (back[apart] == values[apart]).all()
        for each, half in zip(coded, halves(values), strict=True):
            differences = decode(each.data, half.shape, dtype) - each.decoded().astype(float)
            assert np.mean(np.abs(differences) > 1e-3) < 1e-3


@pytest.mark.parametrize("dtype", TYPES)
def test_steps_serve_any_type_and_shape(dtype):
    random = np.random.default_rng(TYPES.index(dtype))
    for index, shape in enumerate(SHAPES):
        values = in_type(cube(shape, index), dtype, random)
        chunks = LossyChunks([values], [None])
        rms = share_of_range(values, 10 ** random.uniform(-4, -1))
        back = chunks.at(chunks.step_for_rms(rms))[0].decoded()
        pairs = zip(values.ravel().tolist(), back.ravel().tolist(), strict=True)
        total = sum((Fraction(value) - Fraction(other)) ** 2 for value, other in pairs)
        assert total <= Fraction(rms) ** 2 * values.size
        for step in (chunks.finest_step, chunks.step_for_size(300), chunks.coarsest_step):
            assert chunks.finest_step <= step <= chunks.coarsest_step
            assert decode(chunks.at(step)[0].data, shape, dtype).shape == shape


def test_the_step_for_a_size_is_a_fair_guess():
    values = (4000 * cube((30, 64, 64, 1))).astype("u2")
    chunks = LossyChunks(halves(values), [None, None])
    for size in (3000, 40_000):
        coded = chunks.at(chunks.step_for_size(size))
        assert 0.6 < sum(len(each.data) for each in coded) / size < 1.5


def test_a_checkpoint_can_cancel():
    def cancel():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        LossyChunks(halves(cube((4, 16, 16, 1))), [None, None], checkpoint=cancel)


@pytest.mark.parametrize(
    "shape",
    [
        (1, 1, 1, 1),
        (1, 16_000, 16_000, 3),
        (1, 1, 50_000_000, 1),
        (1, 50_000_000, 2, 1),
        (200, 145, 145, 1),
        (257, 301, 4097, 5),
        (10_000, 512, 512, 1),
        (100_000, 3, 3, 1),
    ],
)
@pytest.mark.parametrize("dtype", ["u1", "f8"])
def test_chunks_are_modest_and_even(shape, dtype):
    sides = chunk_shape(shape, dtype)
    assert math.prod(sides) * shape[3] * np.dtype(dtype).itemsize < 10e6
    for length, side in zip(shape[:3], sides, strict=True):
        assert 1 <= side <= length
        assert side == math.ceil(length / math.ceil(length / side))


def test_a_long_movie_can_be_read_by_frame_and_by_region():
    frames, height, width = chunk_shape((1000, 512, 512, 1), "u2")
    assert frames <= 1000 / 20
    assert height * width <= 512 * 512 / 64
    assert chunk_shape((10_000, 512, 512, 1), "u2") == (frames, height, width)
