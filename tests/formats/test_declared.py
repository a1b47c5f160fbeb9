"""What files declare in less usual ways: colour, credits, bit fields, and their own ends."""

import os
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin

import imgsvd
from imgsvd.base.arrays import srgb_to_linear
from imgsvd.data.color import profiles
from imgsvd.data.metadata import xmp
from imgsvd.data.metadata.record import GainMap, Metadata
from imgsvd.data.showing import in_srgb
from imgsvd.formats.jpeg.gain_map import with_gain_map
from imgsvd.formats.jpeg.writer import write
from tests.formats.samples import by_pillow, by_tifffile, gradient, mean_error, noise, opened


def png_with(pixels, **chunks):
    data = by_pillow(pixels, "PNG")
    parts = (name.encode() + body for name, body in chunks.items())
    added = (struct.pack(">I", len(p) - 4) + p + struct.pack(">I", zlib.crc32(p)) for p in parts)
    return data[:33] + b"".join(added) + data[33:]


def test_png_gamma_is_honoured_and_the_usual_one_is_srgb(photo):
    linear = np.rint(255 * srgb_to_linear(photo / 255)).astype(np.uint8)
    assert mean_error(in_srgb(opened(png_with(linear, gAMA=(100_000).to_bytes(4)))), photo) < 2
    assert opened(png_with(photo, gAMA=(45_455).to_bytes(4))).icc is None


def test_png_chromaticities_and_code_points(photo):
    expected = in_srgb(opened(png_with(photo, cICP=bytes([9, 13, 0, 1]))))
    corners = np.rint(1e5 * np.array(profiles.PRIMARIES[9])).astype(">u4").tobytes()
    assert (
        mean_error(in_srgb(opened(png_with(photo, cHRM=corners))), expected)
        < 0.5
        < mean_error(photo, expected)
    )
    other = b"p\0\0" + zlib.compress(profiles.adobe_rgb())
    assert np.array_equal(
        in_srgb(opened(png_with(photo, iCCP=other, cICP=bytes([9, 13, 0, 1])))), expected
    )
    assert opened(png_with(np.uint8([[16, 235]]), cICP=bytes([1, 13, 0, 0]))).pixels.tolist() == [
        [0, 255]
    ]


def test_exif_can_say_adobe_rgb():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {40961: 65535, 40965: {1: "R03"}}
    assert opened(by_pillow(gradient(), "JPEG", exif=exif)).icc == profiles.adobe_rgb()


@pytest.mark.parametrize("count", [1, 2])
def test_avif_colour_given_only_in_the_stream(count):
    frames = np.squeeze(np.stack([gradient()] * count))
    data = imagecodecs.avif_encode(frames, 80, primaries=12, transfer=13, speed=10)
    assert opened(data.replace(b"colrnclx", b"freenclx")).icc == opened(data).icc is not None


PROPERTIES = {
    "dc:creator": ["Zoë <Studio>"],
    "dc:rights": ["Some rights"],
    "exif:DateTimeOriginal": ["2015-06-01T12:00:00"],
    "GPano:ProjectionType": ["equirectangular"],
    "dc:description": ["A caption"],
    "dc:subject": ["one", "two"],
    "exif:GPSLatitude": ["10,30.0N"],
}


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "avif", "tif", "isvd"])
@pytest.mark.parametrize(("level", "count"), [("none", 0), ("safe", 4), ("all", 7)])
def test_each_level_of_metadata(tmp_path, extension, level, count):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {2: (43.0, 28.0, 0.0)}
    source = tmp_path / "in.jpg"
    source.write_bytes(by_pillow(gradient(), "JPEG", exif=exif, xmp=xmp.to_packet(PROPERTIES)))
    os.utime(source, (1e9, 1e9))
    report = imgsvd.compress(source, tmp_path / f"out.{extension}", metadata=level)
    again = imgsvd.read(report.path)
    assert again.metadata.tags.properties == dict(list(PROPERTIES.items())[:count])
    assert (
        again.metadata.tags.has_location == (report.path.stat().st_mtime == 1e9) == (level == "all")
    )
    assert ("left out: caption, keywords" in report.notes) == (level == "safe")


