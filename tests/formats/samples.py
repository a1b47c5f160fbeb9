"""Small pictures and files for the tests, made by libraries other than the code under test."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import png
import tifffile
from PIL import ExifTags, Image

import imgsvd
from imgsvd.base.arrays import full_scale
from imgsvd.export import encoding
from imgsvd.export.conversion import conform
from imgsvd.formats.reading import decode

HEIGHT, WIDTH = 32, 48
XMP_WITH_LOCATION = b'<x:xmpmeta><rdf:Description exif:GPSLatitude="43,28N"/></x:xmpmeta>'


def noise(channels=3, dtype=np.uint8, top=None):
    shape = (HEIGHT, WIDTH) if channels == 1 else (HEIGHT, WIDTH, channels)
    top = full_scale(np.dtype(dtype)) if top is None else top
    values = np.random.default_rng(channels).uniform(0.01, 1, shape) * top
    return values.astype(dtype)


def gradient(channels=3, dtype=np.uint8, top=255):
    """Smooth, so that lossy formats keep it, and unlike any mirror image of itself."""
    y, x = np.meshgrid(np.linspace(0, 1, HEIGHT), np.linspace(0, 1, WIDTH), indexing="ij")
    planes = np.dstack([0.7 * x + 0.3 * y, 0.1 + 0.8 * y, 0.9 - 0.5 * x, 0.2 + 0.8 * x])
    values = np.rint(planes[..., :channels] * top).astype(dtype)
    return values[..., 0] if channels == 1 else values


def opened(data):
    return decode(data, "sample")


def mean_error(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


def by_pillow(pixels, format, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def by_tifffile(samples, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, **options)
    return file.getvalue()


def by_pypng(samples, **options):
    file = io.BytesIO()
    writer = png.Writer(samples.shape[1], len(samples), **options)
    writer.write(file, samples.reshape(len(samples), -1).tolist())
    return file.getvalue()


def by_libheif(samples, mode="RGB", **options):
    file = io.BytesIO()
    size = samples.shape[1], len(samples)
    pillow_heif.from_bytes(mode, size, samples.tobytes()).save(file, quality=95, **options)
    return file.getvalue()


def by_numpy(array, **options):
    file = io.BytesIO()
    np.save(file, array, **options)
    return file.getvalue()


def written(format, pixels, **options):
    if format == "HEIC":
        return by_libheif(pixels, **options)
    if format == "JXL":
        return imagecodecs.jpegxl_encode(pixels, **options)
    return by_numpy(pixels) if format == "NPY" else by_pillow(pixels, format, **options)


def through_pypng(data):
    """(H, W, C) in 8 or 16 bits, with palettes and colour keys expanded."""
    width, height, rows, info = png.Reader(bytes=data).read()
    samples = np.array([list(row) for row in rows]).reshape(height, width, -1)
    if not info["greyscale"] and info["planes"] == 1:
        return np.array(info["palette"])[samples[..., 0]]
    largest = 2 ** info["bitdepth"] - 1
    if "transparent" in info:
        samples = np.dstack([samples, (samples != info["transparent"]).any(axis=2) * largest])
    return samples * max(1, 255 // largest)


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def with_png_chunk(data, kind, body):
    return data[:33] + png_chunk(kind, body) + data[33:]


def orientation_exif(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif.tobytes()


def camera_exif():
    tags, exif = ExifTags.Base, Image.Exif()
    exif.update({tags.Make: "Acme", tags.Model: "One", tags.Artist: "Ada", tags.Copyright: "CC0"})
    exif[tags.Orientation] = 6
    exif[tags.HostComputer] = "SECRET host"
    exif[ExifTags.IFD.Exif] = {
        tags.DateTimeOriginal: "2020:02:03 04:05:06",
        tags.FNumber: 2.5,
        tags.BodySerialNumber: "SECRET serial",
        tags.MakerNote: b"SECRET note",
    }
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (43.0, 28.0, 2.0)}
    return exif.tobytes()


def wide_profile():
    """Adobe RGB's primaries and curve."""
    primaries = (0.64, 0.33, 1, 0.21, 0.71, 1, 0.15, 0.06, 1)
    return imagecodecs.cms_profile(
        "rgb", whitepoint=(0.3127, 0.329, 1), primaries=primaries, gamma=2.2
    )


def linear_grey_profile():
    return imagecodecs.cms_profile("gray", whitepoint=(0.3457, 0.3585, 1), gamma=1.0)


def grey_ink_profile():
    """A CMYK profile in which only black ink shows, so that its use is plain to see."""
    ramp = bytes(range(256))
    corners = b"".join(bytes([0 if corner & 1 else 255, 128, 128]) for corner in range(16))
    identity = struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16))
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + ramp * 4 + corners + ramp * 3
    header = struct.pack(">I4xI", 144 + len(table), 0x02100000) + b"prtrCMYKLab " + bytes(12)
    index = struct.pack(">I4sII", 1, b"A2B0", 144, len(table))
    return (header + b"acsp").ljust(128, b"\0") + index + table


def encode(picture, format, quality=90, mode=0):
    return encoding.encode(conform(picture, format), format, format.encoders.modes[mode], quality)


def exported(source, format, **target):
    file = io.BytesIO()
    imgsvd.compress(source, file, format=format, **target)
    return file.getvalue()
