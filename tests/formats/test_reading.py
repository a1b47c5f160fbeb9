"""Sources of every kind, and what is refused."""

import gzip
import io
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageFile

from imgsvd.base import memory
from imgsvd.errors import ArgumentError, LimitError, ReadError
from imgsvd.formats.reading import read
from tests.formats.samples import (
    by_numpy,
    by_pillow,
    by_pypng,
    by_tifffile,
    camera_exif,
    gradient,
    mean_error,
    noise,
    opened,
    png_chunk,
    written,
)

NAMES = {"WEBP": "WebP", "JXL": "JPEG XL", "PPM": "PNM"}
FORMATS = ["PNG", "JPEG", "WEBP", "AVIF", "HEIC", "JXL", "TIFF", "BMP", "GIF", "PPM", "NPY"]


@pytest.mark.parametrize("format", FORMATS)
def test_the_content_decides_the_format(tmp_path, format):
    path = tmp_path / "é 图 🙂 #1 50%.JpG"
    path.write_bytes(written(format, gradient()))
    picture = read(str(path))
    assert mean_error(picture.pixels, gradient()) < 5
    assert picture.pixels.flags.c_contiguous and picture.pixels.flags.writeable
    assert picture.alpha is None and picture.notes == ()
    assert (picture.origin.path, picture.origin.bytes) == (path, path.stat().st_size)
    assert picture.origin.format == NAMES.get(format, format)


@pytest.mark.parametrize("share", [0.02, 0.3, 0.6, 0.95])
@pytest.mark.parametrize("format", FORMATS)
def test_a_file_cut_short_is_refused(format, share):
    data = written(format, noise())
    with pytest.raises(ReadError, match=r"^sample: .*damaged"):
        opened(data[: int(len(data) * share)])


@pytest.mark.parametrize("format", FORMATS)
def test_bytes_after_the_end_are_ignored(format):
    data = written(format, gradient())
    assert np.array_equal(opened(data + b"\xff\xd8 trailer" * 9).pixels, opened(data).pixels)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF", "MPO"])
def test_every_frame_is_read(format):
    others = [Image.fromarray(noise()), Image.fromarray(255 - gradient())]
    data = by_pillow(gradient(), format, save_all=True, append_images=others)
    picture = opened(data)
    assert mean_error(picture.pixels, gradient()) < 5
    assert len(picture.frames) == 3 and mean_error(picture.frames[2], 255 - gradient()) < 9


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_an_animation_cut_after_its_first_frame_is_refused(format):
    data = by_pillow(gradient(), format, save_all=True, append_images=[Image.fromarray(noise())])
    with pytest.raises(ReadError, match="damaged"):
        opened(data[:-200])


def test_paths_that_lead_to_no_image(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.png").write_text("Better not")
    (tmp_path / "figure.eps").write_bytes(by_pillow(gradient(), "EPS"))
    (tmp_path / "other.tga").write_bytes(by_pillow(gradient(), "TGA"))
    (tmp_path / "loop.png").symlink_to("loop.png")
    causes = {
        "missing.png": "no such file",
        "empty.png": "is empty",
        "text.png": "not an image",
        "figure.eps": "PostScript",
        "other.tga": "not an image",
        "loop.png": "cannot be read",
        "": "is a folder",
    }
    for name, cause in causes.items():
        with pytest.raises(ReadError, match=f"{name}: .*{cause}"):
            read(tmp_path / name)
    with pytest.raises(ReadError, match="web link"):
        read("https://example.invalid/cat.jpg")
    with pytest.raises(ArgumentError, match="list"):
        read([[1, 2]])


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"II*\0\x08".ljust(128, b"\0") + b"DICM", "DICOM"),
        (b"SIMPLE  =                    T", "FITS"),
        (gzip.compress(b"\x5c\x01".ljust(344, b"\0") + b"n+1\0"), "NIfTI"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"CDF\x01", "NetCDF"),
        (b"ZISRAWFILE", "CZI"),
        (b'<?xml version="1.0"?>\n<svg xmlns="">', "SVG"),
        (b"%PDF-1.7", "PDF"),
        (b"PK\x03\x04", "ZIP"),
        (b"\0\0\0\x18ftypmp42", "video"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_its_name(start, name):
    with pytest.raises(ReadError, match=name) as refusal:
        read(start + bytes(2000))
    assert "damaged" not in str(refusal.value)


def huge_headers(side):
    jpeg = bytearray(by_pillow(gradient(), "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    yield bytes(jpeg)
    yield b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", struct.pack(">IIBB3x", side, side, 8, 2))
    yield b"GIF89a" + struct.pack("<HH3x", side, side)
    yield b"P6 %d %d 255\n" % (side, side)
    yield b"RIFF\0\0\0\0WEBPVP8X" + bytes(8) + (side - 1).to_bytes(3, "little") * 2
    yield by_numpy(np.zeros((1, 1))).replace(b"(1, 1), }" + b" " * 8, b"(%d, %d), }" % (side, side))
    yield b"\xff\x0a" + (2 << 1 | side - 1 << 3 | 1 << 21 | 1 << 24).to_bytes(4, "little")
    bmp = bytearray(by_pillow(gradient(), "BMP"))
    struct.pack_into("<ii", bmp, 18, side, side)
    yield bytes(bmp)
    tiff = bytearray(by_tifffile(gradient(1)))
    for tag in (256, 257):
        struct.pack_into("<I", tiff, tiff.index(struct.pack("<HH", tag, 4)) + 8, side)
    yield bytes(tiff)
    for format in ("AVIF", "HEIC"):
        boxed = bytearray(written(format, gradient()))
        struct.pack_into(">II", boxed, boxed.index(b"ispe") + 8, side, side)
        yield bytes(boxed)


def test_the_pixel_limit_is_applied_to_the_header():
    for data in huge_headers(20_000):
        with pytest.raises(LimitError, match=r"^sample: 20,000 × 20,000 .* 260"):
            opened(data)


def test_memory_is_checked_before_decoding(monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 100_000_000)
    for data in huge_headers(16_000):
        with pytest.raises(LimitError, match=r"^sample: .*GB of memory"):
            opened(data)


@pytest.mark.parametrize("format", FORMATS)
def test_pillows_switches_neither_matter_nor_change(monkeypatch, format):
    data = written(format, noise())
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert opened(data).pixels.shape == noise().shape
    with pytest.raises(ReadError):
        opened(data[:-300])
    assert Image.MAX_IMAGE_PIXELS == 10 and ImageFile.LOAD_TRUNCATED_IMAGES


def test_threads_read_at_once():
    files = [written(format, noise()) for format in FORMATS] * 4
    with ThreadPoolExecutor(8) as pool:
        for data, picture in zip(files, pool.map(opened, files), strict=True):
            assert np.array_equal(picture.pixels, opened(data).pixels)


def test_importing_loads_no_format_library():
    code = "import sys, imgsvd.formats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "imgsvd.formats" in loaded
    assert not {"PIL", "imagecodecs", "tifffile", "pillow_heif", "scipy", "PySide6"} & set(loaded)


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "i2", "u4", "i8", "f4", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_keep_their_values_and_type(dtype, order):
    array = np.asarray(noise(top=100).astype(dtype), order=order)
    for picture in (read(array), opened(by_numpy(array))):
        assert picture.pixels.dtype == array.dtype.newbyteorder("=")
        assert picture.pixels.flags.c_contiguous
        assert np.array_equal(picture.pixels, array)
        assert not np.shares_memory(picture.pixels, array)
        assert np.array_equal(read(picture).pixels, array)


def test_booleans_half_floats_and_single_channels():
    assert read(np.array([[True, False]])).pixels.tolist() == [[255, 0]]
    assert read(np.ones((2, 2), np.float16)).pixels.dtype == np.float32
    assert read(noise()[..., :1]).pixels.shape == noise(1).shape


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(5), "shape"),
        (np.zeros((0, 5)), "shape"),
        (np.zeros((2, 2), complex), "complex"),
        (np.array([[None]]), "object"),
    ],
)
def test_arrays_that_are_no_image(array, cause):
    with pytest.raises(ReadError, match=cause):
        read(array)
    with pytest.raises(ReadError, match=cause):
        opened(by_numpy(array, allow_pickle=True))


