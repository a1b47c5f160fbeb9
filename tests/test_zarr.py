"""The Zarr codec. The manual's examples, with a Dask cluster among them, run in test_docs.py."""

import json
import os
import pickle
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import zarr

from imgsvd.errors import ArgumentError, ReadError
from imgsvd.zarr_codec import IsvdCodec

ROOT = Path(__file__).parent.parent


def noisy(shape):
    return 50 + 10 * np.random.default_rng(0).normal(size=shape)


def stored(path, values, max_error=0, **options):
    codec = IsvdCodec(max_error=max_error)
    array = zarr.create_array(
        path, shape=values.shape, dtype=values.dtype, serializer=codec, compressors=None, **options
    )
    array[...] = values
    return array


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", ">i2", "f2", ">f4", "f8"])
@pytest.mark.parametrize("shape", [(), (7,), (5, 9), (3, 2, 4, 6, 5)])
def test_any_axes_and_type_come_back(tmp_path, shape, dtype):
    values = np.asarray(noisy(shape) > 50 if dtype == "?" else noisy(shape)).astype(dtype)
    array = stored(tmp_path, values, chunks=tuple(min(side, 4) for side in shape))
    assert np.array_equal(array[...], values)


@pytest.mark.parametrize("options", [{}, {"shards": (600, 8, 8)}, {"config": {"order": "F"}}])
def test_the_bound_holds_in_chunks_that_are_cut_into_parts(tmp_path, options):
    values = noisy((600, 7, 7))
    array = stored(tmp_path, values, 1.5, chunks=(600, 4, 4), **options)
    assert 1 < np.abs(array[...] - values).max() <= 1.5


def test_booleans_are_exact_at_any_error(tmp_path):
    values = noisy((9, 9)) > 50
    assert np.array_equal(stored(tmp_path, values, 3)[...], values)


@pytest.mark.parametrize("fill_value", [-9999, 48, np.nan])
def test_the_fill_value_does_not_drift(tmp_path, fill_value):
    values = noisy((6, 20, 20)).astype("f4")
    values[:, :8] = fill_value
    array = stored(tmp_path, values, 4, fill_value=fill_value)
    array[:, 15:] = 60
    np.testing.assert_array_equal(array[:, :8], values[:, :8])


@pytest.mark.parametrize("dtype", ["c8", "M8[s]"])
def test_other_types_are_refused(tmp_path, dtype):
    with pytest.raises(ArgumentError, match="integers, floats and booleans"):
        zarr.create_array(tmp_path, shape=(3,), dtype=dtype, serializer=IsvdCodec())


@pytest.mark.parametrize("max_error", [-1, np.nan, np.inf, "2", None])
def test_a_wrong_error_is_refused(max_error):
    with pytest.raises(ArgumentError, match="max_error"):
        IsvdCodec(max_error=max_error)


def test_the_codec_survives_json_and_pickle():
    codec = IsvdCodec(max_error=np.float32(0.5))
    assert IsvdCodec.from_dict(json.loads(json.dumps(codec.to_dict()))) == codec
    assert pickle.loads(pickle.dumps(codec)) == codec


@pytest.mark.parametrize("damage", [lambda data: data[:2], lambda data: data[:9] + data[10:]])
def test_a_damaged_chunk_spares_the_others(tmp_path, damage):
    values = noisy((8, 8))
    array = stored(tmp_path, values, chunks=(4, 8))
    chunk = tmp_path / "c" / "0" / "0"
    chunk.write_bytes(damage(chunk.read_bytes()))
    with pytest.raises(ReadError, match="checksum"):
        array[:4]
    assert np.array_equal(array[4:], values[4:])


def test_zarr_finds_the_codec_by_its_entry_point(tmp_path):
    stored(tmp_path / "a.zarr", np.arange(12).reshape(3, 4))
    # An editable install keeps the entry points that it was made with, so these are declared anew.
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ((name, target),) = project["entry-points"]["zarr.codecs"].items()
    information = tmp_path / "imgsvd-0.dist-info"
    information.mkdir()
    (information / "METADATA").write_text("Name: imgsvd\nVersion: 0\n")
    (information / "entry_points.txt").write_text(f"[zarr.codecs]\n{name} = {target}\n")

    script = "import zarr; assert zarr.open_array('a.zarr')[...].sum() == 66"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    command = [sys.executable, "-W", "error", "-c", script]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=60)
