"""`imgsvd.open`, and sources and destinations that are no paths."""

import io
import tracemalloc

import dask.array
import numpy as np
import pytest
import scipy.io
import tifffile
import xarray
import zarr

import imgsvd
from tests.formats.samples import by_pillow, by_tifffile, exported, gradient, noise
from tests.other_readers import in_gdal

VALUES = np.random.default_rng(0).integers(0, 4000, (5, 2, 30, 41), np.uint16)
KEYS = [3, -1, ..., np.s_[:, 1, 4:20, ::3], np.s_[::-2, ..., 7], np.s_[1, 1, 2, 3], [4, 0], None]
KEYS.append((..., VALUES[0, 0] > 3000))


@pytest.mark.parametrize("format", ["tif", "npy", "isvd"])
def test_values_are_indexed_as_numpy_does(format):
    source = by_tifffile(VALUES, imagej=True, metadata={"axes": "ZCYX"})
    with imgsvd.open(exported(source, format)) as values:
        assert (values.shape, values.dtype) == (VALUES.shape, VALUES.dtype)
        assert values.axes == "ZCYX" or format == "npy"
        assert all(np.array_equal(values[key], VALUES[key]) for key in KEYS)
        values[0][...] = 0
        assert np.array_equal(values, VALUES)
    with pytest.raises(imgsvd.ArgumentError, match="closed"):
        values[0]


@pytest.mark.parametrize("options", [None, {}, {"compression": "zlib"}, {"imagej": True}])
def test_one_frame_costs_the_memory_of_about_one(tmp_path, options):
    stack, path = np.ones((200, 256, 256), np.uint16), tmp_path / "a.npy"
    if options is None:
        np.save(path, stack)
    else:
        tifffile.imwrite(path, stack, **options)
    imgsvd.read(path, frame=0)  # What is imported for it does not count.
    tracemalloc.start()
    frame = imgsvd.read(path, frame=150).pixels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frame.all() and peak < stack.nbytes / 20


class Pipe(io.RawIOBase):
    def __init__(self, data):
        self.readinto = io.BytesIO(data).readinto


@pytest.mark.parametrize("wrap", [bytes, bytearray, io.BytesIO, Pipe])
def test_bytes_and_file_objects_are_sources(wrap):
    assert np.array_equal(imgsvd.read(wrap(by_pillow(noise(), "PNG"))).pixels, noise())


def test_a_file_object_gets_nothing_from_a_failed_export_and_stays_open():
    file = io.BytesIO()
    with pytest.raises(imgsvd.ArgumentError, match="format"):
        imgsvd.compress(noise(), file)
    with pytest.raises(imgsvd.TargetError):
        imgsvd.compress(noise(), file, format="jpg", size=50)
    assert imgsvd.compress(noise(), file, format="png").bytes == len(file.getvalue())
    with pytest.raises(imgsvd.ReadError, match="seek"):
        imgsvd.read(file)


@pytest.mark.parametrize("wrap", [zarr.array, dask.array.from_array, xarray.DataArray])
def test_array_likes_are_sources(wrap):
    assert np.array_equal(np.load(io.BytesIO(exported(wrap(VALUES), "npy"))), VALUES)


def test_the_attributes_of_an_array_give_its_meaning():
    values = VALUES[:, 0].copy()
    values[:, :9] = 65535
    said = {"_FillValue": 65535, "scale_factor": 0.1, "units": "K", "history": "by Ada"}
    array = xarray.DataArray(values, {"time": range(5)}, ("time", "y", "x"), attrs=said)
    report = imgsvd.compress(array, file := io.BytesIO(), format="isvd", max_error=3)
    assert report.notes == ("left out: the array’s other attributes, coordinates",)
    with in_gdal(io.BytesIO(exported(file.getvalue(), "tif"))) as again:
        assert (again.nodata, again.scales[0], again.units[0]) == (65535, 0.1, "K")
        assert np.array_equal(again.read(1) == 65535, values[0] == 65535)


def test_an_array_like_that_scales_what_it_hands_out():
    class Packed:
        shape, dtype = VALUES.shape, VALUES.dtype

        def __getitem__(self, key):
            return VALUES[key] / 8

    assert np.array_equal(np.load(io.BytesIO(exported(Packed(), "npy"))), VALUES / 8)


@pytest.mark.parametrize("format", ["tif", "npy", "isvd"])
@pytest.mark.parametrize("shape", [(1, 9, 12), (7, 9, 1), (2, 3, 4, 9, 12), (2, 1, 2, 3, 6, 7)])
def test_any_shape_comes_back(format, shape):
    values = np.random.default_rng(0).integers(-99, 99, shape, np.int16)
    back = np.load(io.BytesIO(exported(exported(values, format), "npy")))
    assert back.shape == shape and np.array_equal(back, values)


def test_a_few_values_last_are_bands():
    assert imgsvd.read(np.zeros((96, 128, 5), "f4")).frames.shape == (5, 96, 128)


@pytest.mark.parametrize("is_compressed", [False, True])
def test_matlabs_largest_array_is_read_with_its_bands_last(is_compressed):
    cube, file = VALUES[:, 0].transpose(1, 2, 0), io.BytesIO()
    variables = {"truth": gradient(1), "cube": cube, "note": "text"}
    scipy.io.savemat(file, variables, do_compression=is_compressed)
    picture = imgsvd.read(file.getvalue())
    assert np.array_equal(picture.frames, VALUES[:, 0]) and "“cube”" in picture.notes[0]
