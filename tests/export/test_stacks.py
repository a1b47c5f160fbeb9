"""Every frame comes back, in its order, its arrangement and its time."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence

import imgsvd
from tests.formats.samples import mean_error

DURATIONS = [40, 120, 70, 70, 300]


def cube(count=24, height=40, width=50, rank=3, noise=2.0, seed=0):
    random = np.random.default_rng(seed)
    maps = np.cumsum(np.cumsum(random.normal(size=(rank, height, width)), 1), 2)
    weights = np.cumsum(random.normal(size=(count, rank)), 0)
    return (
        5000 + 8 * np.tensordot(weights, maps, 1) + random.normal(0, noise, (count, height, width))
    )


@pytest.fixture
def animation(photo):
    """Its third frame repeats its second."""
    frames = np.stack([photo[:60, :90]] * 5)
    for index, place in enumerate((0, 9, 9, 31, 44)):
        frames[index, place : place + 12, place : place + 20] = (250, 40, 9)
    return frames


def timed(frames, tmp_path):
    said = {"axes": "TYXS", "durations": DURATIONS, "plays": 3}
    tifffile.imwrite(tmp_path / "in.tif", frames, photometric="rgb", metadata=said)
    return tmp_path / "in.tif"


@pytest.mark.parametrize("extension", ["gif", "webp", "png", "avif", "isvd"])
@pytest.mark.parametrize("has_alpha", [False, True])
def test_an_animation_keeps_its_frames_and_timing(animation, tmp_path, extension, has_alpha):
    alphas = np.where(animation[..., 0] == 250, 0, 255).astype(np.uint8)
    samples = np.concatenate([animation, alphas[..., None]], 3) if has_alpha else animation
    report = imgsvd.compress(timed(samples, tmp_path), tmp_path / f"out.{extension}")
    again = imgsvd.read(report.path)
    meaning, is_seen = again.meaning, alphas > (0 if has_alpha else -1)
    assert (list(meaning.durations), meaning.plays, report.frames) == (DURATIONS, 3, 5)
    assert mean_error(again.frames[is_seen], animation[is_seen]) < 5
    assert np.array_equal(again.alphas, alphas if has_alpha else None)
    assert report.look >= 70 or extension == "isvd"
    if extension != "isvd":
        with Image.open(report.path) as image:
            frames = np.stack([frame.convert("RGB") for frame in ImageSequence.Iterator(image)])
        assert mean_error(frames[is_seen], again.frames[is_seen]) < 0.5
    second = imgsvd.compress(report.path, tmp_path / f"again.{extension}", size=10**6)
    assert second.psnr == np.inf and not second.grew


@pytest.mark.parametrize("extension", ["gif", "webp"])
def test_an_animation_is_made_to_fit(animation, tmp_path, extension):
    report = imgsvd.compress(animation, tmp_path / f"a.{extension}", size=2000)
    assert report.bytes <= 2000 and report.look >= 60 and len(imgsvd.read(report.path).frames) == 5


@pytest.mark.parametrize("extension", ["tif", "isvd", "npy"])
@pytest.mark.parametrize(
    ("shape", "axis", "frames"),
    [
        ((7, 20, 30), None, (7, 20, 30)),
        ((20, 20, 7), None, (7, 20, 20)),
        ((20, 7, 20), None, (7, 20, 20)),
        ((20, 30, 7), 2, (7, 20, 30)),
        ((20, 30, 3), -1, (3, 20, 30)),
        ((3, 20, 30), None, (3, 20, 30)),
        ((4, 20, 30, 3), None, (4, 20, 30, 3)),
        ((2, 3, 20, 30), None, (6, 20, 30)),
    ],
)
def test_an_array_keeps_its_shape_and_axis_order(tmp_path, extension, shape, axis, frames):
    values = np.random.default_rng(0).integers(-500, 500, shape).astype("i2")
    assert imgsvd.read(values, frame_axis=axis).frames.shape == frames
    target = {"max_error": 0} if extension == "isvd" else {}
    stored = imgsvd.compress(values, tmp_path / f"a.{extension}", frame_axis=axis, **target).path
    assert extension == "npy" or imgsvd.read(stored).frames.shape == frames
    assert extension != "tif" or np.array_equal(tifffile.imread(stored), values)
    assert np.array_equal(np.load(imgsvd.compress(stored, tmp_path / "back.npy").path), values)


def test_no_frame_is_dropped_unasked(animation, tmp_path):
    with pytest.raises(imgsvd.ArgumentError, match=r"5 frames.*frame"):
        imgsvd.compress(animation, tmp_path / "a.jpg")
    report = imgsvd.compress(timed(animation, tmp_path), tmp_path / "a.npy", frame=3)
    assert np.array_equal(np.load(report.path), animation[3])
    with pytest.raises(imgsvd.ArgumentError, match="from 0 to 4"):
        imgsvd.read(animation, frame=5)


def test_unequal_pages_are_each_treated_on_their_own(photo, tmp_path):
    pages = [Image.fromarray(photo[:side]) for side in (50, 70)]
    pages[0].save(source := tmp_path / "in.tif", save_all=True, append_images=pages[1:])
    report = imgsvd.compress(source, tmp_path / "out.tif")
    assert report.frames == 2 and np.array_equal(
        imgsvd.read(report.path, frame=1).pixels, photo[:70]
    )
    report = imgsvd.compress(source, tmp_path / "small.tif", rank=3, resize=100)
    with tifffile.TiffFile(report.path) as file:
        assert [page.shape for page in file.pages] == [(17, 100, 3), (23, 100, 3)]
        assert all(np.linalg.svd(page.asarray()[..., 0])[1][3] < 20 for page in file.pages)
    with pytest.raises(imgsvd.ArgumentError, match="frame"):
        imgsvd.compress(source, tmp_path / "a.png")


def test_a_stack_past_the_limits_is_refused_from_its_header(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": (900, 2000, 2000)}
        )
    with pytest.raises(imgsvd.LimitError, match="3,600 million"):
        imgsvd.read(tmp_path / "a.npy")


@pytest.mark.parametrize("method", ["stack", "stack-pca"])
@pytest.mark.parametrize("shape", [(24, 40, 50), (90, 6, 7)])
@pytest.mark.parametrize(("dtype", "offset"), [("u2", 30_000), ("f8", 1e7)])
def test_stack_methods_agree_with_numpy(method, shape, dtype, offset):
    frames = (cube(*shape) + offset).astype(dtype)
    d, matrix = imgsvd.decompose(frames, method), frames.reshape(len(frames), -1).astype(float)
    expected = np.linalg.svd(matrix - (method == "stack-pca") * matrix.mean(0), compute_uv=False)
    assert np.abs(d.singular_values[0] - expected).max() < 1e-6 * expected[0]
    assert np.array_equal(d.reconstruct(d.max_rank), frames)
    assert np.allclose(
        np.tensordot(d.weights(4), d.maps(4), 1) + d.mean, d.reconstruct(4), atol=0.6
    )
    assert np.allclose(np.linalg.norm(d.maps(2).reshape(2, -1), axis=1), 1, atol=1e-4)
    assert imgsvd.decompose(frames, method, max_rank=2).energy(2) == pytest.approx(d.energy(2))


def test_the_noise_cut_finds_a_planted_rank():
    assert imgsvd.decompose(cube(60, rank=5), "stack-pca").noise_rank() == 5


@pytest.mark.parametrize("method", ["svd", "patch", "stack", "stack-pca"])
@pytest.mark.parametrize("extension", ["tif", "isvd", "npz"])
def test_a_stack_is_saved_at_a_rank(tmp_path, method, extension):
    frames = cube(8, noise=30).astype("f4")
    frames[:, 5:9, 5:9] = np.nan
    report = imgsvd.compress(frames, tmp_path / f"a.{extension}", rank=2, method=method)
    if method.startswith("stack"):
        expected = imgsvd.decompose(frames, method).reconstruct(2)
    else:
        expected = np.stack(
            [imgsvd.decompose(frames, method, frame=at).reconstruct(2) for at in range(8)]
        )
    psnr = 10 * np.log10(imgsvd.read(frames).peak ** 2 / np.nanmean((expected - frames) ** 2))
    assert (report.rank, report.frames) == (2, 8) and report.psnr == pytest.approx(psnr, abs=0.3)


def test_a_cube_is_far_smaller_than_its_frames_alone(tmp_path):
    frames = cube(60).astype("u2")
    together, alone = (
        imgsvd.compress(frames, tmp_path / f"{m}.isvd", psnr=55, method=m) for m in (None, "patch")
    )
    assert 55 <= together.psnr < 55.3 and together.bytes < alone.bytes / 3
    assert 2850 <= imgsvd.compress(frames, tmp_path / "a.isvd", size=3000).bytes <= 3000


@pytest.mark.parametrize("seed", range(40))
def test_max_error_holds_for_every_value(tmp_path, seed):
    random = np.random.default_rng(seed)
    dtype = np.dtype(random.choice(["u1", "u2", "i2", "i4", "i8", "f4", "f8"]))
    shape = random.choice([1, 2, 9, 30]), random.integers(1, 40), random.integers(5, 40)
    values = cube(*shape, noise=random.choice([0, 3, 50]), seed=seed)
    values = np.stack([values, values[::-1], values / 2], 3) if seed % 5 == 0 else values
    scale = 10.0 ** random.integers(-12, 12) if dtype.kind == "f" else 1
    values = (np.abs(values) % 256 if dtype.itemsize == 1 else np.abs(values) * scale).astype(dtype)
    if seed % 2:
        values.flat[random.integers(values.size)] = (
            1e30 if dtype.kind == "f" else np.iinfo(dtype).max
        )
    if dtype.kind == "f" and seed % 3:
        values[random.random(values.shape) < 0.05] = np.nan
    bound = scale * random.choice([0, 0.4, 1, 7.5, 1000])
    report = imgsvd.compress(values, tmp_path / "a.isvd", max_error=bound, frame_axis=0)
    again = imgsvd.read(report.path).frames
    assert again.dtype == dtype and np.array_equal(np.isnan(again), np.isnan(values))
    assert np.nanmax(np.abs(again.astype(float) - values)) <= bound and report.max_error <= bound


def test_centred_frames_are_whole_one_rank_early(animation, tmp_path):
    assert (
        imgsvd.compress(animation, tmp_path / "a.isvd", method="stack-pca", rank=4).psnr == np.inf
    )


def test_pillow_saves_and_seeks_a_stack(animation, tmp_path):
    imgsvd.register_pillow()
    first, *others = map(Image.fromarray, animation)
    first.save(tmp_path / "a.isvd", save_all=True, append_images=others, max_error=0)
    with Image.open(tmp_path / "a.isvd") as image:
        assert np.array_equal(
            [np.array(frame) for frame in ImageSequence.Iterator(image)], animation
        )


def test_naming_the_axis_that_counts_the_frames_changes_nothing(animation, tmp_path):
    said = {"axes": "TYX", "durations": DURATIONS, "plays": 3}
    tifffile.imwrite(source := tmp_path / "in.tif", animation[..., 1], metadata=said)
    named, unnamed = (imgsvd.read(source, frame_axis=axis) for axis in (0, None))
    assert (named.axes, named.meaning) == (unnamed.axes, unnamed.meaning)
    assert named.meaning.durations == tuple(DURATIONS)
    assert imgsvd.read(source, frame_axis=1).meaning.durations == ()