def test_credits_in_iptc_and_png_text_are_kept(tmp_path):
    fields = {80: b"A. Painter", 55: b"20150601", 120: b"A caption"}
    iptc = b"".join(bytes([28, 2, n]) + len(text).to_bytes(2) + text for n, text in fields.items())
    resource = b"Photoshop 3.0\x008BIM\4\4\0\0" + len(iptc).to_bytes(4) + iptc
    data, text = by_pillow(gradient(), "JPEG"), PngImagePlugin.PngInfo()
    text.add_text("Author", "A. Painter")
    text.add_text("Creation Time", "2015-06-01")
    with_iptc = data[:2] + b"\xff\xed" + (len(resource) + 2).to_bytes(2) + resource + data[2:]
    for source in (with_iptc, by_pillow(gradient(), "PNG", pnginfo=text)):
        saved = imgsvd.compress(
            opened(source), tmp_path / "a.webp", overwrite=True
        ).path.read_bytes()
        assert b"A. Painter" in saved and b"2015-06-01" in saved and b"A caption" not in saved


def test_a_gain_map_goes_from_jpeg_to_jpeg_and_is_named_elsewhere(photo, tmp_path):
    packet = xmp.to_packet(
        {"hdrgm:Version": ["1.0"], "hdrgm:GainMapMax": ["2"], "hdrgm:HDRCapacityMax": ["2"]}
    )
    gain_map = GainMap(by_pillow(photo[::2, ::2, 0], "JPEG", xmp=packet), orientation=1)
    picture = imgsvd.Picture(photo).changed(metadata=Metadata(gain_map=gain_map))
    source = tmp_path / "in.jpg"
    source.write_bytes(with_gain_map(write(picture, 98, True), picture) + b"\0\0\0\x18ftypmp42")
    for target in ({}, {"size": 15_000}, {"size": 10**6}):
        report = imgsvd.compress(source, tmp_path / "out.jpg", overwrite=True, **target)
        assert imagecodecs.ultrahdr_decode(report.path.read_bytes())[..., :3].max() > 2
        assert "left out: video" in report.notes and report.bytes <= target.get("size", np.inf)
    assert "left out: gain map, video" in imgsvd.compress(source, tmp_path / "out.webp").notes


def test_a_gain_map_as_libultrahdr_writes_it_is_kept(photo, tmp_path):
    light = 4 * srgb_to_linear(photo[:200, :300] / 255)
    source = imagecodecs.ultrahdr_encode(np.dstack([light, np.ones((200, 300))]).astype(np.float16))
    assert b"urn:iso:std:iso:ts:21496" in source
    before = imagecodecs.ultrahdr_decode(source).astype(float)
    for target in ({}, {"resize": 150}):
        saved = imgsvd.compress(source, tmp_path / "out.jpg", overwrite=True, **target).path
        after = imagecodecs.ultrahdr_decode(saved.read_bytes()).astype(float)
        assert after[..., :3].mean() == pytest.approx(before[..., :3].mean(), rel=0.1)
        assert after[..., :3].max() > 2


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
@pytest.mark.parametrize(
    "ending", [b"", bytes(300), bytes(300) + b"\xff\xd9", b"a note", b"\xff\xd9\xff\xd8 more"]
)
def test_a_whole_jpeg_opens_whatever_follows(photo, options, ending):
    data = by_pillow(photo, "JPEG", **options)
    assert np.array_equal(opened(data[:-2] + ending).pixels, opened(data).pixels)


def test_a_jpeg_with_data_left_over_is_refused(photo):
    data = by_pillow(photo, "JPEG")
    with pytest.raises(imgsvd.ReadError, match="damaged"):
        opened(data[:4000] + data[3000:])


@pytest.mark.parametrize(
    ("masks", "word", "expected"),
    [
        (
            (0x3FF00000, 0xFFC00, 0x3FF),
            800 << 20 | 400 << 10 | 200,
            np.array([800, 400, 200]) / 1023,
        ),
        ((0xFF00, 0xFF, 0), 0x8040, np.array([128, 64, 0]) / 255),
        ((0xF800, 0x7E0, 0x1F), 0xFC00, np.array([1, 32 / 63, 0])),
    ],
)
def test_bmp_bit_fields_of_any_width(masks, word, expected):
    header = struct.pack("<2sI4xIIiiHHI20x3I", b"BM", 70, 66, 40, 1, 1, 1, 32, 3, *masks)
    pixel = opened(header + struct.pack("<I", word)).pixels[0, 0]
    assert np.allclose(pixel / np.iinfo(pixel.dtype).max, expected, atol=0.002)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_tiff_without_its_photometric_tag(channels):
    data = by_tifffile(noise(channels), metadata=None).replace(b"\6\1\3\0\1\0", b"\7\1\3\0\1\0")
    assert np.array_equal(opened(data).pixels, noise(channels))


def test_a_file_that_shrinks_while_it_is_read(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((8, 100, 100)))
    with imgsvd.open(tmp_path / "a.npy") as values:
        os.truncate(tmp_path / "a.npy", 1000)
        with pytest.raises(imgsvd.ReadError, match="shrank"):
            values[5]
