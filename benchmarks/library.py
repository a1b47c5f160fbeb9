"""The Python interface."""

from functools import partial

import numpy as np
import pillow_heif

import imgsvd
from benchmarks import inputs, peers
from benchmarks.inputs import KINDS, KODAK, LARGE, MEDIUM, PHONE, SMALL
from benchmarks.solvers import every_component
from benchmarks.timing import compare, heading


def reading():
    heading("Python: reading")
    pillow_heif.register_heif_opener()
    for name in (KODAK, PHONE, LARGE, "12 MP HEIC", "3 MP alpha", "2.5 MP 16-bit"):
        path = inputs.path(name)
        compare(
            "read", name, partial(imgsvd.read, path), {"Pillow": partial(peers.pillow_read, path)}
        )


def decomposing():
    heading("Python: decomposing")
    for name in (SMALL, KODAK, MEDIUM, *KINDS, "11 MP", PHONE, LARGE):
        picture = imgsvd.read(inputs.path(name))
        rivals = {"numpy float64": partial(peers.numpy_svd, picture.pixels)}
        if not picture.is_deep:
            rivals["scipy float32"] = partial(peers.scipy_svd, picture.pixels)
        compare("exact SVD", name, partial(every_component, picture), rivals)
    for name in (KODAK, PHONE, LARGE):
        picture = imgsvd.read(inputs.path(name))
        rivals = {"scikit-learn randomized": partial(peers.randomized_svd, picture.pixels)}
        compare("rank 50 only", name, partial(imgsvd.decompose, picture, max_rank=50), rivals)


def components():
    from sklearn.decomposition import PCA

    heading("Python: PCA")
    picture = imgsvd.read(inputs.path(PHONE))

    def cut(dtype):
        cells = (plane.reshape(len(plane) // 8, 8, -1, 8) for plane in peers.planes(picture.pixels))
        return [each.swapaxes(1, 2).reshape(-1, 64).astype(dtype) for each in cells]

    def fit(channels):
        return [PCA().fit_transform(patches) for patches in channels]

    rivals = {
        "scikit-learn, patches cut beforehand, float64": partial(fit, cut(np.float64)),
        "scikit-learn, patches cut beforehand, float32": partial(fit, cut(np.float32)),
        "scikit-learn, cutting them too, float32": lambda: fit(cut(np.float32)),
    }
    for color in ("rgb", "principal"):
        compare(
            f"patch, {color}", PHONE, partial(imgsvd.decompose, picture, "patch", color), rivals
        )
    compare("pca", PHONE, partial(every_component, picture, "pca"))
    table = np.random.default_rng(0).normal(size=(1_000_000, 100))
    rivals = {"scikit-learn": partial(PCA().fit, table)}
    compare("`pca`", "1,000,000×100", partial(imgsvd.pca, table), rivals)


def exporting():
    heading("Python: `compress`, with its PSNR and SSIM")
    formats = {"png": "PNG", "jpg": "JPEG", "webp": "WEBP", "avif": "AVIF", "tif": "TIFF"}
    for name, size in ((KODAK, 30_000), ("11 MP", 500_000)):
        picture = imgsvd.read(inputs.path(name))

        def timed(extension, rivals=None, picture=picture, name=name, **target):
            path = inputs.SCRATCH / f"out.{extension}"
            what = " ".join(f"{key}={value}" for key, value in target.items())
            ours = partial(imgsvd.compress, picture, path, overwrite=True, **target)
            compare(f".{extension}, {what}", name, ours, rivals)

        def script(format, pixels=picture.pixels):
            cut = peers.textbook_frame(peers.randomized_svd(pixels), 50)
            peers.pillow_save(cut, format, **({} if format == "TIFF" else {"quality": 90}))

        for extension, format in formats.items():
            timed(extension, {"scikit-learn + Pillow": partial(script, format)}, rank=50)
        for extension in ("isvd", "npz"):
            timed(extension, rank=50)
        timed("png", energy=0.995)
        timed("png", psnr=30)
        timed("png", size=8 * size)
        for target in ({"size": size}, {"psnr": 35}):
            for extension in ("jpg", "webp", "avif"):
                bisect = partial(peers.pillow_bisect, picture.pixels, formats[extension], **target)
                timed(extension, {"Pillow, bisecting": bisect}, **target)
            timed("isvd", **target)
        compare("read .isvd", name, partial(imgsvd.read, inputs.SCRATCH / "out.isvd"))


def colours():
    paths = sorted(inputs.IMAGES.glob("kodak/*.png"))
    print("\n### Principal colours against RGB: mean PSNR on Kodak\n")
    print("| Method | Rank | RGB | Principal |\n|---|--:|--:|--:|")
    for method, ranks in (("svd", (20, 50)), ("patch", (8,))):
        psnrs = [
            [
                [d.psnr(rank) for rank in ranks]
                for d in (imgsvd.decompose(p, method, c) for p in paths)
            ]
            for c in ("rgb", "principal")
        ]
        for rank, (rgb, principal) in zip(ranks, np.mean(psnrs, axis=1).T, strict=True):
            print(f"| {method} | {rank} | {rgb:.2f} dB | {principal:.2f} dB |")


if __name__ == "__main__":
    for section in (reading, decomposing, components, exporting, colours):
        section()
