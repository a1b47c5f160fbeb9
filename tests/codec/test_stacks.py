"""Stacks through .isvd: bounds, chunks, reading in parts, and writing that is cut short."""

import io
import math
import tracemalloc

import imagecodecs
import numpy as np
import pytest
import tifffile
from scipy.ndimage import gaussian_filter

import imgsvd
from imgsvd.base.progress import Cancelled
from imgsvd.codec import chunks
from imgsvd.export.pipeline import export
from imgsvd.export.target import Target
from imgsvd.formats import ISVD
from imgsvd.formats.isvd import writer
from tests.codec import reference_container
from tests.codec.test_chunks import TYPES, cube, in_type, share_of_range


@pytest.fixture
def small_chunks(monkeypatch):
    """So that a small stack has many chunks, with short ones at its ends."""
    monkeypatch.setattr(chunks, "chunk_shape", lambda *_: (8, 16, 24))


def stack(frames=19, height=37, width=50, seed=0):
    return (4000 * cube((frames, height, width, 1), seed)[..., 0]).astype(np.uint16)


def packed(source, **options):
    file = io.BytesIO()
    imgsvd.compress(source, file, format="isvd", **options)
    return file.getvalue()


def values_of(data):
    with imgsvd.open(data) as values:
        return values[...]


def as_tiff(values, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, values, **options)
    return file.getvalue()


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("seed", range(3))
def test_no_value_is_off_by_more_than_the_bound(dtype, seed):
    random = np.random.default_rng([seed, TYPES.index(dtype)])
    shape = (random.integers(9, 18), random.integers(17, 34), random.integers(25, 34), 1)
    values = in_type(cube(shape, seed)[..., 0], dtype, random)
    axis, share = random.integers(3), [0, 0.002, 0.05][seed]
    error = share_of_range(values, share)
    values = np.moveaxis(values, 0, axis)
    back = values_of(packed(values, max_error=error, frame_axis=int(axis)))
    assert (back.shape, back.dtype) == (values.shape, values.dtype)
    assert np.abs(back.astype(object) - values.astype(object)).max() <= error


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("target", [{"max_error": 30}, {"psnr": 35}])
@pytest.mark.parametrize("marker", [0, 2000, 65535])
def test_missing_values_stay_where_they_are_and_none_is_added(marker, target):
    values = stack()
    values[:, 10:20, 20:30] = marker
    tags = [(42113, "s", 0, str(marker), True)]
    back = values_of(packed(as_tiff(values, extratags=tags), **target))
    assert np.array_equal(back == marker, values == marker)


@pytest.mark.parametrize("dtype", ["f4", "f8", "u2", "i2"])
@pytest.mark.parametrize("error", [1, 12])
def test_dry_places_stay_dry(dtype, error):
    clouds = gaussian_filter(np.random.default_rng(0).normal(size=(24, 48, 64)), (1, 3, 3))
    rain = (100 * np.maximum(clouds / clouds.std() - 0.5, 0) ** 2).astype(dtype)
    back = values_of(packed(rain, max_error=error))
    assert not back[rain == 0].any()
    assert back.min() == 0
    assert np.abs(back.astype(float) - rain).max() <= error


@pytest.mark.parametrize("target", [{}, {"max_error": 20}, {"psnr": 45}])
def test_unlike_channels_share_no_chunk(target):
    channels = np.stack([stack(5, seed=seed) for seed in range(7)], axis=1)
    data = packed(as_tiff(channels, imagej=True, metadata={"axes": "ZCYX"}), **target)
    with imgsvd.open(data) as values:
        assert (values.axes, values.shape) == ("ZCYX", channels.shape)
        assert values.chunks[:2] == (5, 1)


