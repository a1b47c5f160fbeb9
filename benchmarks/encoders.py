"""The standard formats' encoders, in every tuning that a comparison of sizes tries.

A tuning is a function of pixels and a setting, with settings from low quality to high.
"""

from functools import partial
from itertools import product

import pyvips

from benchmarks.peers import pillow_save
from imgsvd.data.picture import Picture
from imgsvd.formats.jpeg import writer as jpeg

_CHROMAS = ("4:2:0", "4:4:4")
_JPEG_QUALITIES = [3, 6, 12, 20, 35, 50, 70, 85, 92, 97]
_WEBP_QUALITIES = [0, 8, 25, 50, 72, 83, 91, 98]
_AVIF_QUALITIES = [5, 20, 35, 48, 60, 72, 84, 94]
_AVIF_TUNINGS = [*product(("psnr", "ssimulacra2"), _CHROMAS), ("ssim", "4:4:4"), ("iq", "4:4:4")]


def plain_jpeg(pixels, quality):
    return pillow_save(pixels, "JPEG", quality=quality, optimize=True)


def mozjpeg(pixels, quality, table=3, subsample="auto"):
    """By default with the settings that Squoosh ships."""
    tools = {"trellis_quant": True, "overshoot_deringing": True, "optimize_scans": True}
    tools |= {"interlace": True, "optimize_coding": True, "subsample_mode": subsample}
    image = pyvips.Image.new_from_array(pixels)
    return image.jpegsave_buffer(Q=quality, quant_table=table, keep="none", **tools)


def _own_jpeg(pixels, quality, chroma):
    return jpeg.polish(jpeg.write(Picture(pixels), quality, full_chroma=chroma == "4:4:4"))


def _webp(pixels, quality, **options):
    return pyvips.Image.new_from_array(pixels).webpsave_buffer(Q=quality, keep="none", **options)


def _avif(pixels, quality, tune, chroma):
    options = {"speed": 6, "subsampling": chroma, "advanced": {"tune": tune}}
    return pillow_save(pixels, "AVIF", quality=quality, **options)


def jpeg_2000(pixels, ratio):
    return pillow_save(pixels, "JPEG2000", irreversible=True, mct=1, quality_layers=[ratio])


def _jpeg_tunings():
    for chroma, subsample in zip(_CHROMAS, ("on", "off"), strict=True):
        yield f"imgsvd's tables, {chroma}", (partial(_own_jpeg, chroma=chroma), _JPEG_QUALITIES)
        # Table 1 is flat, as suits PSNR, in which every frequency weighs the same.
        flat = partial(mozjpeg, table=1, subsample=subsample)
        yield f"mozjpeg's table 1, {chroma}", (flat, _JPEG_QUALITIES)


ENCODERS = {
    "plain JPEG": {"default": (plain_jpeg, _JPEG_QUALITIES)},
    "JPEG": dict(_jpeg_tunings()),
    "WebP": {
        "default": (_webp, _WEBP_QUALITIES),
        "sharp YUV": (partial(_webp, smart_subsample=True), _WEBP_QUALITIES),
        "no noise shaping": (partial(_webp, smart_subsample=True, preset="icon"), _WEBP_QUALITIES),
        "lossless": (partial(_webp, lossless=True), [75]),
    },
    "AVIF": {
        f"{tune}, {chroma}": (partial(_avif, tune=tune, chroma=chroma), _AVIF_QUALITIES)
        for tune, chroma in _AVIF_TUNINGS
    },
    "JPEG 2000": {"default": (jpeg_2000, [800, 400, 200, 100, 50, 28, 16, 9, 5])},
}
