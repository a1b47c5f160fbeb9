"""The facts that `imgsvd info` prints."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from imgsvd.errors import ImgsvdError
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.target import Target
from imgsvd.files.formats import ISVD
from imgsvd.files.reading import identify, read
from imgsvd.progress import unwatched
from imgsvd.units import format_size

# The hardest first, so that one decomposition mostly serves them all.
_TARGETS = {
    "40 dB": Target(psnr=40),
    "35 dB": Target(psnr=35),
    "30 dB": Target(psnr=30),
    "99.9 % energy": Target(energy=0.999),
    "99 % energy": Target(energy=0.99),
    "95 % energy": Target(energy=0.95),
}


def describe(path: Path, frame: int | None, frame_axis: int | None) -> dict[str, Any]:
    if identify(path) is ISVD:
        return _header(path)
    picture = read(path, frame, frame_axis)
    assert picture.origin is not None
    ranks = Decompositions(picture.frame(0), Target(), None, unwatched)
    needed = {name: ranks.named_by(target) for name, target in _TARGETS.items()}
    return {
        "path": path,
        "format": picture.origin.format,
        "bytes": picture.origin.bytes,
        "width": picture.width,
        "height": picture.height,
        "frames": len(picture.frames) + picture.unread,
        "missing": 0 if picture.missing is None else int(picture.missing.sum()),
        "channels": picture.channels,
        "dtype": picture.pixels.dtype.name,
        "has_alpha": picture.alpha is not None,
        "has_profile": picture.icc is not None,
        "has_location": picture.had_location,
        "peak": picture.peak,
        "max_rank": ranks.full,
        "ranks": dict(reversed(needed.items())),
        "notes": picture.notes,
    }


def _header(path: Path) -> dict[str, Any]:
    from imgsvd import codec

    data = path.read_bytes()
    try:
        header = asdict(codec.read_header(data))
    except ImgsvdError as error:
        raise type(error)(f"{path}: {error}") from None
    return {"path": path, "format": ISVD.name, "bytes": len(data), **header}


def as_lines(facts: dict[str, Any]) -> Iterator[str]:
    for name, value in facts.items():
        if name == "ranks":
            yield from (f"{f'rank for {target}':<24}{rank}" for target, rank in value.items())
        elif name == "notes":
            yield from (f"{'note':<24}{note}" for note in value)
        elif name == "bytes":
            yield f"{'size':<24}{format_size(value)}"
        else:
            text = ("no", "yes")[value] if isinstance(value, bool) else value
            yield f"{name.replace('_', ' '):<24}{'none' if text is None else text}"
