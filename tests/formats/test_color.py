import io
import sys

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from imgsvd.data.picture import Picture
from imgsvd.export.conversion import conform
from imgsvd.formats import AVIF, JPEG, PNG, TIFF, WEBP
from imgsvd.formats.jxl import libjxl
from imgsvd.view.packing import pack, unpack
from imgsvd.view.screen import ProfileTable, display_transform
from tests.formats.samples import (
    by_libheif,
    by_pillow,
    by_tifffile,
    encode,
    gradient,
    grey_ink_profile,
    linear_grey_profile,
    mean_error,
    noise,
    opened,
    wide_profile,
    with_png_chunk,
)


def shown_by_pillow(pixels, icc):
    srgb = ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), io.BytesIO(icc), srgb))


def shown(picture):
    if picture.channels == 1:
        return unpack(
            display_transform(picture, picture.levels)(pack(np.dstack([picture.pixels] * 3)))
        )[..., 1]
    return unpack(display_transform(picture, picture.levels)(pack(picture.pixels)))


def with_code_points(format, pixels, primaries, transfer):
    if format == "PNG":
        return with_png_chunk(by_pillow(pixels, "PNG"), b"cICP", bytes([primaries, transfer, 0, 1]))
    if format == "AVIF":
        return imagecodecs.avif_encode(pixels, primaries=primaries, transfer=transfer, speed=10)
    return by_libheif(pixels, color_primaries=primaries, transfer_characteristics=transfer)


def test_srgb_needs_no_transform():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert display_transform(Picture(noise()), (0, 255)) is None
    assert display_transform(Picture(noise(), icc=srgb), (0, 255)) is None


def test_a_profile_is_honoured_before_and_after_its_table_is_filled():
    expected = shown_by_pillow(noise(), wide_profile())
    assert mean_error(expected, noise()) > 5
    assert mean_error(shown(Picture(noise(), icc=wide_profile())), expected) < 0.1
    table = ProfileTable(wide_profile())
    colors = pack(noise())
    before = table(colors)
    table.fill()
    assert np.array_equal(table(colors), before)
    assert np.array_equal(table(colors[::2, :1]), before[::2, :1])


@pytest.mark.parametrize("format", [PNG, JPEG, WEBP, AVIF, TIFF], ids=lambda format: format.name)
def test_a_grey_profile_survives_every_format(format):
    picture = Picture(np.full((16, 16), 55, np.uint8), icc=linear_grey_profile())
    assert shown(picture).tolist() == [[128] * 16] * 16
    again = opened(encode(conform(picture, format), format, quality=100))
    assert np.abs(shown(again) - 128.0).max() <= 1


def test_a_grey_profile_survives_avif_with_alpha():
    picture = Picture(gradient(1), noise(1), icc=linear_grey_profile())
    again = opened(encode(picture, AVIF))
    assert again.icc == picture.icc and again.channels == 1


@pytest.mark.parametrize("format", ["PNG", "AVIF", "HEIC"])
def test_display_p3_without_a_profile(format):
    srgb_red_in_p3 = np.full((16, 16, 3), (234, 51, 35), np.uint8)
    picture = opened(with_code_points(format, srgb_red_in_p3, 12, 13))
    assert mean_error(shown(picture)[0, 0], np.array([255, 0, 0])) < 4
    assert opened(with_code_points(format, srgb_red_in_p3, 1, 13)).icc is None


@pytest.mark.parametrize(("transfer", "name"), [(16, "PQ"), (18, "HLG")])
@pytest.mark.parametrize("format", ["PNG", "AVIF", "HEIC"])
def test_hdr_is_tone_mapped_and_says_so(format, transfer, name):
    # BT.2408's grey card, paper white and peak, as signals.
    signals = {"PQ": (0, 0.38, 0.58, 0.75), "HLG": (0, 0.38, 0.75, 1)}[name]
    greys = np.uint8(np.rint(255 * np.array(signals))).repeat(16)
    picture = opened(with_code_points(format, np.tile(greys[:, None], (32, 1, 3)), 9, transfer))
    black, card, paper, peak = picture.pixels[16, 8::16, 1]
    assert black < 4 and abs(card - 100.0) < 6 and 215 < paper < 240 and peak > 250
    assert f"HDR ({name}) tone-mapped" in picture.notes[0] and picture.icc is None


def test_hdr_is_recognised_by_its_profiles_name():
    names = [name.encode("utf-16-be") for name in ("RGB built-in", "Rec. 2100 PQ")]
    picture = opened(by_pillow(gradient(), "PNG", icc_profile=wide_profile().replace(*names)))
    assert "PQ" in picture.notes[0]


needs_libjxl = pytest.mark.skipif(sys.platform == "win32", reason="the wheel hides libjxl")


@needs_libjxl
def test_a_profile_inside_jpeg_xl_is_honoured():
    jpeg = by_pillow(gradient(), "JPEG", icc_profile=wide_profile())
    picture = opened(imagecodecs.jpegxl_encode_jpeg(jpeg))
    assert mean_error(shown(picture), shown(opened(jpeg))) < 2


@needs_libjxl
def test_libjxl_decodes_a_lossy_file_to_srgb():
    data = imagecodecs.jpegxl_encode(gradient(4), distance=0.5)
    assert mean_error(libjxl.in_srgb(data, gradient(4).shape, np.uint8), gradient(4)) < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_an_unusable_profile_is_dropped_with_a_note(format):
    for icc in (b"junk" * 50, wide_profile()[:200], linear_grey_profile()):
        picture = opened(by_pillow(gradient(), format, icc_profile=icc))
        assert picture.icc is None and "profile ignored" in picture.notes[0]
        assert mean_error(picture.pixels, gradient()) < 4


def test_a_long_profile_spans_jpeg_segments():
    icc = wide_profile() + np.random.default_rng(0).bytes(150_000)
    data = encode(Picture(gradient(), icc=icc), JPEG)
    assert opened(data).icc == Image.open(io.BytesIO(data)).info["icc_profile"] == icc


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_goes_through_its_profile_if_it_has_one(format):
    cyan = Image.new("CMYK", (16, 16), (255, 0, 0, 0))
    plain = opened(by_pillow(cyan, format))
    assert plain.pixels[0, 0].tolist() == [0, 255, 255]
    managed = opened(by_pillow(cyan, format, icc_profile=grey_ink_profile()))
    assert managed.pixels.min() >= 254 and managed.icc is None
    assert managed.notes == ("CMYK converted to sRGB through its profile",)


def test_deep_cmyk_with_alpha():
    inks = np.uint16([[[65535, 0, 0, 32768, 9]]])
    picture = opened(
        by_tifffile(
            inks, photometric="separated", planarconfig="contig", extrasamples=["unassalpha"]
        )
    )
    assert picture.pixels.tolist() == [[[0, 32767, 32767]]] and picture.alpha.tolist() == [[9]]
