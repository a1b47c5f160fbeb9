import numpy as np
import pytest

from imgsvd.export.search import Candidate, turn_knob
from imgsvd.export.target import Target


@pytest.mark.parametrize("seed", range(60))
def test_finds_the_last_setting_that_fits_on_any_rising_curve(seed):
    rng = np.random.default_rng(seed)
    sizes = 5 + np.cumsum(rng.integers(0, 4, 100) ** rng.integers(1, 6))
    target, tries = Target(size=int(rng.integers(1, 1.1 * sizes[-1]))), []

    def attempt(setting):
        tries.append(setting)
        return Candidate(bytes(int(sizes[setting - 1])), None)

    setting, _ = turn_knob(attempt, target, 100, int(rng.integers(1, 101)))
    assert setting == max(1, np.sum(sizes <= target.size))
    assert len(tries) == len(set(tries)) <= 16
