import io
import math
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from imgsvd.base.progress import Cancelled, OpenEnded, unwatched
from imgsvd.data.metadata.directories import text_entry
from imgsvd.data.metadata.exif import ARTIST, Tags
from imgsvd.data.picture import Picture
from imgsvd.decomposition.stills import decompose_picture
from imgsvd.errors import ArgumentError, TargetError
from imgsvd.export.pipeline import prepare
from imgsvd.export.steps import StepSearch
from imgsvd.export.target import Target
from imgsvd.formats import ISVD
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.isvd.header import series_of
from imgsvd.formats.reading import read
from imgsvd.measure.metrics import psnr

METHODS = ["svd", "pca", "patch"]


def read_header(data):
    return series_of(ByteSource(data))[0].header


def encode_target(picture, progress=unwatched, decomposition=None, **options):
    order = Target(**options).for_format(ISVD)
    result = prepare(picture, order, decomposition, progress)
    return SimpleNamespace(data=result.data, pixels=result.decoded.pixels, **vars(result.report))


def encode_rank(shown, rank, **options):
    choice = {"method": shown.method, "color": shown.color}
    return encode_target(shown.picture, decomposition=shown, rank=rank, **choice, **options)


def measured(picture, encoded):
    """The PSNR of the file, which must be the one reported."""
    pixels = read(encoded.data).pixels
    assert pixels.dtype == picture.pixels.dtype
    assert np.array_equal(pixels, encoded.pixels)
    assert psnr(picture, pixels) == encoded.psnr
    return encoded.psnr


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("target", [30, 42])
def test_a_psnr_is_reached_narrowly(photo, method, target):
    picture = Picture(photo())
    encoded = encode_target(picture, psnr=target, method=method)
    assert target <= measured(picture, encoded) <= target + 0.2
    assert read_header(encoded.data).method == encoded.method == method.replace("patch", "cosine")
    assert encoded.rank is None


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [600, 6000])
def test_a_size_is_filled_and_never_exceeded(photo, method, size):
    encoded = encode_target(Picture(photo()), size=size, method=method, color="rgb")
    assert 0.95 * size <= len(encoded.data) <= size
    assert encoded.color == "rgb"


def test_a_size_too_small_names_one_that_works(photo):
    picture = Picture(photo())
    with pytest.raises(TargetError, match="smallest") as error:
        encode_target(picture, size=10)
    smallest = int(re.search(r"is (\d+) bytes", str(error.value))[1])
    assert len(encode_target(picture, size=smallest).data) <= smallest


@pytest.mark.parametrize("target", [{"psnr": math.inf}, {"psnr": 400}, {"size": 10**7}])
def test_the_most_that_can_be_asked_is_exact(photo, target):
    pixels = photo(40, 50)
    assert np.array_equal(read(encode_target(Picture(pixels), **target).data).pixels, pixels)


@pytest.mark.parametrize(
    "options",
    [{"rank": 3, "method": "cosine"}, {"psnr": 30, "size": 900}, {"psnr": 30, "method": "dct"}],
)
def test_wrong_options_are_refused(photo, options):
    with pytest.raises(ArgumentError):
        encode_target(Picture(photo(8, 8)), **options)


def test_patches_beat_jpeg(photo):
    picture, file = Picture(photo(192, 256)), io.BytesIO()
    Image.fromarray(picture.pixels).save(file, "JPEG", quality=70, optimize=True)
    target = psnr(picture, np.asarray(Image.open(file)))
    encoded = encode_target(picture, psnr=target)
    assert encoded.method == "cosine"
    assert len(encoded.data) < 0.7 * len(file.getvalue())


def test_text_is_stored_exactly_when_that_is_smaller():
    random = np.random.default_rng(0)
    letters = (random.random((12, 9, 7)) < 0.4).astype(np.uint8) * 255
    page = letters[random.integers(12, size=(15, 30))].swapaxes(1, 2).reshape(135, 210)
    encoded = encode_target(Picture(page), psnr=35)
    assert (encoded.method, encoded.psnr) == ("exact", math.inf)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("color", ["rgb", "principal"])
@pytest.mark.parametrize("rank", [1, 9])
def test_a_rank_is_saved_as_shown(photo, method, color, rank):
    picture = Picture(photo(75, 101))
    decomposition = decompose_picture(picture, method, color)
    shown = decomposition.reconstruct(rank)
    encoded = encode_rank(decomposition, rank)
    assert abs(measured(picture, encoded) - psnr(picture, shown)) <= 0.3
    assert psnr(Picture(shown), encoded.pixels) > encoded.psnr + 6
    header = read_header(encoded.data)
    assert (header.method, header.color, header.loss.rank) == (method, color, rank)
    assert header.coding == ("patches" if method == "patch" else "factors")


@pytest.mark.parametrize("method", METHODS)
def test_full_rank_keeps_every_pixel(photo, method):
    decomposition = decompose_picture(Picture(photo(20, 30)), method)
    encoded = encode_rank(decomposition, decomposition.max_rank)
    assert np.array_equal(read(encoded.data).pixels, decomposition.picture.pixels)


