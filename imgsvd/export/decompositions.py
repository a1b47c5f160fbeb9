"""Finding a rank while computing only the components that it needs."""

import math

from imgsvd.base import checks
from imgsvd.base.progress import Progress
from imgsvd.data.picture import Picture
from imgsvd.decomposition.choosing import decompose_any
from imgsvd.decomposition.methods import METHODS, SVD
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.export.target import Target

_FIRST_TRY = 32


class Decompositions:
    """A decomposition that grows on demand, starting from a matching one if that is at hand."""

    def __init__(
        self, picture: Picture, target: Target, known: Decomposition | None, progress: Progress
    ) -> None:
        method = METHODS[target.method or SVD.name]
        self.method, self.color = method.name, target.color or method.default_color
        self.full = method.layout.full_rank(picture)
        self._solves_all = method.layout.patch_side > 1 or method.spans_frames
        self._picture, self._progress = picture, progress
        matches = known is not None and (known.method, known.color) == (self.method, self.color)
        self._known = known if matches and known and _same_values(known.picture, picture) else None

    def up_to(self, rank: int) -> Decomposition:
        rank = min(rank, self.full)
        if self._known is None or self._known.max_rank < rank:
            # Doubling bounds the work that is thrown away.
            least = 2 * self._known.max_rank if self._known else 1
            count = None if self._solves_all else max(rank, least)
            self._known = None
            self._known = decompose_any(
                self._picture, self.method, self.color, count, self._progress, every_frame=True
            )
        return self._known

    def named_by(self, target: Target) -> int:
        """The target's rank, or the smallest that reaches its energy or, in theory, its PSNR."""
        if isinstance(target.rank, str):
            return self.up_to(self.full).noise_rank()
        if target.rank is not None:
            rank = min(target.rank, self.full) if target.is_lenient else target.rank
            return checks.whole_number("rank, for this picture,", rank, 1, self.full)
        decomposition = self.up_to(_FIRST_TRY)
        while (found := decomposition.reaching(target.energy, target.psnr)) is None:
            rank = _extrapolated_rank(decomposition, target)
            # Past a quarter, the whole spectrum costs less, and cannot fall short.
            is_most = 4 * rank > self.full and not self._picture.is_stack
            decomposition = self.up_to(self.full if is_most else rank)
        return found


def _same_values(first: Picture, second: Picture) -> bool:
    return (
        first.frames.shape == second.frames.shape
        and first.frames.ctypes.data == second.frames.ctypes.data
    )


def _extrapolated_rank(decomposition: Decomposition, target: Target) -> int:
    """PSNR rises a little faster than the logarithm of the rank, so this errs on the high side."""
    rank = decomposition.max_rank
    if target.psnr is not None:
        missing = target.psnr - decomposition.psnr(rank)
    else:
        assert target.energy is not None
        missing = 10 * math.log10((1 - decomposition.energy(rank)) / max(1 - target.energy, 1e-30))
    per_doubling = decomposition.psnr(rank) - decomposition.psnr(max(1, rank // 2))
    return math.ceil(1.1 * rank * 2 ** min(missing / max(1.15 * per_doubling, 0.01), 6))
