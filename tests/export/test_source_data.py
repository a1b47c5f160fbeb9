"""A file that is already small keeps its pixels, and nothing private rides along."""

import numpy as np
import pytest
from PIL import ExifTags, Image, PngImagePlugin

import imgsvd
from tests.formats.samples import by_pillow

SECRET = b"Wallaby Way"
SMALL = {
    "jpg": ("JPEG", {"quality": 25, "comment": SECRET}),
    "webp": ("WEBP", {"quality": 20}),
    "avif": ("AVIF", {"quality": 20}),
    "png": ("PNG", {"optimize": True}),
    "gif": ("GIF", {"comment": SECRET}),
    "tif": ("TIFF", {"compression": "jpeg", "quality": 30}),
}


def private_file(photo, folder, extension, orientation=6, mode="RGB"):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif.update({274: orientation, 315: "A. Painter", 270: SECRET.decode()})
    if extension != "tif":
        exif[ExifTags.IFD.GPSInfo] = {2: (43.0, 28.0, 0.0), 28: SECRET}
    text.add_text("Comment", SECRET)
    image = Image.fromarray(photo).convert(mode)
    image = image.quantize(20) if extension in ("png", "gif") else image
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">' + SECRET + b"</x:xmpmeta>"
    format, options = SMALL[extension]
    data = by_pillow(image, format, exif=exif.tobytes(), xmp=xmp, pnginfo=text, **options)
    (path := folder / f"in.{extension}").write_bytes(data + bytes(9) + SECRET)
    return path


@pytest.mark.parametrize("extension", SMALL)
@pytest.mark.parametrize("target", [{"size": 200_000}, {}, {"psnr": 45}])
def test_a_small_file_keeps_its_pixels_and_loses_its_secrets(photo, tmp_path, extension, target):
    source = private_file(photo, tmp_path, extension)
    report = imgsvd.compress(source, tmp_path / f"out.{extension}", **target)
    assert not report.grew and SECRET not in report.path.read_bytes()
    again = imgsvd.read(report.path)
    assert not again.metadata.tags.has_location
    assert extension == "gif" or b"A. Painter" in again.exif
    if "size" in target:
        assert np.array_equal(again.pixels, imgsvd.read(source).pixels)
        with Image.open(source) as first, Image.open(report.path) as second:
            assert np.array_equal(first.convert("RGB"), second.convert("RGB"))
            assert first.getexif().get(274) == second.getexif().get(274)


@pytest.mark.parametrize(
    ("extension", "mode"), [("jpg", "CMYK"), ("jpg", "L"), ("webp", "RGBA"), ("avif", "RGBA")]
)
def test_other_kinds_of_coded_picture_are_kept(photo, tmp_path, extension, mode):
    source = private_file(np.dstack([photo, photo[..., 0] | 128]), tmp_path, extension, 1, mode)
    report = imgsvd.compress(source, tmp_path / f"out.{extension}", size=200_000)
    assert report.psnr == np.inf and not report.grew


def test_what_was_painted_over_does_not_come_back(photo, tmp_path):
    picture = imgsvd.read(private_file(photo, tmp_path, "jpg"))
    picture.pixels[50:60, 50:60] = 0
    report = imgsvd.compress(picture, tmp_path / "out.jpg", size=200_000)
    assert imgsvd.read(report.path).pixels[53:57, 53:57].max() < 20


@pytest.mark.parametrize("target", [{"size": 200_000}, {"quality": 50}, {"rank": 5}])
def test_the_report_says_once_that_the_location_was_removed(photo, tmp_path, target):
    report = imgsvd.compress(private_file(photo, tmp_path, "jpg"), tmp_path / "out.jpg", **target)
    assert [note for note in report.notes if "location" in note] == ["location (GPS) removed"]
