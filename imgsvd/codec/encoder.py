"""From a picture and a target to the bytes of an .isvd file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from imgsvd.codec import survey
from imgsvd.codec.exact import least_likely_size
from imgsvd.codec.factor_writer import FactorCoder
from imgsvd.codec.palette import PaletteCoder
from imgsvd.codec.patch_coder import PatchCoder, RankCoder, Tools, weighted_axes
from imgsvd.codec.pulse import Pacer
from imgsvd.codec.quantiser import BIT_PRICE
from imgsvd.codec.samples import Range
from imgsvd.codec.search import Budget, Coder, Goal, Job, Label, Quality, Trial, search
from imgsvd.core import checks, metrics
from imgsvd.core.color import principal_axes
from imgsvd.core.decomposition import COLORS, METHODS, Decomposition, decompose_picture, full_rank
from imgsvd.errors import ArgumentError, LimitError, TargetError
from imgsvd.picture import Array, Picture
from imgsvd.progress import Progress, unwatched

# What saving "as shown" may cost, in decibels: at most the first, and at least the second.
_MOST_LOSS, _LEAST_LOSS = 0.25, 0.17
# Past this many pixels, time counts for more than the last few percent of size.
_LARGE = 1 << 22
_CURVE_STEPS = [0.9, 0.5, 0.28, 0.16, 0.09, 0.05]


@dataclass(frozen=True, eq=False)
class Encoded:
    data: bytes
    pixels: Array
    """What decoding `data` gives."""
    psnr: float
    method: str
    """As in `Header`. It can be "palette" or "exact" only if no method was named."""
    color: str
    rank: int | None


def _first_step(picture: Picture, goal: Goal) -> float:
    """What a typical photograph needs."""
    if isinstance(goal, Quality):
        return 0.18 * 2 ** ((35 - min(goal.psnr, 200)) / 5)
    bits = 8 * max(goal.size, 1) / (picture.height * picture.width)
    return 0.14 / math.pow(bits, 0.8) * 2 ** (-min(bits, 100) / 5)


def _best(trials: list[Trial], goal: Goal) -> Trial:
    passing = [trial for trial in trials if goal.margin(trial) >= 0]
    if not passing:
        return max(trials, key=goal.margin)
    return max(passing, key=lambda trial: (goal.merit(trial), -len(trial.data)))


def _finish(trial: Trial, goal: Goal | None) -> Encoded:
    if goal is not None and goal.margin(trial) < 0:
        if isinstance(goal, Quality):
            raise TargetError(f"The best .isvd reaches {trial.psnr:.2f} dB. Ask for no more.")
        raise TargetError(
            f"No .isvd of this picture fits in {goal.size:,} bytes: the smallest reached is "
            f"{len(trial.data):,} bytes. Allow at least that."
        )
    encoded = Encoded(trial.data, trial.pixels, trial.psnr, **vars(trial.label))
    trial.job.pacer.advance(1)
    return encoded


def _with_exact(job: Job, pixels: Array, label: Label, goal: Goal, lossy: Trial) -> Trial:
    """`lossy`, or these pixels packed exactly if that serves the goal better."""
    worth_up_to = goal.size if isinstance(goal, Budget) else len(lossy.data)
    if goal.margin(lossy) < 0:
        worth_up_to = len(lossy.data) if isinstance(goal, Budget) else 2**62
    if job.overhead + least_likely_size(pixels) > worth_up_to:
        return lossy
    return _best([job.exact(pixels, label), lossy], goal)


def _patch_coder(
    job: Job, limits: Range, color: str, goal: Goal | None, step: float
) -> tuple[Coder, float]:
    """A coder with the tools that suit the picture, and a better guess at the goal's step."""
    picture, label = job.picture, Label("patch", color)
    small = survey.mosaic(picture)
    sample = job if small is None else Job(small, Pacer(lambda _: job.pacer()))
    pixels = sample.picture.pixels
    matrix = np.eye(picture.channels)
    if color == "principal":
        every = math.isqrt(picture.height * picture.width >> 18) + 1
        matrix = weighted_axes(principal_axes(limits.normalise(picture.pixels[::every, ::every])))

    def coder(pixels: Array, tools: Tools) -> Coder:
        return PatchCoder(pixels, limits, matrix, tools, job.pacer)

    def cost(tools: Tools) -> float:
        trial = sample.lossy(coder(pixels, tools), label, step)
        error = limits.normalise(trial.pixels) - limits.normalise(pixels)
        return float(np.vdot(error, error)) / trial.step**2 + BIT_PRICE * 8 * len(trial.data)

    tools = Tools(is_restored=picture.height * picture.width <= _LARGE)
    if survey.looks_drawn(pixels):
        tools = min([Tools(is_lapped=True), Tools(is_lapped=False)], key=cost)
    if small is not None and goal is not None:
        if isinstance(goal, Budget):
            share = pixels.size / picture.pixels.size
            goal = Budget(int((goal.size - job.overhead) * share) + sample.overhead + 150, 0.08)
        else:
            goal = Quality(goal.psnr + 20 * math.log10(small.peak / picture.peak) - 0.15, 0.3)
        found = search(sample, coder(pixels, tools), label, goal, step).step
        step = min(max(found, step / 8), step * 8)
    return coder(picture.pixels, tools), step


