"""What a search aims for, the files that it tries, and the choice among them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from imgsvd.base.arrays import Array
from imgsvd.base.lazy import lazy
from imgsvd.data.picture import Picture
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.errors import TargetError
from imgsvd.formats import Format
from imgsvd.formats.record import Mode
from imgsvd.measure import metrics
from imgsvd.measure.look import look
from imgsvd.measure.measures import LOOK, PSNR, Measure

_SIZE_SLACK, _SIZE_SLOPE = 0.01, 0.9


@dataclass(eq=False)
class Trial:
    """An encoded file. It is decoded only if somebody asks how good it is."""

    data: bytes
    reference: Picture
    decode: Callable[[], Array | Picture]
    """Gives the decoded picture, or just its values if all else is as in the reference."""
    method: str | None = None
    color: str | None = None
    rank: int | None = None
    quality: int | None = None
    setting: float = 0
    mode: Mode | None = None
    is_polished: bool = False
    energy: float | None = None
    number_ratio: float | None = None

    def mark_as_cut(self, how: Decomposition, rank: int) -> None:
        self.method, self.color, self.rank = how.method, how.color, rank
        self.energy, self.number_ratio = how.energy(rank), how.number_ratio(rank)

    @lazy
    def picture(self) -> Picture:
        decoded = self.decode()
        return decoded if isinstance(decoded, Picture) else self.reference.approximated(decoded)

    @lazy
    def errors(self) -> metrics.Errors:
        if self.picture.values is self.reference.values:
            return metrics.Errors(squares=0, count=1, largest=0.0, peak=1)
        return metrics.errors_of(self.reference, self.picture.frames)

    @lazy
    def look(self) -> float:
        return look(self.reference, self.picture)

    def score(self, measure: Measure = PSNR) -> float:
        return self.look if measure is LOOK else self.errors.psnr


@dataclass(frozen=True)
class Goal:
    """The smallest file that scores at least `least`, or the best one that fits in `size`."""

    measure: Measure = PSNR
    least: float | None = None
    size: int | None = None
    patience: float = 1
    """Above 1, the search must come that many times closer to the goal before it stops."""

    @property
    def slack(self) -> float:
        return (self.measure.slack if self.size is None else _SIZE_SLACK) / self.patience

    @property
    def slope(self) -> float:
        return self.measure.slope if self.size is None else _SIZE_SLOPE

    def margin(self, trial: Trial) -> float:
        """By how much the trial meets the goal: in the measure, or in the logarithm of size."""
        if self.size is not None:
            return math.log((self.size + 0.5) / len(trial.data))
        if self.least is None:
            return 0
        score = trial.score(self.measure)
        return math.inf if score == math.inf else score - self.least

    def meets(self, trial: Trial) -> bool:
        return self.margin(trial) >= 0

    def best_of(self, trials: Iterable[Trial]) -> Trial:
        """The best that meets the goal, or else the one that comes closest."""
        trials = list(trials)
        passing = [trial for trial in trials if self.meets(trial)]
        if not passing:
            return max(trials, key=self.margin)
        if self.size is None or len(passing) == 1:
            return min(passing, key=lambda trial: len(trial.data))
        return max(passing, key=lambda trial: (trial.score(self.measure), -len(trial.data)))

    def require(self, trial: Trial, format: Format) -> Trial:
        if self.meets(trial):
            return trial
        if self.size is None:
            best = math.floor(trial.score(self.measure) * 100) / 100
            say = self.measure.wording.format
            raise TargetError(
                f"{format.name} reaches at best {say(best)} on this picture, not "
                f"{say(f'{self.least:g}')}. Ask for less, or choose a lossless format."
            )
        raise too_large(format, len(trial.data), self.size)


def too_large(format: Format, reached: int, size: int) -> TargetError:
    return TargetError(
        f"The smallest {format.name} reached is {reached:,} bytes, more than {size:,}. "
        "Allow at least that, or choose another format."
    )