def test_frames_that_share_nothing_are_as_small_as_jpeg_ls(scene):
    frames = np.stack([250 * scene(128, 192, seed, 1) for seed in range(50)]).astype(np.uint8)
    frames = np.stack([np.roll(frame, 37 * at, (0, 1)) for at, frame in enumerate(frames)])
    by_jpeg_ls = len(imagecodecs.jpegls_encode(frames.reshape(-1, 192)))
    assert len(packed(frames)) < 1.03 * by_jpeg_ls


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize(
    ("part", "count"),
    [
        (np.s_[9], 9),
        (np.s_[:, 17:30, 25:40], 3),
        (np.s_[7:9, 15:17, 23:25], 8),
        (np.s_[-1, -1, -1], 1),
        (np.s_[...], 27),
    ],
)
def test_only_the_chunks_that_are_needed_are_decoded(monkeypatch, part, count):
    data, decoded, decode = packed(stack(), max_error=15), [], chunks.decode
    whole = values_of(data)

    def counted(*arguments):
        decoded.append(arguments)
        return decode(*arguments)

    monkeypatch.setattr(chunks, "decode", counted)
    with imgsvd.open(data) as values:
        assert not decoded
        assert np.array_equal(values[part], whole[part])
    assert len(decoded) == count


@pytest.mark.usefixtures("small_chunks")
def test_a_part_that_was_read_can_be_changed_without_harm():
    values = stack()
    with imgsvd.open(packed(values)) as opened:
        for index in (0, 1, 2, 1, 2):
            frame = opened[index]
            assert np.array_equal(frame, values[index])
            frame[...] = 0


def test_memory_does_not_grow_with_the_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "chunk_shape", lambda *_: (10, 64, 64))
    monkeypatch.setattr(writer, "_BATCH_BYTES", 1 << 18)
    path, peaks = tmp_path / "movie.npy", []
    for repeats in (4, 40):
        np.save(path, np.tile(stack(10, 64, 64), (repeats, 1, 1)))
        with imgsvd.open(path) as source, (tmp_path / "movie.isvd").open("w+b") as file:
            tracemalloc.start()
            writer.write_within(source.dataset, 0, file, lambda _: None)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        assert np.array_equal(values_of(tmp_path / "movie.isvd"), np.load(path))
    assert peaks[1] - peaks[0] < 0.8 * path.stat().st_size


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("target", [{}, {"max_error": 9}, {"psnr": 40}])
@pytest.mark.parametrize("interruption", [Cancelled, KeyboardInterrupt])
def test_an_interrupted_write_leaves_nothing_behind(tmp_path, target, interruption):
    calls = []

    def interrupt(share):
        calls.append(share)
        if len(calls) > 12:
            raise interruption

    order, kept = Target(**target).for_format(ISVD), tmp_path / "kept.isvd"
    kept.write_bytes(b"as it was")
    for path in (tmp_path / "new.isvd", kept):
        calls.clear()
        with pytest.raises(interruption):
            export(stack(), path, order, overwrite=True, progress=interrupt)
    assert list(tmp_path.iterdir()) == [kept]
    assert kept.read_bytes() == b"as it was"


@pytest.mark.parametrize("frames", [0, slice(None)])
@pytest.mark.parametrize("target", [{}, {"max_error": 9}, {"psnr": 40}, {"rank": 2}])
def test_the_file_records_how_it_was_made(frames, target):
    file = io.BytesIO()
    report = imgsvd.compress(stack()[frames], file, format="isvd", **target)
    [said] = reference_container.decode(file.getvalue())
    assert bool(said["loss"]) == bool(target)
    assert said["max_error"] == target.get("max_error")
    assert said["rank"] == target.get("rank", 0)
    assert said["psnr"] == (report.psnr if target.keys() & {"psnr", "rank"} else None)
    loss = imgsvd.read(file.getvalue()).loss
    assert (loss and (loss.max_error, loss.psnr)) in (None, (said["max_error"], said["psnr"]))
    assert (loss is None) == (report.psnr == math.inf)


@pytest.mark.parametrize("size", [700, 4000, 20_000])
def test_a_size_is_filled_and_never_exceeded(size):
    assert 0.95 * size <= len(packed(stack(), size=size)) <= size
