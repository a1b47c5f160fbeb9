import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication

from imgsvd.bundled import resource


def paste(user, text):
    QGuiApplication.clipboard().setText(text)
    user.press("Ctrl+V")
    user.settle()


@pytest.mark.parametrize("text", ["[[3, 2, 2], [2, 3, -2]]", "3\t2\t2\r\n2\t3\t-2\r\n"])
def test_a_pasted_matrix_shows_its_singular_values(user, text):
    paste(user, text)
    values = user.window.document.state.decomposition.singular_values
    assert values[0] == pytest.approx([5, 3])


def test_a_stray_word_is_named_by_its_place(user, qtbot):
    with qtbot.waitSignal(user.window.open_failed) as failure:
        paste(user, "1\t2\n3\tfour\n5\t6")
    assert "Row 2, column 2" in failure.args[0]


def test_a_dropped_spreadsheet_has_its_names_and_groups(user, tmp_path):
    text = resource("iris.csv").read_text().replace(",", ";").replace(".", ",")
    (tmp_path / "class.csv").write_text(text.replace("setosa", "<b>x"), "utf-8-sig")
    user.drop(tmp_path / "class.csv")
    user.settle()
    labels = user.window.document.state.labels
    assert labels.columns[0] == "sepal length"
    assert labels.group_names == ("<b>x", "versicolor", "virginica")


@pytest.mark.parametrize("shape", [(12, 900), (3000, 3)])
def test_a_table_of_any_shape_is_drawn_in_every_view(user, tmp_path, shape):
    rows = np.random.default_rng(0).random(shape).round(4).astype(str).tolist()
    heads = [f"v{column}" for column in range(shape[1])]
    lines = [["kind", *heads], *(["ab"[index % 2], *row] for index, row in enumerate(rows))]
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, lines)))
    user.open(tmp_path / "a.csv")
    for view in ("Factors", "Layers", "Compressed"):
        user.choose(view)
        assert user.diagram_lines()
