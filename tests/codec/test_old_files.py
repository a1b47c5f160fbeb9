"""Files of versions 1 and 2, which must open for ever, and what happens when they are damaged."""

import contextlib
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import imgsvd
from imgsvd.codec import MAGIC
from imgsvd.codec.entropy.bits import varint
from imgsvd.codec.legacy.container import unpack
from imgsvd.errors import LimitError, ReadError
from tests.codec import reference
from tests.codec.damage import sealed

GOLDEN = Path(__file__).parent / "golden"
LOSSLESS = ["exact", "indexed"]
SMALL = [*LOSSLESS, "factors", "factors-float", "patches", "patches-16bit", "patches-rank", "drawn"]
SMALL += ["cube", "cube-bounded", "frames-alone", "cosines", "missing"]


def golden(name):
    return (GOLDEN / f"{name}.isvd").read_bytes()


def assert_as_recorded(name, pixels):
    with np.load(GOLDEN / "pixels.npz") as recorded:
        expected = recorded[name]
    pixels = pixels[::13, ::13] if name == "bands" else pixels
    assert (pixels.shape, pixels.dtype) == (expected.shape, expected.dtype)
    assert np.array_equal(np.isnan(pixels), np.isnan(expected))
    pixels, expected = np.nan_to_num(pixels), np.nan_to_num(expected)
    level = 1e-5 * np.ptp(expected) if expected.dtype.kind == "f" else name not in LOSSLESS
    errors = np.abs(pixels.astype(float) - expected)
    assert errors.max() <= level
    assert errors.mean() <= 0.05 * level


@pytest.mark.parametrize("name", [*SMALL, "bands"])
def test_a_golden_file_decodes_as_it_always_has(name):
    assert_as_recorded(name, imgsvd.read(golden(name)).values)


@pytest.mark.parametrize("name", [*SMALL[2:], "bands"])
def test_the_specification_is_enough_to_decode(name):
    assert_as_recorded(name, reference.decode(golden(name)))


@pytest.mark.parametrize(("kernel", "threads"), [("Nehalem", "1"), ("Haswell", "2")])
def test_the_blas_kernel_does_not_matter(tmp_path, kernel, threads):
    code = (
        "import sys, pathlib, numpy, imgsvd;"
        "files = pathlib.Path(sys.argv[1]).glob('*.isvd');"
        "numpy.savez(sys.argv[2], **{f.stem: imgsvd.read(f).values for f in files})"
    )
    settings = os.environ | {"OPENBLAS_CORETYPE": kernel, "OPENBLAS_NUM_THREADS": threads}
    out = tmp_path / "pixels.npz"
    subprocess.run([sys.executable, "-c", code, GOLDEN, out], env=settings, check=True)
    with np.load(out) as decoded:
        for name in [*SMALL, "bands"]:
            assert_as_recorded(name, decoded[name])


@pytest.mark.parametrize("name", SMALL)
def test_any_truncation_or_changed_byte_is_refused(name):
    data = golden(name)
    for place in range(len(data)):
        changed = data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]
        for damaged in (data[:place], changed):
            with pytest.raises(ReadError):
                imgsvd.read(damaged)


@pytest.mark.parametrize("name", SMALL)
def test_nonsense_under_a_good_checksum_is_refused_or_valid(name):
    random, refused = np.random.default_rng(len(name)), 0
    for turn in range(80):
        body = bytearray(golden(name)[:-4])
        place = random.integers(len(MAGIC), min(len(body), 120) if turn % 2 else len(body))
        noise = random.bytes(random.choice([1, 1, 4, 40]))
        filler = [noise, b"\xff" * len(noise), bytes(len(noise)), b""][turn // 2 % 4]
        body[place : place + len(noise)] = filler
        try:
            picture = imgsvd.read(sealed(body))
        except (ReadError, LimitError):
            refused += 1
        else:
            assert picture.tall.pixels.shape == unpack(sealed(body))[0].shape
            assert name == "missing" or np.isfinite(picture.frames).all()
    assert refused > 25


def resized(name, width, height):
    data = golden(name)
    header = unpack(data)[0]
    rest = data[len(MAGIC + varint(1) + varint(header.width) + varint(header.height)) : -4]
    return sealed(MAGIC + varint(1) + varint(width) + varint(height) + rest)


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("size", [(16000, 16000), (250_000_000, 1), (1, 250_000_000)])
def test_a_false_size_allocates_little(name, size):
    data = resized(name, *size)
    tracemalloc.start()
    with contextlib.ExitStack() as stack:
        stack.callback(tracemalloc.stop)
        with pytest.raises((ReadError, LimitError)):
            imgsvd.read(data)
        assert tracemalloc.get_traced_memory()[1] < 50e6


def test_a_picture_past_the_limit_is_refused_by_its_header():
    with pytest.raises(LimitError, match="megapixels"):
        imgsvd.open(resized("patches", 100_000, 100_000))
