import os
import signal
import sys

import numpy as np
import pytest
from PIL import Image

from imgsvd.base import memory
from imgsvd.base.parallel import CORES
from imgsvd.export import batch
from imgsvd.export.batch_names import find_inputs, name_results
from imgsvd.export.target import Target
from imgsvd.formats import WEBP


@pytest.fixture
def put(photo, tmp_path):
    def put(name, mode="RGB", format=None):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(photo[:40, :50]).convert(mode)
        image.save(path, format, **({"transparency": 0} if mode == "P" else {}))
        return path

    return put


def written(tmp_path, output, format=None, **options):
    tasks = name_results(find_inputs([tmp_path / "in"], output), output, format)
    outcomes = list(batch.run(tasks, Target(rank=3), **{"overwrite": False, **options}))
    assert len(outcomes) == len(tasks)
    return {
        each.task.source.name: each.error or each.report.path.relative_to(output).as_posix()
        for each in outcomes
    }


def test_each_file_keeps_its_format_or_gets_a_fitting_one(put, tmp_path):
    for arguments in (
        ["a.JPEG"],
        ["sub/b.png"],
        ["c.bmp"],
        ["d.gif", "P"],
        ["e.jpg", "RGB", "PNG"],
    ):
        put(*arguments)
    put(".hidden.png")
    expected = {"a.JPEG": "a.JPEG", "b.png": "sub/b.png", "c.bmp": "c.jpg", "d.gif": "d.gif"}
    assert written(tmp_path, tmp_path / "out") == {**expected, "e.jpg": "e.png"}


def test_inputs_never_share_an_output(put, tmp_path):
    for name in ("a.bmp", "a.jpg", "a.png", "A.tif", "a-jpg.png"):
        put(name)
    names = written(tmp_path, tmp_path / "out", WEBP, overwrite=True).values()
    assert len({name.lower() for name in names}) == len(list((tmp_path / "out").iterdir())) == 5
    kept = written(tmp_path, tmp_path / "kept")
    assert (kept["a.jpg"], kept["a.png"], kept["a.bmp"]) == ("a.jpg", "a.png", "a-bmp.jpg")


def test_the_output_folder_is_not_scanned(put, tmp_path):
    put("a.png")
    for _ in range(2):
        assert written(tmp_path, tmp_path / "in" / "out", overwrite=True) == {"a.png": "a.png"}


def test_no_input_is_replaced_even_by_force_or_through_a_link(put, tmp_path):
    first, second = put("a.png"), put("b.png")
    before = second.read_bytes()
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / first.name).symlink_to(second)
    assert "is an input" in written(tmp_path, tmp_path / "out", overwrite=True)["a.png"]
    assert "is an input" in written(tmp_path, tmp_path / "in", overwrite=True)["b.png"]
    assert second.read_bytes() == before


def test_a_file_too_large_for_its_share_of_memory_runs_alone(put, tmp_path, monkeypatch):
    put("small.png")
    Image.fromarray(np.zeros((900, 900), np.uint8)).save(tmp_path / "in" / "large.png")
    monkeypatch.setattr(memory, "_TRIFLE", 0)
    monkeypatch.setattr(memory, "free_memory", lambda: 1e7)
    assert list(written(tmp_path, tmp_path / "out").values()) == ["small.png", "large.png"]


@pytest.mark.skipif(sys.platform != "linux" or CORES < 2, reason="needs forked workers")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_files_of_a_killed_worker_are_tried_again(put, tmp_path, monkeypatch):
    names = [put(f"{number}.png").name for number in range(CORES + 2)]
    parent, real = os.getpid(), batch.opened

    def opened(path, *choice):
        if os.getpid() != parent and path.name == "1.png":
            os.kill(os.getpid(), signal.SIGKILL)
        return real(path, *choice)

    monkeypatch.setattr(batch, "opened", opened)
    results = written(tmp_path, tmp_path / "out", in_processes=True, overwrite=True)
    assert results == dict(zip(names, names, strict=True))
