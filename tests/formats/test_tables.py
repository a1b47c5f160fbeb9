"""Tables as spreadsheets save them, and matrices as people copy them."""

import csv
import io

import numpy as np
import pytest
from sklearn.datasets import load_wine

import imgsvd
from tests.formats.samples import exported

MATRIX = [[3, 2, 2], [2, 3, -2]]
VALUES = [[1234.5, -2, 0.25], [7, 8.125, 1e-3], [0, 5, 6]]
CLEAN = "mass,größe,share,kind\n1234.5,-2,0.25,a b\n7,8.125,1e-3,c\n0,5,6,c\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(text):
    return imgsvd.read(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        "3\t2\t2\r\n2\t3\t-2\r\n",
        "3 2 2\n2 3 −2",
        "3 2 2; 2 3 -2",
        "[[3, 2, 2], [2, 3, -2]]",
        "A = np.array([[ 3.,  2.,  2.],\n       [ 2.,  3., -2.]], dtype=float32)",
        "[[ 3  2\n   2]\n [ 2  3\n  -2]]",
        "A = [3 2 2; 2, 3, -2];",
        "[3 2 2\n 2 3 -2]",
        "A =\n\n     3     2     2\n     2     3    -2\n",
        "ans =\n\n   1.0e+03 *\n\n  0.0030  0.0020  0.0020\n  0.0020  0.0030  -0.0020",
        r"\begin{bmatrix} 3 & 2 & \frac{4}{2} \\ 2 & 3 & -2 \end{bmatrix}",
        "{{3, 2, 2}, {2, 3, -4/2}}",
        "⎡ 3 2  2 ⎤\n⎣ 2 3 −2 ⎦",
        "(3 2 2)\n(2 3 -2)",
        ",0,1,2\n0,3,2,2\n1,2,3,-2\n",
        '"a" "b" "c"\n"1" 3 2 2\n"2" 2 3 -2\n',
        "# a b c\n3.0e+00 2.0e+00 2.0e+00\n2.0e+00 3.0e+00 -2.0e+00\n",
        "land,2019,2020,2021\nx,3,2,2\ny,2,3,-2\n",
    ],
)
def test_a_matrix_in_any_notation(text):
    assert np.allclose(read(text).pixels, MATRIX, rtol=1e-12)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        GERMAN.encode(),
        ("sep=;\n" + GERMAN.replace("1234", "1.234")).encode(),
        GERMAN.replace("1234", "1\u00a0234").encode(),
        CLEAN.replace("1234.5", '"$1,234.50"').replace("0.25", "25%").replace("-2", "(2)").encode(),
        ("Results, 2024\nWeighed by us,,,\n\n" + CLEAN.replace("c\n", "c\n,,,\n", 1)).encode(),
        (CLEAN + "Total,11,6,\n\nSource: our own scales\n").encode(),
        CLEAN.replace("kind\n", "kind\nkg,cm,%,\n").encode(),
        CLEAN.replace("\n", ",\n").replace(",", " , ").encode(),
    ],
)
def test_a_file_as_spreadsheets_save_it(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    table = imgsvd.read(tmp_path / "a.csv")
    assert table.pixels.dtype == np.float64 and table.pixels.tolist() == VALUES
    assert table.meaning.column_names == ("mass", "größe", "share")
    assert table.meaning.row_names == ("a b", "c", "c")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("8.125", ""), "Row 3, column 2 .“größe”. is empty"),
        (CLEAN.replace("-2", "NA"), "Row 2, column 2 .* missing"),
        (CLEAN.replace(",5,", ",five,"), "Row 4, column 2 .* “five”"),
        ("1,,3\n4,5,6\n7,8,9", "Row 1, column 2 is empty"),
        ("1,x,3\n4,5,6\n7,8,9", "Row 1, column 2 holds “x”"),
        ("1,2\n3,4\n5,6,7", "Row 3, column 3"),
        ("[[1, 2], [3]]", "Row 2, column 2 is empty"),
        ("a\tb\n1,234\t5\n6\t7", "Row 2, column 1 .* thousands"),
        ("a;b\n1,5;2\n2.5;3", "Row 3, column 1 .* decimal mark"),
        ('a,b\n0,w\n1,"x\n2,y\n3,z', "Row 3 .* quotation mark"),
    ],
)
def test_a_fault_is_named_by_its_place(text, words):
    with pytest.raises(imgsvd.ReadError, match=words):
        read(text)


@pytest.mark.parametrize("text", ["1,2\n" * 1_000_100, "1," * 10_100], ids=["rows", "columns"])
def test_past_the_limits_it_is_refused(text):
    with pytest.raises(imgsvd.LimitError, match="limit"):
        read(text)


@pytest.mark.parametrize("seed", range(30))
def test_any_table_comes_back_through_any_dialect(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=rng.integers(3, 9, 2)) * 10.0 ** rng.integers(-2, 5)).round(4)
    separator, mark = [(",", "."), (";", ","), ("\t", ","), ("\t", "."), (",", ",")][seed % 5]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=int(rng.integers(2)))
    if seed % 2:
        writer.writerow(f"v{index}" for index in range(values.shape[1]))
    writer.writerows([f"{value:.4f}".replace(".", mark) for value in row] for row in values)
    assert np.array_equal(read(file.getvalue()).pixels, values)


def test_standardised_wine_keeps_the_known_share(tmp_path):
    wine = load_wine()
    rows = zip(wine.data.tolist(), wine.target_names[wine.target].tolist(), strict=True)
    writer = csv.writer(file := io.StringIO())
    writer.writerows([[*wine.feature_names, "kind"], *([*row, kind] for row, kind in rows)])
    table = imgsvd.read(exported(file.getvalue().encode(), "isvd"))
    assert len(set(table.meaning.row_names)) == 3
    components = imgsvd.pca(table.pixels, standardize=True)
    assert components.variance_ratios[:2].sum() == pytest.approx(0.554, abs=5e-4)
    assert components.variances.sum() == pytest.approx(13)
    assert np.allclose(components.reconstruct(components.project(wine.data)), wine.data)


def test_a_constant_column_is_standardised_to_nothing():
    components = imgsvd.pca([[1, 5, 1e-200], [2, 5, 3e-200], [3, 5, 2e-200]], standardize=True)
    assert components.variances == pytest.approx([1.5, 0.5, 0])