def _factor_coder(
    job: Job, limits: Range, label: Label, given: Decomposition | None, max_rank: int | None = None
) -> Coder:
    if not (
        given is not None
        and given.picture.pixels is job.picture.pixels
        and (given.method, given.color) == (label.method, label.color)
        and (given.complete or given.max_rank >= (max_rank or math.inf))
    ):
        given = decompose_picture(
            job.picture, label.method, label.color, max_rank, lambda _: job.pacer()
        )
    counts = (max_rank or given.max_rank,) * job.picture.channels
    return FactorCoder(given, counts, limits, job.pacer)


def _with_factors(
    job: Job, limits: Range, color: str, goal: Goal, given: Decomposition | None, patch: Trial
) -> Trial:
    """`patch`, or whole-image factors if the picture's rank is so low that they do better."""
    picture = job.picture
    if not 1e-90 < limits.half < 1e90:
        return patch
    psnr = goal.psnr if isinstance(goal, Quality) else patch.psnr
    error = (picture.peak / limits.half) ** 2 * 10 ** (-psnr / 10)
    rank = survey.likely_rank(picture.pixels, limits, error)
    if rank is None or rank * (picture.height + picture.width) / 8 > len(patch.data):
        return patch
    label = Label("svd", color)
    most = min(2 * rank + 8, full_rank(picture, "svd"))
    try:
        coder = _factor_coder(job, limits, label, given, most)
    except (ArgumentError, LimitError):
        # The values are too large, or the memory too small, for a method that nobody asked for.
        return patch
    first = job.lossy(coder, label, patch.step)
    if first.psnr < patch.psnr and len(first.data) > len(patch.data):
        return patch
    return _best([patch, search(job, coder, label, goal, patch.step)], goal)


def _with_palette(job: Job, goal: Goal, other: Trial) -> Trial:
    """`other`, or the picture in fewer colours if it is drawn and that serves the goal better."""
    is_drawn = survey.looks_drawn(job.picture.pixels)
    coder = PaletteCoder.suiting(job.picture, job.pacer) if is_drawn else None
    if coder is None:
        return other
    trial = search(job, coder, Label("palette", "rgb"), goal, 1 / 8)
    if isinstance(goal, Budget) and len(trial.data) < 0.95 * goal.size and trial.psnr < math.inf:
        return other
    return _best([other, trial], goal)


