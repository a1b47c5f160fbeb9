"""The ways in which each format is really saved. TIFF has a file of its own."""

import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from imgsvd.data.transparency import interleaved
from imgsvd.errors import ReadError
from tests.formats.samples import (
    HEIGHT,
    WIDTH,
    by_libheif,
    by_pillow,
    by_pypng,
    gradient,
    mean_error,
    noise,
    opened,
    through_pypng,
)


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize(
    ("channels", "bits"),
    [(1, 1), (1, 2), (1, 4), *((channels, bits) for channels in (1, 2, 3, 4) for bits in (8, 16))],
)
def test_png_agrees_with_an_independent_decoder(channels, bits, interlace):
    samples = noise(channels, np.uint16, 2**bits)
    kind = {"greyscale": channels < 3, "alpha": channels % 2 == 0}
    data = by_pypng(samples, bitdepth=bits, interlace=interlace, **kind)
    assert np.array_equal(np.atleast_3d(interleaved(opened(data))), through_pypng(data))


@pytest.mark.parametrize(("channels", "bits"), [(1, 4), (1, 8), (1, 16), (3, 8), (3, 16)])
def test_a_png_colour_key_becomes_alpha(channels, bits):
    samples = noise(channels, np.uint16, 2**bits)
    key = samples[0, 0].tolist()
    data = by_pypng(samples, bitdepth=bits, greyscale=channels == 1, transparent=key)
    alpha = opened(data).alpha
    assert alpha[0, 0] == 0
    assert np.array_equal(alpha, through_pypng(data)[..., -1])


def test_a_png_palette_is_expanded_with_its_alpha():
    palette = [(255, 0, 0, 7), (0, 9, 0, 200), (1, 2, 3, 255)]
    picture = opened(by_pypng(np.array([[0, 1, 2]]), palette=palette, bitdepth=2))
    assert interleaved(picture).tolist() == [[list(entry) for entry in palette]]


def test_a_png_with_a_wrong_checksum_is_refused():
    data = bytearray(by_pillow(noise(), "PNG"))
    data[500] ^= 1
    with pytest.raises(ReadError, match="checksum"):
        opened(bytes(data))


@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP", "TIFF"])
def test_a_grey_palette_gives_one_channel(format):
    image = Image.fromarray(noise(1))
    image.putpalette(np.repeat(np.arange(256)[::-1], 3).tolist())
    assert np.array_equal(opened(by_pillow(image, format)).pixels, 255 - noise(1))


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "PPM"])
def test_one_bit_is_expanded(format):
    bits = noise(1) > 127
    assert np.array_equal(opened(by_pillow(bits, format)).pixels, bits * np.uint8(255))


def test_gif_transparency():
    image = Image.fromarray(noise()).quantize(4)
    picture = opened(by_pillow(image, "GIF", transparency=2))
    assert np.array_equal(picture.alpha == 0, np.asarray(image) == 2)


def test_a_bmp_with_unusual_bit_fields():
    red, green, blue = noise().astype("<u4").transpose(2, 0, 1)
    header = struct.pack("<2sI4xI", b"BM", 66 + 4 * red.size, 66)
    header += struct.pack("<IiiHHI20x", 40, WIDTH, HEIGHT, 1, 32, 3)
    header += struct.pack("<3I", 0xFF << 24, 0xFF << 4, 0xFF << 16)
    data = header + (red << 24 | green << 4 | blue << 16)[::-1].tobytes()
    assert np.array_equal(opened(data).pixels, noise())


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}, {"keep_rgb": True}]
)
def test_jpeg_agrees_with_pillow(tmp_path, channels, options):
    (tmp_path / "a.jpg").write_bytes(
        data := by_pillow(noise(channels)[:29, :43], "JPEG", **options)
    )
    with Image.open(tmp_path / "a.jpg") as image:
        assert np.array_equal(opened(data).pixels, image)


@pytest.mark.parametrize("ending", [b"\xff\xd9", bytes(5000)])
@pytest.mark.parametrize("options", [{}, {"restart_marker_blocks": 1}, {"progressive": True}])
def test_a_jpeg_cut_short_and_patched_up_is_refused(ending, options):
    with pytest.raises(ReadError, match="damaged"):
        opened(by_pillow(noise(), "JPEG", **options)[:-600] + ending)


