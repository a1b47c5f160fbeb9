"""The facts that `imgsvd info` prints."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from imgsvd.base.progress import unwatched
from imgsvd.data.dataset import Loss
from imgsvd.data.picture import Picture
from imgsvd.decomposition.methods import SVD
from imgsvd.export.decompositions import Decompositions
from imgsvd.export.target import Target
from imgsvd.formats import ISVD
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.opening import identify, opened
from imgsvd.formats.reading import load
from imgsvd.units import format_size

# The time of a whole spectrum grows with the cube of the shorter side.
_LONGEST_EXACT_SIDE = 4500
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
    picture = load(path, frame, frame_axis)
    assert picture.origin is not None
    needed, estimated = _ranks(picture.shown_frame(0))
    return {
        "path": path,
        "format": picture.origin.format,
        "bytes": picture.origin.bytes,
        "width": picture.width,
        "height": picture.height,
        "frames": picture.frames_in_all_series,
        "missing": 0 if picture.missing is None else int(picture.missing.sum()),
        "channels": picture.channels,
        "dtype": picture.pixels.dtype.name,
        "has_alpha": picture.alpha is not None,
        "has_profile": picture.icc is not None,
        "has_location": picture.metadata.tags.has_location,
        "peak": picture.peak,
        "max_rank": SVD.layout.full_rank(picture),
        "ranks": dict(reversed(needed.items())),
        "estimated": estimated[::-1],
        "notes": picture.notes,
    }


def _ranks(picture: Picture) -> tuple[dict[str, int], list[str]]:
    """The rank for each target, and the targets whose rank is an estimate."""
    if SVD.layout.full_rank(picture) <= _LONGEST_EXACT_SIDE:
        source = Decompositions(picture, Target(), None, unwatched)
        return {name: source.named_by(target) for name, target in _TARGETS.items()}, []
    from imgsvd.decomposition.quadrature import estimate_spectrum  # Importing scipy is slow.

    spectrum, exact_rank = estimate_spectrum(picture)
    ranks = {
        name: spectrum.rank_for(energy=target.energy, psnr=target.psnr)
        for name, target in _TARGETS.items()
    }
    return ranks, [name for name, rank in ranks.items() if rank > exact_rank]


def _header(path: Path) -> dict[str, Any]:
    from imgsvd.formats.isvd.reader import labels_of

    with opened(path) as dataset, path.open("rb") as file:
        assert dataset.origin is not None
        loss, opacity = dataset.loss, dataset.opacity
        return {
            "path": path,
            "format": ISVD.name,
            "bytes": dataset.origin.bytes,
            "made": str(loss or "lossless"),
            "width": dataset.width,
            "height": dataset.height,
            "frames": dataset.frames_in_all_series,
            "shape": dataset.with_alpha()[0].shape,
            "axes": dataset.with_alpha()[1],
            "channels": dataset.channels,
            "dtype": dataset.values.dtype.name,
            "alpha_dtype": None if opacity is None else opacity.dtype.name,
            **labels_of(ByteSource(file)),
            **asdict(loss or Loss(max_error=0)),
        }


def as_lines(facts: dict[str, Any]) -> Iterator[str]:
    for name, value in facts.items():
        if name == "ranks":
            for target, rank in value.items():
                mark = " (estimate)" if target in facts["estimated"] else ""
                yield f"{f'rank for {target}':<24}{rank}{mark}"
        elif name == "notes":
            yield from (f"{'note':<24}{note}" for note in value)
        elif name == "bytes":
            yield f"{'size':<24}{format_size(value)}"
        elif name != "estimated":
            text = ("no", "yes")[value] if isinstance(value, bool) else value
            yield f"{name.replace('_', ' '):<24}{'none' if text is None else text}"