def encode_target(
    picture: Picture,
    *,
    psnr: float | None = None,
    size: int | None = None,
    method: str | None = None,
    color: str | None = None,
    decomposition: Decomposition | None = None,
    progress: Progress = unwatched,
) -> Encoded:
    """The smallest file found that reaches `psnr`, or the best that fits in `size` bytes."""
    if (psnr is None) == (size is None):
        raise ArgumentError("Give either psnr or size.")
    checks.one_of("method", method or "patch", METHODS)
    checks.one_of("color", color or "rgb", COLORS)
    job, limits = Job(picture, Pacer(progress)), Range.of(picture.pixels)
    exact = Label(method or "exact", color or "rgb")
    if psnr == math.inf:
        return _finish(job.exact(picture.pixels, exact), None)
    goal: Goal = Budget(size or 0) if psnr is None else Quality(psnr)
    if picture.height * picture.width > _LARGE:
        goal = replace(goal, slack=2 * goal.slack)
    tried = []
    if isinstance(goal, Budget) and job.overhead + least_likely_size(picture.pixels) <= goal.size:
        tried.append(job.exact(picture.pixels, exact))
        if goal.margin(tried[0]) >= 0:
            return _finish(tried[0], goal)

    usual = "svd" if survey.is_sliver(picture) else "patch"
    label, step = Label(method or usual, color or "principal"), _first_step(picture, goal)
    if label.method == "patch":
        coder, step = _patch_coder(job, limits, label.color, goal, step)
    else:
        coder = _factor_coder(job, limits, label, decomposition)
    trial = search(job, coder, label, goal, step)
    del coder
    if method is None and usual == "patch":
        trial = _with_factors(job, limits, label.color, goal, decomposition, trial)
    if method is None and color is None:
        trial = _with_palette(job, goal, trial)
    if not tried:
        trial = _with_exact(job, picture.pixels, exact, goal, trial)
    return _finish(_best([trial, *tried], goal), goal)


def encode_rank(
    decomposition: Decomposition,
    rank: int,
    *,
    size: int | None = None,
    progress: Progress = unwatched,
) -> Encoded:
    """The picture at this rank: as good as it looks, or as good as fits in `size` bytes."""
    picture = decomposition.picture
    job = Job(picture, Pacer(progress))
    label = Label(decomposition.method, decomposition.color, rank)
    shown = decomposition.reconstruct(rank, lambda _: job.pacer())
    psnr = metrics.psnr(picture, shown)
    if size is None and psnr == math.inf and rank == full_rank(picture, decomposition.method):
        return _finish(job.exact(shown, label), None)

    goal: Goal = Quality(psnr - _MOST_LOSS, _MOST_LOSS - _LEAST_LOSS)
    step = _first_step(picture, Quality(psnr + 3))
    if size is not None:
        goal = Budget(size)
        step = _first_step(picture, goal)
    limits = Range.of(shown)
    coder: Coder
    if decomposition.method == "patch":
        limits = Range.of(np.append(limits.ends, Range.of(picture.pixels).ends))
        coder = RankCoder(decomposition, rank, limits, job.pacer)
    else:
        coder = FactorCoder(decomposition, decomposition.kept(rank), limits, job.pacer)
    trial = _with_exact(job, shown, label, goal, search(job, coder, label, goal, step))
    if size is None and trial.psnr > psnr + _MOST_LOSS and psnr < 45:
        trial = job.exact(shown, label)
    return _finish(trial, goal)


def rate_curve(
    picture: Picture,
    method: str,
    *,
    decomposition: Decomposition | None = None,
    progress: Progress = unwatched,
) -> Iterator[tuple[int, float]]:
    """The bytes and PSNR of real files, from low quality to high."""
    checks.one_of("method", method, METHODS)
    job, limits = Job(picture, Pacer(progress)), Range.of(picture.pixels)
    label = Label(method, "principal")
    if method == "patch":
        coder, _ = _patch_coder(job, limits, label.color, None, _CURVE_STEPS[3])
    else:
        coder = _factor_coder(job, limits, label, decomposition)
    for index, step in enumerate(_CURVE_STEPS):
        trial = job.lossy(coder, label, step)
        point = len(trial.data), trial.psnr
        job.pacer.advance(1 / (len(_CURVE_STEPS) - index))
        yield point
