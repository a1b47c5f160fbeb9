import pytest

from imgsvd import ArgumentError, units


@pytest.mark.parametrize(
    "text, size",
    [
        ("200KB", 200_000),
        ("200 kb", 200_000),
        ("200\N{NO-BREAK SPACE}kB", 200_000),
        ("200k", 200_000),
        ("1.5MB", 1_500_000),
        ("1,5 MB", 1_500_000),
        ("150KiB", 153_600),
        ("200000", 200_000),
        ("200,000", 200_000),
        ("900 bytes", 900),
    ],
)
def test_sizes_as_people_type_them(text, size):
    assert units.parse_size(text) == size


@pytest.mark.parametrize(
    "text, words",
    [
        ("200", "bytes or KB"),
        ("1,500KB", "thousands or decimals"),
        ("1.5", "Add a unit"),
        ("200.000", "Add a unit"),
        ("0KB", "less than one byte"),
        ("-5KB", "not a size"),
        ("big", "not a size"),
        ("1.2.3MB", "plain number"),
    ],
)
def test_unclear_sizes_name_the_cause(text, words):
    with pytest.raises(ArgumentError, match=words):
        units.parse_size(text)


def test_percentages():
    for text in ("99.5", "99.5%", "99,5 %"):
        assert units.parse_percentage(text) == 0.995
    assert units.parse_percentage("0.5%") == 0.005
    with pytest.raises(ArgumentError, match=r"0\.99 % or 99 %"):
        units.parse_percentage("0.99")
    with pytest.raises(ArgumentError, match="at most 100"):
        units.parse_percentage("101")


@pytest.mark.parametrize(
    "share, text",
    [(1, "100 %"), (0.5, "50.0 %"), (0.99629, "99.629 %"), (1 - 1e-15, "99.9999999999 %")],
)
def test_a_share_never_rounds_up_to_the_whole(share, text):
    assert units.format_share(share) == text


def test_sizes_and_changes_read_plainly():
    sizes = [units.format_size(count) for count in (999, 1000, 34_560, 999_600)]
    assert sizes == ["999 bytes", "1.00 KB", "34.6 KB", "1.00 MB"]
    changes = [units.format_change(10_000, after) for after in (1, 600, 11_000, 32_000)]
    assert changes == ["99.9 % smaller", "94 % smaller", "10 % larger", "3.2× as large"]


def test_an_exponent_must_be_whole():
    assert units.parse_number("1e-3") == 0.001
    with pytest.raises(ArgumentError, match="not a plain number"):
        units.parse_number("1e")
