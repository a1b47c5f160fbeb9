"""Windows, macOS and containers, as far as they can be simulated."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from imgsvd.base import memory, parallel
from imgsvd.cli import compressing
from imgsvd.decomposition.solvers import lapack
from imgsvd.export import batch
from imgsvd.export.batch_names import Task, find_inputs, name_results
from imgsvd.export.target import Target
from imgsvd.formats import WEBP
from imgsvd.gui import launch


def test_windows_expands_wildcards(tmp_path, monkeypatch):
    for name in ("a [1].png", "b.png", "c.jpg"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(compressing, "sys", SimpleNamespace(platform="win32"))
    names = [str(path) for path in compressing._expanded(["*.png", "a [1].png", "gone*"])]
    assert names == ["a [1].png", "b.png", "a [1].png", "gone*"]


def test_no_pool_has_more_workers_than_windows_allows(monkeypatch):
    sizes, real = [], batch.ThreadPoolExecutor
    monkeypatch.setattr(parallel, "CORES", 128)
    monkeypatch.setattr(batch, "ThreadPoolExecutor", lambda n, **o: sizes.append(n) or real(n, **o))
    assert (
        len(
            list(
                batch.run(
                    [Task(Path("a"), Path("b"), refusal="no")] * 99, Target(), overwrite=False
                )
            )
        )
        == 99
    )
    assert sizes == [61]


def test_a_drive_without_inodes_loses_no_subfolder(photo_file, tmp_path, monkeypatch):
    for name in ("sub", "out"):
        (tmp_path / name).mkdir()
    photo_file.rename(tmp_path / "sub/a.png")
    real = Path.stat
    monkeypatch.setattr(
        Path, "stat", lambda *a, **o: os.stat_result((real(*a, **o)[0], 0, *real(*a, **o)[2:]))
    )
    [task] = name_results(find_inputs([tmp_path], tmp_path / "out"), tmp_path / "out", None)
    assert task.refusal is None


def test_earlier_results_beside_their_sources_are_no_inputs(photo_file, tmp_path):
    for _ in range(3):
        list(
            batch.run(
                name_results(find_inputs([tmp_path], tmp_path), tmp_path, WEBP),
                Target(),
                overwrite=False,
            )
        )
    assert sorted(os.listdir(tmp_path)) == ["photo.png", "photo.webp"]


def test_a_failed_start_on_windows_shows_a_box_without_apt(monkeypatch):
    shown = []
    user32 = SimpleNamespace(MessageBoxW=lambda _, text, *__: shown.append(text))
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(user32=user32), raising=False)
    monkeypatch.setattr(launch, "sys", SimpleNamespace(platform="win32", stderr=None))
    monkeypatch.setitem(sys.modules, "imgsvd.gui.application", None)
    monkeypatch.setattr(os, "_exit", sys.exit)
    with pytest.raises(SystemExit):
        launch.main()
    assert "pip" in shown[0] and "apt" not in shown[0]


def test_the_application_on_macos_and_windows(tmp_path):
    script = """
import ctypes, sys, types
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent, QSurfaceFormat
from imgsvd.gui import application

app = application.Application()
def act():
    for name in (sys.argv[1], "other.png"):
        app.event(QFileOpenEvent(name))
        print(app.window.document.reading.is_busy)
    print(QSurfaceFormat.defaultFormat().colorSpace().description())
    application.sys = types.SimpleNamespace(platform="win32")
    ole32 = types.SimpleNamespace(OleFlushClipboard=lambda: print("kept"))
    ctypes.windll = types.SimpleNamespace(ole32=ole32)
    app.quit()
QTimer.singleShot(0, act)
app.run([])
"""
    variables = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path)}
    output = subprocess.check_output(
        [sys.executable, "-c", script, "launcher"], env=variables, text=True
    )
    assert output.split() == ["False", "True", "sRGB", "kept"]


def test_macos_counts_what_it_can_compress(monkeypatch):
    monkeypatch.setattr(memory, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(
        psutil, "virtual_memory", lambda: SimpleNamespace(total=16, wired=3, available=2)
    )
    assert memory.free_memory() == 13


@pytest.mark.parametrize("version", [0, 1])
def test_a_container_counts_its_other_processes(tmp_path, monkeypatch, version):
    root, limit, used, prefix = memory._CGROUP_FILES[version]
    (folder := tmp_path / root / "pod").mkdir(parents=True)
    for name, text in {
        limit: "1000",
        used: "900",
        "memory.stat": f"{prefix}inactive_file 50",
    }.items():
        (folder / name).write_text(text)
    (tmp_path / "own").write_text("0::/pod/job\n")
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    assert memory.free_memory() == 150


def test_lapack_gets_integers_of_its_own_width(monkeypatch):
    assert lapack.integer_type() == np.int32
    monkeypatch.setattr(lapack, "_capsule_name", lambda _: b"void (char *, int64_t *, d *)")
    assert lapack.integer_type() == np.int64
