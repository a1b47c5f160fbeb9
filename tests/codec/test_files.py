"""Files of version 3 that must open for ever, and what happens when they are damaged."""

import contextlib
import tracemalloc
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

import imgsvd
from imgsvd.data.georeference import Georeference
from imgsvd.data.meaning import Channel, Coloring, ColorTable, Meaning, Scale
from imgsvd.data.metadata.record import Attachment
from imgsvd.errors import LimitError, ReadError
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.isvd.header import START, series_of
from tests.codec import reference_container
from tests.codec.damage import damaged, put_together, sealed, taken_apart
from tests.codec.reference import SPECIFICATION

GOLDEN = Path(__file__).parent / "golden_v3"
LOSSLESS = ["hyperstack", "masked", "series"]
NAMES = [*LOSSLESS, "bands-last", "cube", "factors-missing", "no-data", "patches-alpha"]


def golden(name):
    return (GOLDEN / f"{name}.isvd").read_bytes()


def planes_of(data):
    with imgsvd.open(data) as opened:
        every = [series.loaded() for series in opened.dataset.series]
    return [{"values": each.values, "alpha": each.opacity, "mask": each.mask} for each in every]


def assert_as_recorded(name, every):
    with np.load(GOLDEN / "values.npz") as recorded:
        expected = {key: recorded[key] for key in recorded if key.startswith(f"{name}.")}
    found = {
        f"{name}.{number}.{plane}": series[plane]
        for number, series in enumerate(every)
        for plane in ("values", "alpha", "mask")
        if series.get(plane) is not None
    }
    assert found.keys() == expected.keys()
    for key, values in found.items():
        assert (values.shape, values.dtype) == (expected[key].shape, expected[key].dtype)
        if name in LOSSLESS or not key.endswith("values"):
            assert values.tobytes() == expected[key].tobytes()
        elif values.dtype.kind == "f":
            np.testing.assert_allclose(values, expected[key], rtol=1e-4)
        else:
            errors = np.abs(values.astype(int) - expected[key])
            assert errors.max() <= 1
            assert errors.mean() < 0.05


@pytest.mark.parametrize("name", NAMES)
def test_a_golden_file_decodes_as_it_always_has(name):
    assert_as_recorded(name, planes_of(golden(name)))


@pytest.mark.parametrize("name", NAMES)
def test_the_specification_is_enough_to_decode(name):
    assert_as_recorded(name, reference_container.decode(golden(name)))


def test_a_golden_file_keeps_its_meaning():
    with imgsvd.open(golden("hyperstack")) as opened:
        meaning = opened.dataset.meaning
    assert opened.axes == "TZCYX"
    assert (meaning.scales["Z"], meaning.convention) == (Scale(0.5, "um"), "imagej")


@pytest.mark.parametrize(
    "record", [Meaning, Scale, Channel, ColorTable, Coloring, Georeference, Attachment]
)
def test_the_specification_has_every_name_that_a_description_can_hold(record):
    """A field that is renamed would be lost from the files that are already written."""
    section = SPECIFICATION.split("### The description\n")[1].split("\n## ")[0]
    names = {each.name for each in fields(record)} - {"icc"}
    assert {name for name in names if f"`{name}`" not in section} == set()


@pytest.mark.parametrize("name", ["masked", "series"])
def test_any_truncation_or_changed_byte_is_refused(name):
    data = golden(name)
    for place in range(len(data)):
        changed = data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]
        for content in (data[:place], changed):
            with pytest.raises(ReadError):
                planes_of(content)


@contextlib.contextmanager
def memory_below(most):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", NAMES)
def test_nonsense_under_good_checksums_is_refused_or_valid(name):
    random, refused = np.random.default_rng(len(name)), 0
    planes_of(golden(name))  # What it imports is not to be counted.
    with memory_below(50e6):
        for _ in range(40):
            try:
                picture = imgsvd.read(damaged(golden(name), random))
            except (ReadError, LimitError):
                refused += 1
            else:
                assert picture.frames.shape[1:3] == (picture.height, picture.width)
    assert refused >= 10


@pytest.mark.parametrize("name", ["cube", "factors-missing", "patches-alpha"])
@pytest.mark.parametrize("grows_chunks", [False, True])
@pytest.mark.parametrize("side", [16_000, 2**40])
def test_a_false_size_allocates_little(name, grows_chunks, side):
    series = series_of(ByteSource(golden(name)))[0]
    plane = series.header.values
    lengths = zip(plane.grid.axes, plane.grid.shape, strict=True)
    grid = replace(plane.grid, shape=tuple(side if axis in "YX" else n for axis, n in lengths))
    if grows_chunks:
        grid = replace(grid, size=(grid.size[0], side, side))
    header = replace(series.header, values=replace(plane, grid=grid), opacity=None)
    data = sealed(START + header.to_bytes(series.index[:1]) + taken_apart(golden(name))[1][0])
    planes_of(golden(name))
    with memory_below(50e6), pytest.raises((ReadError, LimitError)):
        imgsvd.read(data)


def test_a_file_that_is_put_together_again_is_the_same():
    assert put_together(*taken_apart(golden("cube"))) == golden("cube")


def test_a_damaged_chunk_is_named_and_the_others_are_read():
    data = bytearray(golden("bands-last"))
    expected = planes_of(golden("bands-last"))[0]["values"]
    data[-10] ^= 1
    with imgsvd.open(bytes(data)) as values:
        with pytest.raises(ReadError, match=r"chunk 3 \(Y 10 to 17, X 0 to 19, B 8 to 11\)"):
            values[...]
        assert np.array_equal(values[:10], expected[:10])
        assert np.array_equal(values[:, :, :8], expected[:, :, :8])


def test_a_file_that_is_cut_short_gives_the_chunks_that_it_has():
    expected = planes_of(golden("hyperstack"))[0]["values"]
    with imgsvd.open(golden("hyperstack")[:-100]) as values:
        assert np.array_equal(values[0], expected[0])
        with pytest.raises(ReadError, match="ends before it"):
            values[1]


def test_a_newer_version_asks_for_an_upgrade():
    with pytest.raises(ReadError, match="Upgrade"):
        imgsvd.read(sealed(START[:-1] + b"\4 whatever follows"))
