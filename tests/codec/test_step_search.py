import numpy as np

from imgsvd.codec.pulse import Pacer
from imgsvd.codec.search import Budget, Job, Label, search
from imgsvd.picture import Picture
from imgsvd.progress import unwatched


class ShiftingCoder:
    """Its files grow by a tenth after its first, as a real coder's may when it analyses afresh."""

    coding, finest_step, growth = "patches", 2.0**-18, 1.0

    def payload(self, step):
        size, self.growth = int(self.growth * 92_000 / step), 1.1
        return bytes(size)


def test_a_budget_is_used_even_if_an_early_trial_no_longer_holds():
    job = Job(Picture(np.zeros((8, 8), np.uint8)), Pacer(unwatched))
    trial = search(job, ShiftingCoder(), Label("patch", "rgb"), Budget(100_000), 1.0)
    assert 95_000 <= len(trial.data) <= 100_000