@pytest.mark.parametrize(
    ("second", "options"),
    [(gradient(1)[::2, ::2], {}), (gradient(), {"comment": b"hdrgm:Version"})],
)
def test_a_gain_map_is_no_second_image(second, options):
    extra = Image.fromarray(second)
    extra.encoderinfo = options
    assert opened(by_pillow(gradient(), "MPO", save_all=True, append_images=[extra])).notes == ()


DEEP_WRITERS = {
    "AVIF": lambda samples, bits: imagecodecs.avif_encode(samples, bitspersample=bits, speed=10),
    "JPEG XL": lambda samples, bits: imagecodecs.jpegxl_encode(
        samples, lossless=True, bitspersample=bits
    ),
}


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("format", DEEP_WRITERS)
def test_deep_photographs_fill_16_bits_and_lose_no_value(format, channels, bits):
    largest = 2**bits - 1
    samples = noise(channels, np.uint16, largest)
    picture = opened(DEEP_WRITERS[format](samples, bits))
    assert np.array_equal(np.rint(interleaved(picture) / 65535 * largest), samples)
    assert picture.notes == (f"{bits}-bit values scaled to 16 bits",)


@pytest.mark.parametrize(("mode", "channels"), [("I;16", 1), ("RGB;16", 3), ("RGBA;16", 4)])
def test_ten_bit_heic(mode, channels):
    samples = gradient(channels, np.uint16, 65535)
    picture = opened(by_libheif(samples, mode))
    assert mean_error(interleaved(picture), samples) < 500
    assert len(np.unique(picture.pixels)) > 256


def test_twelve_bit_and_lossless_jpeg():
    colour = imagecodecs.jpeg8_encode(gradient(3, np.uint16, 4095), 95, bitspersample=12)
    assert mean_error(opened(colour).pixels, gradient(3, np.uint16, 65535)) < 500
    for grey, bits in ((noise(1, np.uint16, 4095), 12), (noise(1), 8)):
        data = imagecodecs.jpeg8_encode(grey, lossless=True, bitspersample=bits)
        assert np.array_equal(opened(data).pixels, grey)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("usecontainer", [False, True])
def test_jpeg_xl_keeps_every_type(channels, dtype, usecontainer):
    samples = noise(channels, dtype)
    data = imagecodecs.jpegxl_encode(samples, lossless=True, effort=1, usecontainer=usecontainer)
    assert np.array_equal(interleaved(opened(data)), samples)


def test_a_deep_avif_animation_says_that_it_is_reduced():
    frames = np.stack([gradient(3, np.uint16, 1023), noise(3, np.uint16, 1023)])
    picture = opened(imagecodecs.avif_encode(frames, bitspersample=10, speed=10))
    assert mean_error(picture.pixels, gradient()) < 1
    assert picture.notes == ("10-bit values reduced to 8 bits",)


def test_a_jpeg_xl_animation():
    picture = opened(imagecodecs.jpegxl_encode(np.stack([gradient(), noise()]), lossless=True))
    assert np.array_equal(picture.pixels, gradient())
    assert np.array_equal(picture.frames[1], noise())


@pytest.mark.parametrize(("kind", "channels"), [(2, 1), (3, 3), (5, 1), (6, 3)])
@pytest.mark.parametrize("dtype", ["u1", ">u2"])
def test_pnm_keeps_its_values(kind, channels, dtype):
    samples = noise(channels, dtype)
    header = b"P%d\n# a comment\n%d %d\n%d\n" % (kind, WIDTH, HEIGHT, np.iinfo(dtype).max)
    body = samples.tobytes() if kind > 3 else " ".join(map(str, samples.ravel())).encode()
    assert np.array_equal(opened(header + body).pixels, samples)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"P1 2 1 0 1", [[255, 0]]),
        (b"P2 2 1 15 5 15", [[85, 255]]),
        (b"P2 2 1 100 20 100", [[51, 255]]),
        (b"P2 2 1 4095 7 4095", [[7, 4095]]),
        (b"P2 2 1 1000 7 1000", [[7, 1000]]),
        (b"P3 1 1 1023 0 341 1023", [[[0, 21845, 65535]]]),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nENDHDR\n\x07\x09", [[[7, 9]]]),
        (b"Pf 1 2 -1.0\n" + struct.pack("<2f", 0.5, 3), [[3], [0.5]]),
    ],
)
def test_pnm_ranges_and_relatives(data, expected):
    assert interleaved(opened(data)).tolist() == expected