@pytest.mark.parametrize("method", METHODS)
def test_a_rank_is_made_to_fit(photo, method):
    encoded = encode_rank(decompose_picture(Picture(photo()), method), 12, size=1500)
    assert 1425 <= len(encoded.data) <= 1500
    assert encoded.rank == 12


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (2, 3), (33, 31), (9, 530)])
@pytest.mark.parametrize("method", [None, *METHODS])
def test_tiny_and_odd_sizes(photo, shape, method):
    picture = Picture(photo(*shape, channels=1 + 2 * (sum(shape) % 3 > 0)))
    assert measured(picture, encode_target(picture, psnr=33, method=method)) >= 33


@pytest.mark.parametrize("value", [np.uint8(0), np.uint8(201), np.int16(-5), np.float32(1e30)])
@pytest.mark.parametrize("method", METHODS)
def test_a_flat_picture_is_exact_and_tiny(value, method):
    picture = Picture(np.full((50, 70, 3), value))
    for encoded in (
        encode_target(picture, psnr=35, method=method),
        encode_target(picture, size=5000, method=method),
    ):
        assert measured(picture, encoded) == math.inf
        assert len(encoded.data) < 150


@pytest.mark.parametrize(
    ("dtype", "low", "span"),
    [
        ("u2", 0, 65535),
        ("u2", 30_000, 4095),
        ("i1", -128, 255),
        ("i2", -32768, 65535),
        ("i4", -(2**31), 2**32 - 1),
        ("u4", 4 * 10**9, 5000),
        ("i8", -(2**48), 2**49),
        ("i8", 10**12, 5000),
        ("f4", -1e-20, 3e-20),
        ("f4", 1e30, 1e32),
        ("f8", 1e9, 1),
        ("f8", -1e80, 1e81),
    ],
)
@pytest.mark.parametrize("method", ["svd", "patch"])
def test_any_type_and_magnitude(scene, dtype, low, span, method):
    picture = Picture((low + span * scene(48, 64)).astype(dtype))
    encoded = encode_target(picture, psnr=38, method=method)
    assert 38 <= measured(picture, encoded) < 38.3
    assert len(encoded.data) < 2500
    exact = encode_target(picture, psnr=math.inf)
    assert np.array_equal(read(exact.data).pixels, picture.pixels)


@pytest.mark.parametrize("scale", [1e300, 1e-300])
def test_floats_at_the_ends_of_their_range(scene, scale):
    assert 38 <= encode_target(Picture(scale * scene(48, 64)), psnr=38).psnr < 38.3


def test_the_whole_range_of_int64():
    pixels = np.linspace(-(2.0**63), 2.0**63 - 1024, 64 * 64).reshape(64, 64).astype(np.int64)
    picture = Picture(pixels)
    assert measured(picture, encode_target(picture, psnr=50)) >= 50


def test_a_long_sliver_is_not_padded_to_patches(photo):
    encoded = encode_target(Picture(photo(2, 40_000)), psnr=30)
    assert read_header(encoded.data).coding == "chunks"
    assert encoded.psnr >= 30


def test_deep_data_reaches_a_high_psnr(scene):
    picture = Picture(scene(48, 64, channels=1))
    encoded = encode_target(picture, psnr=100)
    assert 100 <= measured(picture, encoded) < 100.2


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_alpha_and_metadata_are_kept(photo, dtype):
    alpha = (np.random.default_rng(0).random((30, 40)) * 3).astype(dtype)
    picture = Picture(
        photo(30, 40),
        alpha,
        b"profile" * 50,
        Tags({ARTIST: text_entry("A. Painter")}).to_block(),
        (300.0, 72.5),
    )
    encoded = encode_target(picture, psnr=35)
    back = read(encoded.data)
    assert read_header(encoded.data).opacity
    assert back.alpha.dtype == dtype
    assert np.array_equal(back.alpha, alpha)
    assert (back.icc, back.exif, back.dpi) == (picture.icc, picture.exif, picture.dpi)
    assert measured(picture, encoded) >= 35


def test_a_picture_of_several_bands(photo):
    picture = Picture(np.tile(photo(290, 300, channels=1), (5, 5)))
    encoded = encode_target(picture, psnr=34, method="patch")
    assert 34 <= measured(picture, encoded) <= 34.2


@pytest.mark.parametrize("method", ["svd", "cosine"])
def test_the_rate_curve_rises(photo, method):
    search = StepSearch(Picture(photo()), ISVD, None, OpenEnded())
    encoder = search.encoder(search.request(method, None))
    trials = [search.attempt(encoder, step) for step in (0.45, 0.25, 0.14, 0.08, 0.045, 0.025)]
    sizes, qualities = zip(*((len(each.data), each.score()) for each in trials), strict=True)
    assert len(sizes) == 6
    assert (np.diff(sizes) > 0).all()
    assert (np.diff(qualities) > 0).all()


@pytest.mark.parametrize("method", ["svd", "patch"])
def test_progress_rises_and_can_cancel(photo, method):
    picture, shares = Picture(photo(40, 40)), []
    encode_target(picture, psnr=35, method=method, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] < 0.2 and shares[-1] > 0.9

    def cancel(share):
        if share > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        encode_target(picture, psnr=35, method=method, progress=cancel)


def test_importing_the_chunk_coder_loads_no_heavy_library():
    code = "import sys, imgsvd.codec.chunks; print({'scipy', 'PIL', 'PySide6'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
