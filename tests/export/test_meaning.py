"""What gives values their meaning travels with them, or is named as left out."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, PngImagePlugin
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from rasterio.transform import RPCTransformer

import imgsvd
from imgsvd.data.metadata import xmp
from tests.formats.samples import by_pillow, by_tifffile, exported, gradient, noise
from tests.other_readers import in_gdal

STACK = np.stack([np.roll(noise(1, np.uint16, 4000), shift, 0) for shift in range(6)])
WAYS = pytest.mark.parametrize("way", ["direct", "through .isvd", "at a rank"])


def as_tiff(source, way="direct", **target):
    if way == "through .isvd":
        source = exported(source, "isvd", **target)
        target = {"metadata": target.get("metadata", "safe")}
    elif way == "at a rank":
        target["rank"] = 3
    return exported(source, "tif", **target)


def opened(data):
    return tifffile.TiffFile(io.BytesIO(data))


def notes_of(source, format="tif", **target):
    return " ".join(imgsvd.compress(source, io.BytesIO(), format=format, **target).notes)


def images_in(data):
    return tifffile.xml2dict(opened(data).ome_metadata)["OME"]["Image"]


@WAYS
def test_each_axis_keeps_its_own_unit(way):
    sizes = {"PhysicalSizeX": 0.1, "PhysicalSizeY": 0.1, "PhysicalSizeZ": 300}
    said = sizes | {"PhysicalSizeZUnit": "nm"}
    source = by_tifffile(STACK, ome=True, metadata=said | {"axes": "ZYX"})
    assert said.items() <= images_in(as_tiff(source, way))["Pixels"].items()


@WAYS
def test_imagej_keeps_units_calibration_labels_and_tables(way):
    said = {"unit": "micron", "zunit": "nm", "spacing": 300, "mode": "composite"}
    said |= {"cf": 0, "c0": -32768, "c1": 1, "vunit": "HU", "Labels": list("abcdef")}
    tables = [noise()[:8, :32].reshape(-1, 3).T[order] for order in ([0, 1, 2], [2, 0, 1])]
    everything = said | {"axes": "ZCYX", "LUTs": tables, "Info": "Ada’s notes"}
    source = by_tifffile(STACK.reshape(3, 2, 32, 48), imagej=True, metadata=everything)
    found = opened(as_tiff(source, way)).imagej_metadata
    assert {name: found[name] for name in said} == said and "Info" not in found
    assert np.array_equal(found["LUTs"], tables) and "Info" in notes_of(source)
    assert opened(as_tiff(source, way, metadata="all")).imagej_metadata["Info"] == "Ada’s notes"


def test_a_slice_along_another_axis_has_that_axis_scale():
    said = {"axes": "ZYX", "unit": "um", "spacing": 2}
    source = by_tifffile(STACK, imagej=True, resolution=(10, 10), metadata=said)
    page = opened(as_tiff(source, frame_axis=1, frame=3)).pages[0]
    assert np.array_equal(page.asarray(), STACK[:, 3]) and page.resolution == (10, 0.5)


def test_a_time_series_stays_one_along_any_axis():
    source = by_tifffile(STACK, imagej=True, metadata={"axes": "TYX", "finterval": 3})
    said = opened(as_tiff(source, frame_axis=1)).imagej_metadata
    assert (said["frames"], said["finterval"]) == (6, 3)


def test_a_slice_keeps_its_depth():
    said = {"axes": "ZYX", "unit": "um", "spacing": 2, "zorigin": 1}
    source = by_tifffile(STACK, imagej=True, metadata=said)
    assert opened(as_tiff(source, frame=4)).imagej_metadata["zorigin"] == -3


def test_a_turn_swaps_unequal_pixel_sizes():
    turned = [(274, "H", 1, 6)]
    said = {"unit": "um"}
    source = by_tifffile(STACK[0], imagej=True, resolution=(4, 2), metadata=said, extratags=turned)
    assert opened(as_tiff(source, rank=3)).pages[0].resolution == (2, 4)


@WAYS
def test_series_keep_their_own_sizes_and_names(way):
    with tifffile.TiffWriter(source := io.BytesIO(), ome=True) as writer:
        for name, size in (("C:/Users/ada/A & B", 0.5), ("<C>", 2)):
            writer.write(STACK, metadata={"axes": "ZYX", "Name": name, "PhysicalSizeX": size})
    result = as_tiff(as_tiff(source.getvalue(), way))
    assert [series.shape for series in opened(result).series] == [STACK.shape] * 2
    found = [(each["Name"], each["Pixels"]["PhysicalSizeX"]) for each in images_in(result)]
    assert found == [("A & B", 0.5), ("<C>", 2)]


def test_the_name_of_a_single_series_is_free_text():
    source = by_tifffile(STACK, ome=True, metadata={"axes": "ZYX", "Name": "patient.czi"})
    assert b"patient" not in as_tiff(source) and "series name" in notes_of(source)
    assert images_in(as_tiff(source, "through .isvd", metadata="all"))["Name"] == "patient.czi"


def test_each_file_of_an_ome_set_gives_its_own_plane(tmp_path):
    planes = "".join(
        f'<TiffData FirstT="{t}" PlaneCount="1"><UUID FileName="t{t}.tif">urn:uuid:{t}</UUID>'
        "</TiffData>"
        for t in range(3)
    )
    for t in range(3):
        description = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{t}"><Image><Pixels DimensionOrder="XYZCT" '
            f'Type="uint16" SizeX="48" SizeY="32" SizeZ="1" SizeC="1" SizeT="3">{planes}'
            "</Pixels></Image></OME>"
        )
        tifffile.imwrite(tmp_path / f"t{t}.tif", STACK[t], description=description, metadata=None)
    assert np.array_equal(imgsvd.read(tmp_path / "t1.tif").frames, STACK[1:2])


def test_pages_with_a_thumbnail_each_are_one_stack():
    with tifffile.TiffWriter(source := io.BytesIO()) as writer:
        for index in range(40):
            writer.write(STACK[index % 6], metadata=None)
            writer.write(STACK[0, ::4, ::4], subfiletype=1, metadata=None)
    assert imgsvd.read(source.getvalue()).frames.shape == (40, 32, 48)


def test_pages_keep_their_own_resolution():
    with tifffile.TiffWriter(source := io.BytesIO()) as writer:
        for dpi in (100, 300):
            writer.write(noise(), resolution=(dpi, dpi), description=f"{dpi}", metadata=None)
    assert [page.resolution[0] for page in opened(as_tiff(source.getvalue())).pages] == [100, 300]
    assert "later pages" in notes_of(source.getvalue(), metadata="all")


def geotiff(path, **options):
    with in_gdal(path, "w", width=48, height=32, count=1, dtype="uint16", **options) as file:
        file.write(STACK[:1])
    return path


@WAYS
def test_any_number_of_control_points_and_any_unit(tmp_path, way):
    points = [GroundControlPoint(n % 32, n % 48, n / 100, n / 50) for n in range(210)]
    with in_gdal(geotiff(tmp_path / "a.tif", gcps=points, crs="EPSG:4326"), "r+") as file:
        file.units = ["°C"]
    with in_gdal(io.BytesIO(as_tiff(tmp_path / "a.tif", way))) as file:
        found, system = file.gcps
        assert [(p.row, p.col, p.x, p.y) for p in found] == [
            (p.row, p.col, p.x, p.y) for p in points
        ]
        assert system == "EPSG:4326" and file.units == ("°C",)


def test_a_camera_model_follows_a_resize(tmp_path):
    one, across, down = np.eye(20)[:3].tolist()
    model = RPC(0, 1, 50, 0.1, one, down, 16, 16, 8, 0.1, one, across, 24, 24)
    source = geotiff(tmp_path / "a.tif", rpcs=model)
    with in_gdal(io.BytesIO(as_tiff(source, resize=24))) as file:
        centre = RPCTransformer(file.rpcs).xy(8, 12, offset="ul")
    assert centre == pytest.approx(RPCTransformer(model).xy(16, 24, offset="ul"), abs=1e-4)


def test_a_world_file_is_named(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", STACK[0])
    (tmp_path / "a.tfw").write_text("30\n0\n0\n-30\n500000\n4000000\n")
    assert notes_of(tmp_path / "a.tif") == "left out: the file a.tfw beside it"


@WAYS
def test_an_instruments_tag_is_named_or_kept(way):
    source = by_tifffile(STACK[0], extratags=[(65001, "s", 0, "Operator=Ada")], metadata=None)
    assert b"Ada" not in as_tiff(source, way) and "65001" in notes_of(source)
    assert opened(as_tiff(source, way, metadata="all")).pages[0].tags[65001].value == "Operator=Ada"


@pytest.mark.parametrize("target", [{}, {"rank": 3}])
def test_png_text_is_named_or_kept(target):
    text = PngImagePlugin.PngInfo()
    text.add_text("parameters", "a cat, 猫")
    source = by_pillow(gradient(), "PNG", pnginfo=text)
    assert b"a cat" not in exported(source, "png", **target)
    assert "parameters" in notes_of(source, "png", **target)
    kept = exported(exported(source, "isvd", metadata="all"), "png", metadata="all", **target)
    assert Image.open(io.BytesIO(kept)).text == {"parameters": "a cat, 猫"}


def test_credits_survive_any_length_of_their_block():
    data = by_pillow(gradient(), "JPEG")
    for length in range(20, 30):
        iptc = bytes([28, 2, 80, 0, length]) + b"A. Painter".ljust(length, b"x")
        resource = b"Photoshop 3.0\x008BIM\4\4\0\0" + len(iptc).to_bytes(4) + iptc
        segment = b"\xff\xed" + (len(resource) + 2).to_bytes(2) + resource
        assert b"A. Painter" in exported(data[:2] + segment + data[2:], "webp")


def test_a_big_endian_comment_is_not_garbled():
    exif = Image.Exif()
    exif.endian = ">"
    exif[ExifTags.IFD.Exif] = {37510: b"UNICODE\0" + "Grüße".encode("utf-16-be")}
    result = exported(by_pillow(gradient(), "JPEG", exif=exif), "webp", metadata="all")
    found = Image.open(io.BytesIO(result)).getexif()
    encoding = "utf-16-le" if found.endian == "<" else "utf-16-be"
    assert found.get_ifd(ExifTags.IFD.Exif)[37510][8:].decode(encoding) == "Grüße"


def test_the_xmp_of_a_gif_and_an_avif_is_kept_or_named():
    packet = xmp.to_packet({"dc:creator": ["Ada"], "dc:description": ["A caption"]})
    trailer = b"\1" + bytes(range(255, -1, -1)) + b"\0"
    gif = by_pillow(gradient(), "GIF")[:-1] + b"!\xff\x0bXMP DataXMP" + packet + trailer + b";"
    for source in (gif, by_pillow(gradient(), "AVIF", xmp=packet)):
        assert b"Ada" in exported(source, "png") and "caption" in notes_of(source, "png")


def test_a_gif_frame_beyond_the_edge_is_cut_off():
    others = [Image.fromarray(noise(1)), Image.fromarray(255 - noise(1))]
    data = by_pillow(gradient(1), "GIF", save_all=True, append_images=others)
    at = data.rindex(b",\0\0\0\0" + struct.pack("<HH", 48, 32))
    assert imgsvd.read(data[:at] + b",\x14\0" + data[at + 3 :]).frames.shape == (3, 32, 48)


def test_a_heic_of_several_pictures_gives_its_primary_one():
    heif = pillow_heif.from_bytes("RGB", (24, 16), gradient()[::2, ::2].tobytes())
    heif.add_frombytes("RGB", (48, 32), gradient().tobytes())
    heif.save(source := io.BytesIO(), primary_index=1)
    assert Image.open(io.BytesIO(exported(source.getvalue(), "jpg"))).size == (48, 32)
    assert "of its 2 pictures" in notes_of(source.getvalue(), "jpg")


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("channels", [1, 3])
def test_tiff_has_no_predictor_under_deflate_which_imagej_misreads(dtype, channels):
    values = gradient(channels, dtype)
    options = {"photometric": "rgb" if channels == 3 else "minisblack", "predictor": True}
    for source in (values, by_tifffile(values, compression="zlib", **options)):
        page = opened(as_tiff(source)).pages[0]
        assert (page.compression, page.predictor) != (8, 2)
