"""imgsvd inside programs that fork, or whose threads outlive the main one."""

import subprocess
import sys

import pytest

START = """
import multiprocessing, threading, time, numpy, imgsvd
pixels = numpy.random.default_rng(0).integers(0, 255, (700, 720, 3), "u1")
def work():
    return imgsvd.decompose(pixels).reconstruct(5).shape
"""


def output(script):
    command = [sys.executable, "-W", "ignore", "-c", START + script]
    return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout


def test_a_thread_may_outlive_the_main_one():
    script = (
        "threading.Thread(target=lambda: (threading.main_thread().join(), print(work()))).start()"
    )
    assert output(script) == "(700, 720, 3)\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_process_may_fork_while_another_thread_works():
    script = """
work()
def busy():
    while True:
        imgsvd.decompose(pixels[:60, :60])
threading.Thread(target=busy, daemon=True).start()
context = multiprocessing.get_context("fork")
for _ in range(12):
    child = context.Process(target=imgsvd.decompose, args=(pixels[:60],), daemon=True)
    child.start()
    child.join(8)
    print(child.exitcode, end="", flush=True)
"""
    assert output(script) == "0" * 12
