"""Pipes, lists and repeated runs."""

import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import imgsvd
from tests.pictures import load, low_rank


@pytest.fixture
def run(tmp_path):
    def run(line, stdin=b""):
        command = [sys.executable, "-m", "imgsvd", "compress", *line.split()]
        done = subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True)
        assert b"Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def folder(photo, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.png", "b.jpg"):
        Image.fromarray(photo).save(tmp_path / "in" / name)
    return tmp_path / "in"


def times_in(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


def test_a_pipe_carries_only_the_picture(run, photo, photo_file):
    done = run("- --format tif -o - --json", photo_file.read_bytes())
    assert np.array_equal(Image.open(io.BytesIO(done.stdout)), photo)
    assert json.loads(done.stderr)["bytes"] == len(done.stdout)
    failed = run("- --format tif -o -", b"no picture")
    assert (failed.returncode, failed.stdout) == (1, b"")


@pytest.mark.parametrize("output", ["out", "in"])
def test_a_second_update_does_no_work(run, folder, tmp_path, output):
    line = f"in -o {output} --width 40,80 --format webp,png --update"
    assert run(line).returncode == 0
    before = times_in(tmp_path / output)
    assert {"a-40w.webp", "a-80w.png", "b-80w.webp"} < before.keys()
    assert load(tmp_path / output / "b-80w.webp").shape == (54, 80, 3)
    again = run(line)
    assert again.returncode == 0 and b"8 up to date" in again.stdout
    assert times_in(tmp_path / output) == before


def test_an_update_remakes_what_is_older_than_its_source(run, folder, tmp_path):
    assert run("in -o out --update --metadata all").returncode == 0
    before = times_in(tmp_path / "out")
    os.utime(folder / "a.png")
    assert run("in -o out").returncode == 1
    assert b"1 file written" in run("in -o out --update").stdout
    after = times_in(tmp_path / "out")
    assert after["b.jpg"] == before["b.jpg"] and after["a.png"] > before["a.png"]


def test_an_update_never_replaces_an_input(run, folder):
    before = times_in(folder)
    assert run("in -o in --update").returncode == 1
    assert run("in/a.png -o in/a.png --update").returncode == 1
    assert times_in(folder) == before


def test_each_rank_of_a_list_has_its_file_and_its_figures(run, photo, photo_file, tmp_path):
    lines = run("photo.png --rank 5,20 -o ranks --json").stdout.splitlines()
    squares = np.linalg.svd(photo.transpose(2, 0, 1), compute_uv=False) ** 2
    for rank, report in zip((5, 20), map(json.loads, lines), strict=True):
        assert report["path"] == os.path.join("ranks", f"photo-rank{rank}.png")
        assert report["compression_ratio"] == pytest.approx(203 * 301 / (rank * (203 + 301 + 1)))
        assert report["energy"] == pytest.approx(squares[:, :rank].sum() / squares.sum(), abs=1e-4)
    assert b"compression ratio 24.2 : 1, energy 9" in run("photo.png --rank 5 -o a.png").stdout


def test_the_rank_at_the_noise(run, tmp_path):
    values = 100 * low_rank(90, 120, 4) + np.random.default_rng(0).normal(size=(90, 120))
    np.save(tmp_path / "a.npy", values)
    assert json.loads(run("a.npy --rank noise -o b.npy --json").stdout)["rank"] == 4
    assert imgsvd.compress(values, tmp_path / "c.npy", rank="noise").rank == 4


def test_other_files_are_passed_over_but_a_damaged_image_fails(run, folder):
    for name in ("notes.txt", "sums.csv", "index.html"):
        (folder / name).write_text("1,2\n3,4")
    done = run("in -o out")
    assert done.returncode == 0 and b"3 passed over" in done.stdout
    (folder / "c.png").write_text("no picture")
    assert run("in -o out --force").returncode == 1


@pytest.mark.parametrize(
    "line",
    [
        "photo.png --rank 3 --rank 4 -o a.png",
        "photo.png -o a.png --output b.png",
        "photo.png --rank 3,4 -o a.png",
        "photo.png --rank 3,,4 -o out",
        "photo.png --width 40 --resize 50 -o out",
        "photo.png -o -",
        "- -o a.png --update",
    ],
)
def test_wrong_usage_writes_nothing(run, photo_file, tmp_path, line):
    assert run(line).returncode == 2 and os.listdir(tmp_path) == ["photo.png"]