@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_pillow_image_gives_what_its_file_would(tmp_path, is_loaded):
    files = {
        "deep.png": by_pypng(noise(3, np.uint16), greyscale=False, bitdepth=16),
        "turned.jpg": by_pillow(gradient(), "JPEG", exif=camera_exif()),
        "turned.tif": by_pillow(gradient(), "TIFF", exif=camera_exif()),
        "turned.webp": by_pillow(gradient(), "WEBP", exif=camera_exif()),
        "turned.avif": by_pillow(gradient(), "AVIF", exif=camera_exif()),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
        expected = read(tmp_path / name)
        with Image.open(tmp_path / name) as image:
            if is_loaded:
                image.load()
            picture = read(image)
            assert image.getpixel((0, 0))
        assert np.array_equal(picture.pixels, expected.pixels)
        assert (picture.origin, picture.exif) == (expected.origin, expected.exif)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "TGA"])
def test_changes_to_a_pillow_image_are_kept(tmp_path, format):
    (tmp_path / "image").write_bytes(by_pillow(gradient(), format))
    with Image.open(tmp_path / "image") as image:
        image.putpixel((1, 0), (1, 2, 3))
        picture = read(image)
    assert picture.pixels[0, 1].tolist() == [1, 2, 3]
    assert (picture.origin.path, picture.origin.format) == (tmp_path / "image", format)


@pytest.mark.parametrize("mode", ["RGBA", "RGBX", "RGBa", "CMYK", "YCbCr", "HSV", "LAB", "P", "PA"])
def test_pillows_colour_modes(mode):
    image = Image.fromarray(gradient()).quantize(dither=Image.Dither.NONE)
    for step in [mode] if "P" in mode else ["RGBA" if mode == "RGBa" else "RGB", mode]:
        image = image.convert(step)
    assert mean_error(read(image).pixels, gradient()) < 4


@pytest.mark.parametrize("mode", ["L", "LA", "I", "I;16", "I;16B", "F"])
def test_pillows_grey_modes(mode):
    assert np.array_equal(read(Image.fromarray(noise(1)).convert(mode)).pixels, noise(1))


def test_a_pillow_images_colour_key_becomes_alpha():
    image = Image.fromarray(noise())
    image.info["transparency"] = image.getpixel((0, 0))
    assert np.argwhere(read(image).alpha == 0).tolist() == [[0, 0]]


def test_a_damaged_or_closed_pillow_image_is_refused():
    with pytest.raises(ReadError, match="cut short"):
        read(Image.open(io.BytesIO(by_pillow(noise(), "PNG")[:-500])))
    closed = Image.fromarray(noise())
    closed.close()
    with pytest.raises(ReadError, match="closed"):
        read(closed)
