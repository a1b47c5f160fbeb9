import numpy as np
import pytest

import imgsvd
from tests.other_readers import in_gdal

CUBE = np.random.default_rng(0).integers(0, 4000, (5, 12, 17), np.int16)
ORDERS = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}
HEADER = """ENVI
description = {{Flown by Ada}}
samples = 17
lines = 12
bands = 5
header offset = 6
data type = 2
interleave = {}
byte order = {}
map info = {{UTM, 2.5, 3, 500000, 4400000, 20, 30, 16, North, WGS-84, units=Meters}}
data ignore value = -9999
wavelength units = Nanometers
wavelength = {{
 400.5, 410, 420,
 430, 2500.25}}
"""


def cube_at(folder, interleave="bil", order="<", spelling=str.encode):
    values = CUBE.transpose(ORDERS[interleave]).astype(f"{order}i2")
    (folder / "in.img").write_bytes(bytes(6) + values.tobytes())
    (folder / "in.hdr").write_bytes(spelling(HEADER.format(interleave, int(order == ">"))))
    return folder / "in.hdr"


def as_gdal_sees(path):
    with in_gdal(path.with_suffix(".img") if path.suffix == ".hdr" else path) as file:
        wavelengths = [float(file.tags(band)["wavelength"]) for band in file.indexes]
        return file.read().tolist(), wavelengths, file.transform, file.crs.to_epsg(), file.nodata


@pytest.mark.parametrize("between", ["hdr", "tif", "isvd"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("interleave", ORDERS)
def test_gdal_sees_the_same_after_a_round_trip(tmp_path, interleave, order, between):
    source = cube_at(tmp_path, interleave, order)
    first = imgsvd.compress(source, tmp_path / f"first.{between}")
    back = imgsvd.compress(first.path, tmp_path / "back.hdr").path
    assert as_gdal_sees(back) == as_gdal_sees(source)
    assert between == "isvd" or as_gdal_sees(first.path) == as_gdal_sees(source)
    assert first.exact and "description" in first.notes[0] and "Ada" not in back.read_text()


@pytest.mark.parametrize(
    "spelling",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.upper().replace(" = ", "\t=").rstrip().encode(),
        lambda text: text.replace("Ada", "Zoë").replace("lines", "; a = b\nlines").encode("latin1"),
    ],
)
def test_a_header_as_people_save_it(tmp_path, spelling):
    picture = imgsvd.read(cube_at(tmp_path, spelling=spelling).with_suffix(".img"))
    assert np.array_equal(picture.frames, CUBE)
    assert picture.meaning.channels[4].wavelength == 2500.25


def test_neither_file_of_the_source_is_replaced(tmp_path):
    source = cube_at(tmp_path).rename(tmp_path / "in.img.hdr")
    with pytest.raises(imgsvd.WriteError, match="is an input"):
        imgsvd.compress(source, tmp_path / "in.hdr", overwrite=True)
    assert np.array_equal(imgsvd.read(source).frames, CUBE)


def test_values_that_are_cut_short_or_missing_are_refused(tmp_path):
    source = cube_at(tmp_path)
    (tmp_path / "in.img").write_bytes(bytes(100))
    with pytest.raises(imgsvd.ReadError, match="cut short"):
        imgsvd.read(source)
    (tmp_path / "in.img").unlink()
    with pytest.raises(imgsvd.ReadError, match=r"in\.img"):
        imgsvd.read(source)
