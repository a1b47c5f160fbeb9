import io
import logging
from itertools import product

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from imgsvd.data.transparency import interleaved
from imgsvd.errors import ReadError
from tests.formats.samples import by_pillow, by_tifffile, gradient, mean_error, noise, opened

LAYOUTS = [
    {},
    {"tile": (16, 16), "compression": "zstd"},
    {"bigtiff": True, "byteorder": ">", "compression": "lzw"},
    {"rowsperstrip": 5, "compression": "zlib", "predictor": True},
    {"planarconfig": "separate"},
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "f2", "f4", "f8"])
def test_every_layout_keeps_every_type(layout, dtype):
    samples = noise(4, dtype)
    stored = samples.transpose(2, 0, 1) if "planarconfig" in layout else samples
    picture = opened(by_tifffile(stored, photometric="rgb", **layout))
    assert np.array_equal(interleaved(picture), samples)


def test_a_picture_with_min_is_white_is_inverted():
    data = by_tifffile(noise(1), photometric="miniswhite")
    assert np.array_equal(opened(data).pixels, 255 - noise(1))


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_a_measurement_with_min_is_white_keeps_its_values(dtype):
    data = by_tifffile(noise(1, dtype), photometric="miniswhite")
    assert np.array_equal(opened(data).pixels, noise(1, dtype))


def test_a_fax_is_black_on_white():
    ink = noise(1) > 200
    assert np.array_equal(opened(by_tifffile(ink, photometric="miniswhite")).pixels == 0, ink)
    assert np.array_equal(opened(by_pillow(ink, "TIFF", compression="group4")).pixels > 0, ink)


@pytest.mark.parametrize("scale", [1, 256, 257])
def test_palettes_as_different_programs_scale_them(scale):
    table = noise().reshape(-1, 3)[:256]
    data = by_tifffile(noise(1), photometric="palette", colormap=table.T.astype("u2") * scale)
    assert np.array_equal(opened(data).pixels, table[noise(1)])


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("LAB", "raw"), *product(["RGB", "YCbCr", "CMYK"], ["raw", "tiff_lzw", "jpeg"])],
)
def test_colour_spaces(mode, compression):
    image = Image.fromarray(gradient()).convert(mode)
    picture = opened(by_pillow(image, "TIFF", compression=compression))
    assert mean_error(picture.pixels, gradient()) < 3


def test_subsampled_jpeg_tiles():
    data = by_tifffile(gradient(), compression="jpeg", tile=(16, 16), subsampling=(2, 2))
    assert mean_error(opened(data).pixels, gradient()) < 3


def test_planes_compressed_as_jpeg():
    planes = [imagecodecs.jpeg8_encode(plane.copy(), 95) for plane in gradient().transpose(2, 0, 1)]
    layout = {"shape": (3, *gradient(1).shape), "dtype": "u1", "planarconfig": "separate"}
    data = by_tifffile(iter(planes), photometric="rgb", compression="jpeg", **layout)
    assert mean_error(opened(data).pixels, gradient()) < 3


def test_sixteen_bit_lab():
    white_grey_red = np.array([[[100, 0, 0], [53.585, 0, 0], [54.29, 80.81, 69.89]]])
    stored = np.rint(white_grey_red * [655.35, 256, 256]).astype(np.uint16)
    picture = opened(by_tifffile(stored, photometric="cielab"))
    assert mean_error(picture.pixels / 257, np.array([[[255] * 3, [128] * 3, [255, 0, 0]]])) < 1


def test_associated_alpha_is_made_straight():
    data = by_tifffile(
        np.uint8([[[50, 25, 0, 51]]]), photometric="rgb", extrasamples=["assocalpha"]
    )
    assert interleaved(opened(data)).tolist() == [[[250, 125, 0, 51]]]


@pytest.mark.parametrize(("photometric", "kept"), [("rgb", 3), ("minisblack", 1)])
def test_an_unspecified_channel_is_no_alpha(photometric, kept):
    extras = ["unspecified"] * (4 - kept)
    picture = opened(by_tifffile(noise(4), photometric=photometric, extrasamples=extras))
    assert picture.alpha is None and np.array_equal(picture.frames, noise(4).transpose(2, 0, 1))


@pytest.mark.parametrize(
    "kind", [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}]
)
def test_a_microscope_stack_keeps_its_axes(kind):
    stack = np.random.default_rng(0).integers(0, 4096, (5, 2, 8, 9), np.uint16)
    picture = opened(by_tifffile(stack, metadata={"axes": "ZCYX"}, **kind))
    assert np.array_equal(picture.pixels, stack[0, 0])
    assert np.array_equal(picture.frames, stack.reshape(10, 8, 9))
    assert picture.axes == "ZCYX"


def test_a_preview_is_not_the_picture():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(noise()[::4, ::4], subfiletype=1)
        writer.write(noise())
    picture = opened(file.getvalue())
    assert np.array_equal(picture.pixels, noise()) and picture.notes == ()


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        (noise(), {"extratags": [(50706, "B", 4, (1, 4, 0, 0))]}, "camera raw"),
        (noise(), {"photometric": "cielab", "compression": "jpeg"}, "Lab with JPEG"),
        (noise(1).astype(np.complex64), {}, "complex64"),
        (noise(4, np.int8), {"photometric": "separated"}, "Signed CMYK"),
    ],
)
def test_what_is_no_picture_is_refused_by_name(samples, options, cause):
    with pytest.raises(ReadError, match=cause):
        opened(by_tifffile(samples, **options))


def test_missing_strips_are_noticed_with_the_library_silenced(monkeypatch):
    monkeypatch.setattr(logging.getLogger("tifffile"), "disabled", True)
    file = io.BytesIO()
    tifffile.imwrite(file, noise(), rowsperstrip=4, compression="zlib")
    data = bytearray(file.getvalue())
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        for name in ("StripOffsets", "StripByteCounts"):
            data[tiff.pages[0].tags[name].offset + 4] = 5  # Five of the eight are listed.
    with pytest.raises(ReadError, match="missing"):
        opened(bytes(data))
