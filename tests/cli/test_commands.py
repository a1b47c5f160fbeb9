import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image

import imgsvd
from tests.pictures import load, photograph

COMMAND = [sys.executable, "-m", "imgsvd"]


@pytest.fixture
def run(tmp_path):
    def run(line, **environment):
        words = line.split() if isinstance(line, str) else line
        screenless = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}
        variables = {**os.environ, **screenless, **environment}
        done = subprocess.run(
            [*COMMAND, *words], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def folder(photo_file, tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    for name in ("one.png", "sub/two 日本 #%.png"):
        shutil.copy(photo_file, tmp_path / "in" / name)
    return tmp_path / "in"


def test_help_shows_examples_and_imports_nothing_heavy(run):
    done = run("--help", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0 and "imgsvd compress photo.jpg" in done.stdout
    assert "numpy" not in done.stderr
    assert run("--version").stdout == f"imgsvd {imgsvd.__version__}\n"


def test_compress_reports_as_json_and_loads_no_qt(run, photo_file, tmp_path):
    words = ["compress", "photo.png", "--size", "12 kb", "-o", "out.jpg", "--json"]
    done = run(words, PYTHONPROFILEIMPORTTIME="1")
    report = json.loads(done.stdout)
    assert report["bytes"] == (tmp_path / "out.jpg").stat().st_size <= 12_000
    assert report["rank"] is None and {"psnr", "ssim", "notes"} <= set(report)
    assert done.returncode == 0 and "PySide6" not in done.stderr
    assert run(words).returncode == 1 and run([*words, "--force"]).returncode == 0


def test_decode_and_info(run, photo_file, tmp_path):
    assert run("compress photo.png -o photo.isvd").returncode == 0
    assert run("decode photo.isvd -o back.png").returncode == 0
    assert np.array_equal(load(tmp_path / "back.png"), imgsvd.read(tmp_path / "photo.isvd").pixels)
    header = json.loads(run("info photo.isvd --json").stdout)
    assert (header["version"], header["width"], header["height"]) == (3, 301, 203)
    assert run("compress photo.png -o lossy.isvd --max-error 3").returncode == 0
    assert "by more than 3" in run("info lossy.isvd").stdout
    said = run("decode lossy.isvd -o lossy.png").stdout
    assert "by more than 3" in said and "exact" not in said
    facts = json.loads(run("info photo.png --json").stdout)
    assert facts["ranks"]["35 dB"] == imgsvd.decompose(photo_file).rank_for(psnr=35)
    assert "rank for 99 % energy" in run("info photo.png").stdout


@pytest.mark.parametrize(
    "line, words",
    [
        ("compress photo.png -o a.png --energy 0.99", "0.99 % or 99 %"),
        ("compress photo.png -o a.png --size 200", "bytes or KB"),
        ("compress photo.png -o a.npz", "needs a target"),
        ("compress photo.png -o a.png --rank 0", "at least 1"),
        ("compress photo.png -o a.png --rank 5 --psnr 30", "conflict"),
        ("compress photo.png -o a.png --rank 5 --format jpg", "conflicts"),
        ("compress photo.png -o a.xyz --rank 5", "no format"),
        ("compress photo.png photo.png -o a.png --rank 5", "folder"),
        ("compres", "neither a file nor"),
    ],
)
def test_wrong_usage_is_status_2(run, photo_file, line, words):
    done = run(line)
    assert done.returncode == 2 and words in done.stderr
    assert list(photo_file.parent.iterdir()) == [photo_file]


def test_a_mixed_folder_gives_every_good_result_and_a_line_for_each_failure(run, folder):
    (folder / "cut.png").write_bytes((folder / "one.png").read_bytes()[:3000])
    (folder / "notes\x1b[2J.png").write_text("not an image")
    done = run("compress in --energy 99.5% --format webp -o out")
    results = {path.name for path in (folder.parent / "out").rglob("*") if path.is_file()}
    assert results == {"one.webp", "two 日本 #%.webp"}
    assert done.returncode == 1 and "2 files written" in done.stdout and "2 failed" in done.stdout
    failures = sorted(done.stderr.splitlines())
    assert len(failures) == 2 and "cut.png" in failures[0] and r"notes\x1b" in failures[1]


def test_only_a_terminal_gets_a_progress_bar(run, folder):
    assert run("compress in --rank 3 -o piped").stderr == ""
    ours, theirs = pty.openpty()
    pty.tty.tcsetwinsize(theirs, (24, 80))
    command = [*COMMAND, "compress", folder, "--rank", "3", "-o", folder.parent / "out"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    assert b"0/2" in os.read(ours, 10_000)
    os.close(ours), os.close(theirs)


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interruption_leaves_only_whole_files(folder, send, number):
    Image.fromarray(photograph(700, 900)).save(folder / "0.png")
    for index in range(1, 40):
        shutil.copy(folder / "0.png", folder / f"{index}.png")
    output = folder.parent / "out"
    command = [*COMMAND, "compress", folder, "--rank", "40", "-o", output]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A test run started in the background ignores Ctrl-C, and its children would inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, start_new_session=True, text=True, preexec_fn=listen, **pipes
    ) as process:
        process.stdout.readline()
        send(process.pid, number)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 128 + number and "Traceback" not in errors
    shapes = [load(path).shape for path in output.iterdir()]
    assert 0 < len(shapes) < 40 and set(shapes) == {(700, 900, 3)}


def test_the_launcher_installs_and_removes(run, tmp_path):
    home = tmp_path / "data"
    assert run("install-launcher", XDG_DATA_HOME=str(home)).returncode == 0
    assert sys.executable in (home / "applications/imgsvd.desktop").read_text()
    assert "*.isvd" in (home / "mime/packages/imgsvd.xml").read_text()
    assert (home / "icons/hicolor/scalable/apps/imgsvd.svg").exists()
    assert run("install-launcher --remove", XDG_DATA_HOME=str(home)).returncode == 0
    assert not list(home.rglob("imgsvd*"))


def test_the_window_explains_a_missing_display_or_library(run):
    done = run([])
    assert done.returncode == 1 and "needs a display" in done.stderr
    done = run([], QT_QPA_PLATFORM="absent")
    assert done.returncode == 1 and "apt-get install" in done.stderr


@pytest.mark.parametrize(
    ("redirection", "status"),
    [(">/dev/full", 1), (">&- 2>&-", 0), ("2>/dev/full", 0), ("| true", 0)],
)
def test_an_output_that_fails_loses_no_work(photo, tmp_path, redirection, status):
    (tmp_path / "in").mkdir()
    for name in "abc":
        Image.fromarray(photo).save(tmp_path / f"in/{name}.jpg")
    line = f"{shlex.join(COMMAND)} compress in -o out {redirection}"
    done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, len(list(tmp_path.glob("out/*")))) == (status, 3)
    assert "Traceback" not in done.stderr


def test_a_dash_makes_no_folder(photo_file, tmp_path):
    done = subprocess.run(
        [*COMMAND, "compress", photo_file, "-o", "-"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 2 and not (tmp_path / "-").exists()
