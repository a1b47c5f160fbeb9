"""Orientation, and what an export keeps and leaves out."""

import io
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

import imgsvd
from imgsvd.data.picture import Picture
from imgsvd.formats import AVIF, JPEG, PNG, TIFF, WEBP
from tests.formats.samples import (
    XMP_WITH_LOCATION,
    by_pillow,
    by_tifffile,
    camera_exif,
    encode,
    exported,
    gradient,
    mean_error,
    opened,
    orientation_exif,
    wide_profile,
    with_png_chunk,
    written,
)

TAGGED = ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF"]


def upright(orientation):
    image = Image.fromarray(gradient())
    image.info["exif"] = orientation_exif(orientation)
    return np.asarray(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", TAGGED)
def test_orientation_is_applied_once(format, orientation):
    picture = opened(written(format, gradient(), exif=orientation_exif(orientation)))
    assert mean_error(picture.pixels, upright(orientation)) < 4
    assert picture.exif is None


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_of_deep_and_ycbcr_tiff(orientation):
    deep = by_tifffile(gradient() * np.uint16(257), extratags=[(274, "H", 1, orientation)])
    assert np.array_equal(opened(deep).pixels, upright(orientation) * np.uint16(257))
    ycbcr = Image.fromarray(gradient()).convert("YCbCr")
    data = by_pillow(ycbcr, "TIFF", exif=orientation_exif(orientation))
    assert mean_error(opened(data).pixels, upright(orientation)) < 3


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_of_jpeg_xl(orientation):
    jpeg = by_pillow(gradient(), "JPEG", exif=orientation_exif(orientation))
    picture = opened(imagecodecs.jpegxl_encode_jpeg(jpeg))
    assert mean_error(picture.pixels, upright(orientation)) < 4


def test_dpi_turns_with_the_picture():
    data = by_pillow(gradient(), "JPEG", exif=orientation_exif(6), dpi=(100, 200))
    assert opened(data).dpi == (200, 100)


@pytest.mark.parametrize("target", [JPEG, PNG, WEBP, AVIF, TIFF], ids=lambda format: format.name)
@pytest.mark.parametrize("source", TAGGED)
def test_an_export_keeps_the_credits_and_leaks_nothing(source, target):
    icc = wide_profile()
    picture = opened(written(source, gradient(), exif=camera_exif(), icc_profile=icc))
    data = exported(picture, target.extensions[0], quality=90 if target.has_quality else None)
    assert b"SECRET" not in data and b"SECRET" not in picture.exif
    with Image.open(io.BytesIO(data)) as image:
        exif, tags = image.getexif(), ExifTags.Base
        credits = [exif[tag] for tag in (tags.Make, tags.Model, tags.Artist, tags.Copyright)]
        assert credits == ["Acme", "One", "Ada", "CC0"]
        capture = {tags.DateTimeOriginal: "2020:02:03 04:05:06", tags.FNumber: 2.5}
        assert exif.get_ifd(ExifTags.IFD.Exif) == capture
        assert tags.Orientation not in exif and ExifTags.IFD.GPSInfo not in exif
        assert image.info["icc_profile"] == icc
        assert mean_error(np.asarray(image), upright(6)) < 5


@pytest.mark.parametrize("format", [JPEG, PNG, WEBP, AVIF, TIFF], ids=lambda format: format.name)
def test_dpi_is_kept(format):
    assert opened(encode(Picture(gradient(), dpi=(300, 150)), format)).dpi == (300, 150)
    assert opened(encode(Picture(gradient()), format)).dpi is None


def test_tags_of_a_picture_built_by_the_caller_are_sifted():
    data = exported(Picture(gradient(), exif=camera_exif()), "jpg")
    assert b"Acme" in data and b"SECRET" not in data


def test_npy_says_what_it_leaves_out(tmp_path):
    picture = Picture(gradient(), icc=wide_profile(), dpi=(72, 72))
    assert imgsvd.compress(picture, tmp_path / "a.npy").notes == ("left out: colour profile, dpi",)


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF", "HEIC"])
def test_a_location_in_xmp_is_noticed_and_dropped(format):
    picture = opened(written(format, gradient(), xmp=XMP_WITH_LOCATION))
    assert picture.metadata.tags.has_location
    assert b"GPS" not in exported(picture, "jpg")


def test_a_gps_directory_without_a_position_is_no_location():
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSVersionID: b"\2\2\0\0"}
    assert not opened(by_pillow(gradient(), "JPEG", exif=exif)).metadata.tags.has_location


def test_metadata_in_png_text():
    block = camera_exif()
    text = f"\nexif\n{len(block)}\n{block.hex()}\n".encode()
    plain = by_pillow(gradient(), "PNG")
    picture = opened(
        with_png_chunk(plain, b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(text))
    )
    assert picture.metadata.tags.has_location and np.array_equal(picture.pixels, upright(6))
    assert b"Ada" in opened(with_png_chunk(plain, b"tEXt", b"Author\0Ada")).exif
    xmp = b"XML:com.adobe.xmp\0\0\0\0\0" + XMP_WITH_LOCATION
    assert opened(with_png_chunk(plain, b"iTXt", xmp)).metadata.tags.has_location


def test_broken_exif_does_not_spoil_a_good_picture():
    random, block = np.random.default_rng(0), camera_exif()
    plain = by_pillow(gradient(), "JPEG")
    for length in range(7, len(block)):
        garbled = np.frombuffer(block, np.uint8).copy()
        garbled[random.integers(6, len(block), 6)] = random.integers(0, 256, 6)
        for exif in (block[:length], garbled.tobytes()):
            segment = b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif
            picture = opened(plain[:2] + segment + plain[2:])
            assert opened(encode(picture, JPEG)).pixels.size == gradient().size
