import numpy as np
import pytest

from imgsvd.data.picture import Picture
from imgsvd.export.goal import Goal, Trial
from imgsvd.export.search import Knob, search
from imgsvd.measure.measures import PSNR


@pytest.mark.parametrize("seed", range(60))
def test_finds_the_last_setting_that_fits_on_any_rising_curve(seed):
    rng = np.random.default_rng(seed)
    sizes = 5 + np.cumsum(rng.integers(0, 4, 100) ** rng.integers(1, 6))
    goal, tries = Goal(size=int(rng.integers(sizes[0], 1.1 * sizes[-1]))), []

    def attempt(setting):
        tries.append(setting)
        return Trial(bytes(int(sizes[setting - 1])), None, None)

    found = search(Knob(attempt, 1, 100, 25, is_whole=True), goal, int(rng.integers(1, 101)))
    assert found.setting == np.sum(sizes <= goal.size)
    assert len(tries) == len(set(tries)) <= 16


@pytest.mark.parametrize("least", [-3, 12.5, 70])
def test_a_goal_is_found_on_a_curve_that_is_far_from_straight(least):
    black = Picture(np.zeros((1, 1)))

    def attempt(setting):
        error = 10 ** (-(setting**3) / 20)
        return Trial(bytes(int(1e4 * (9 + setting))), black, lambda: Picture([[error]]))

    assert least <= search(Knob(attempt, -9, 9), Goal(PSNR, least), 0.5).score() <= least + 0.45


def test_a_size_is_used_even_if_an_early_trial_no_longer_holds():
    growth = iter([1.0] + [1.1] * 99)  # As when a coder analyses afresh.
    knob = Knob(
        lambda setting: Trial(bytes(int(next(growth) * 92_000 * 2**setting)), None, None), -9, 9
    )
    assert 95_000 <= len(search(knob, Goal(size=100_000), 0).data) <= 100_000
