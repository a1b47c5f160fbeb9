import pytest
from PIL import Image

from imgsvd.cli import describing
from tests.pictures import screenshot


def test_a_very_large_picture_has_its_high_ranks_marked_as_estimates(tmp_path, monkeypatch):
    Image.fromarray(screenshot(1700, 1800).astype("u1")).save(path := tmp_path / "text.png")
    exact = describing.describe(path, None, None)
    assert exact["estimated"] == [] and "estimate" not in "".join(describing.as_lines(exact))

    monkeypatch.setattr(describing, "_LONGEST_EXACT_SIDE", 1000)
    facts = describing.describe(path, None, None)
    assert facts.keys() == exact.keys()
    assert "40 dB" in facts["estimated"] and "95 % energy" not in facts["estimated"]
    lines = list(describing.as_lines(facts))
    for target, rank in facts["ranks"].items():
        is_estimate = target in facts["estimated"]
        assert type(rank) is int
        assert rank == pytest.approx(exact["ranks"][target], rel=0.02 * is_estimate)
        assert f"{'rank for ' + target:<24}{rank}{' (estimate)' * is_estimate}" in lines
