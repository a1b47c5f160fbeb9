import threading

import pytest
from PySide6.QtCore import QObject

from imgsvd.errors import ReadError
from imgsvd.gui.canvas.drawing import FrameMaker
from imgsvd.gui.state.jobs import Lane


@pytest.fixture
def lane(qtbot):
    parent = QObject()
    yield Lane(parent)


@pytest.mark.parametrize(("interrupts", "delivered"), [(True, [4]), (False, [0, 4])])
def test_one_worker_runs_and_only_the_newest_request_waits(lane, qtbot, interrupts, delivered):
    release, begun, results = threading.Event(), [], []
    for number in range(5):

        def work(_, number=number):
            begun.append(number)
            return release.wait() and number

        lane.start(work, results.append, interrupts=interrupts)
    qtbot.wait(30)
    assert begun == [0]
    release.set()
    qtbot.waitUntil(lambda: not lane.is_busy)
    assert (begun, results) == ([0, 4], delivered)


def test_nothing_arrives_after_a_cancel(lane, qtbot):
    results = []
    lane.start(lambda job: job.post(results.append, 1), results.append)
    lane.cancel()
    assert not lane.is_busy
    lane.start(lambda _: 2, results.append)
    qtbot.waitUntil(lambda: not lane.is_busy)
    assert results == [2]


def test_an_error_becomes_a_message(lane, qtbot):
    def work(_):
        raise ReadError("It is damaged.")

    with qtbot.waitSignal(lane.failed) as failure:
        lane.start(work, pytest.fail)
    assert failure.args == ["It is damaged."] and not lane.is_busy


def test_a_frame_that_fails_is_reported_and_the_next_is_shown(loaded, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(FrameMaker, "make", lambda *_: bytes(2**60))
        loaded.window.set_rank(3)
        loaded.wait(lambda: "not enough memory" in loaded.window.banner.text.text())
    with loaded.qtbot.waitSignal(loaded.window.frame_shown):
        loaded.window.set_rank(4)
