"""Material for a talk: the rank sweep as an animation, a strip of ranks, and the spectrum."""

import csv
import io
import math
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from imgsvd.base.progress import Progress, stage
from imgsvd.data.picture import Levels
from imgsvd.data.viewport import Viewport
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.units import format_psnr, format_share
from imgsvd.view.display import Display
from imgsvd.view.packing import unpack
from imgsvd.view.render import Renderer

_NARROWEST = 420
_CAPTION = 44
_GAP = 16


def sweep_ranks(last: int, count: int = 40) -> list[int]:
    """Ranks from 1 to `last`, spaced so that each step changes the picture about as much."""
    return sorted({round(rank) for rank in np.geomspace(1, last, count)})


def animation(
    decomposition: Decomposition, levels: Levels, extension: str, progress: Progress
) -> bytes:
    """The sweep up to the rank that looks like the original, as ".webp" or ".gif"."""
    last = decomposition.reaching(psnr=45) or decomposition.max_rank
    frames = []
    for panel in _panels(decomposition, sweep_ranks(last), levels, 960, stage(progress, 0, 0.8)):
        is_gif = extension == ".gif"
        frames.append(panel.quantize(method=Image.Quantize.FASTOCTREE) if is_gif else panel)
    durations = [400 if index < 5 else 160 for index in range(len(frames) - 1)] + [1500]
    file = io.BytesIO()
    options = {"duration": durations, "loop": 0, "quality": 85, "method": 2, "optimize": False}
    frames[0].save(file, extension[1:], save_all=True, append_images=frames[1:], **options)
    return file.getvalue()


def strip(
    decomposition: Decomposition, ranks: Sequence[int], levels: Levels, progress: Progress
) -> bytes:
    """The chosen ranks side by side and then the original, as PNG."""
    panels = list(_panels(decomposition, [*ranks, None], levels, 640, progress))
    width, height = panels[0].size
    across = math.ceil(len(panels) / math.ceil(len(panels) / 5))
    down = math.ceil(len(panels) / across)
    size = across * (width + _GAP) - _GAP, down * (height + _GAP) - _GAP
    sheet = Image.new("RGB", size, "white")
    for index, panel in enumerate(panels):
        sheet.paste(panel, (index % across * (width + _GAP), index // across * (height + _GAP)))
    file = io.BytesIO()
    sheet.save(file, "PNG", compress_level=3)
    return file.getvalue()


def spectrum_csv(decomposition: Decomposition) -> bytes:
    """A row for each rank: the singular values with that index, and what that rank keeps."""
    file = io.StringIO()
    table = csv.writer(file)
    names = [name.lower().replace(" ", "_") for name in decomposition.channel_names]
    table.writerow(["rank", *(f"sigma_{name}" for name in names), "energy", "psnr_db"])
    for rank in range(1, decomposition.max_rank + 1):
        values = decomposition.singular_values[:, rank - 1].tolist()
        table.writerow([rank, *values, decomposition.energy(rank), decomposition.psnr(rank)])
    return file.getvalue().encode()


def _panels(
    decomposition: Decomposition,
    ranks: Sequence[int | None],
    levels: Levels,
    longest: int,
    progress: Progress,
) -> Iterator[Image.Image]:
    """A captioned picture for each rank, where None is the original."""
    picture = decomposition.picture.shown_frame(0)
    scale = longest / max(picture.height, picture.width)
    whole = slice(0, picture.height), slice(0, picture.width)
    viewport = Viewport.of(*whole, scale, decomposition.layout.patch_side)
    renderer, display = Renderer(decomposition, viewport), Display(picture, viewport)
    # A viewport of patches may reach past the picture's edge.
    spans = (viewport.columns, picture.width), (viewport.rows, picture.height)
    right, bottom = (span.size * length / span.stop for span, length in spans)
    scale = max(1, int(scale)) if scale > 1 else scale
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    resampling = Image.Resampling.NEAREST if scale >= 1 else Image.Resampling.BICUBIC

    for index, rank in enumerate(ranks):
        progress(index / len(ranks))
        if rank is None:
            pixels, caption = display.original(levels), "original"
        else:
            pixels = display.finished(renderer.pixels(rank, levels), levels)
            figures = (
                format_share(decomposition.energy(rank)),
                format_psnr(decomposition.psnr(rank)),
            )
            caption = "rank {}   ·   {}   ·   {}".format(rank, *figures)
        image = Image.fromarray(unpack(pixels, 3 if picture.alpha is None else 4))
        yield _captioned(image.resize(size, resampling, (0, 0, right, bottom)), caption)


def _captioned(image: Image.Image, caption: str) -> Image.Image:
    width = max(image.width, _NARROWEST)
    panel = Image.new("RGB", (width, image.height + _CAPTION), "white")
    panel.paste(image, ((width - image.width) // 2, 0), image if image.mode == "RGBA" else None)
    middle = width / 2, image.height + _CAPTION / 2
    ImageDraw.Draw(panel).text(middle, caption, "black", ImageFont.load_default(24), "mm")
    return panel
