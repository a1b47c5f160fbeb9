import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from imgsvd.export import batch, budget
from imgsvd.gui.dialogs.batch import BatchDialog
from imgsvd.gui.dialogs.batch_clock import BatchClock


@pytest.mark.parametrize(
    "scope, module, step, activity",
    [("each", batch, "_export", "Compressing…"), ("in total", budget, "_needs", "Measuring…")],
)
def test_a_row_says_what_is_being_done_before_any_file_is_finished(
    user, photo_file, tmp_path, monkeypatch, scope, module, step, activity
):
    gate, real = threading.Event(), getattr(module, step)
    monkeypatch.setattr(module, step, lambda *given: gate.wait(60) and real(*given))
    user.drop(*(shutil.copy(photo_file, str(tmp_path / name)) for name in ("a.png", "b.png")))
    dialog = user.dialog(BatchDialog)
    dialog.chooser.size_box.setText("60 KB")
    dialog.chooser.scope.setCurrentText(scope)
    user.click(dialog.start_button)
    first = dialog.table.topLevelItem(0)
    user.wait(lambda: first.text(5) == activity)
    assert "0 of 2" in dialog.summary.text()
    gate.set()
    user.wait(lambda: "2 files written" in dialog.summary.text())
    assert first.text(5).startswith("Saved")


def test_a_long_name_gets_the_lines_that_it_needs(user, photo_file, tmp_path):
    names = "a.png", "b" * 120 + ".png"
    user.drop(*(shutil.copy(photo_file, str(tmp_path / name)) for name in names))
    table = user.dialog(BatchDialog).table
    user.wait(lambda: table.columnWidth(0) > table.width() / 3)
    short, long = (table.visualItemRect(table.topLevelItem(row)).height() for row in (0, 1))
    lines = table.fontMetrics().horizontalAdvance(names[1]) // table.columnWidth(0)
    assert lines >= 1
    assert long >= short + lines * (table.fontMetrics().height() - 1)


def test_the_time_left_goes_by_bytes_and_leaves_failures_out():
    small, large, broken = map(Path, "abc")
    times = [100]
    clock = BatchClock({small: 10**6, large: 9 * 10**6, broken: 10**8}, lambda: times[-1])
    clock.writing(SimpleNamespace(source=small), 0.5)
    assert clock.summary == "0 of 3 done."
    assert clock.activities() == {small: "Compressing… 50 %"}
    times.append(120)
    clock.finish(small, has_failed=False)
    clock.finish(broken, has_failed=True)
    assert clock.summary == "2 of 3 done. About 3 minutes left."
    assert clock.activities() == {}
