"""What GDAL, microscopes and slide scanners record: masks, band roles, layouts and pixel sizes."""

import base64
import io
import re
import struct

import imagecodecs
import numpy as np
import pytest
import rasterio
import tifffile
import zarr
from PIL import Image
from rasterio.enums import ColorInterp

import huecut
from huecut import HuecutError
from tests.io.files import as_tiff, distance, photo, read, saved, write_geotiff

PHOTO = photo()
PLANES = np.moveaxis(PHOTO, -1, 0)
LEFT = np.zeros(PHOTO.shape[:2], bool)
LEFT[:, :70] = True
RGBA = np.dstack([PHOTO, LEFT * np.uint8(255)])
FLOATS = np.where(LEFT[..., None], PHOTO / np.float32(255), np.nan)
SPECKLED = FLOATS.copy()
SPECKLED[:, 70:, ::2] = 0.5


def read_tiff(array, reading=None, **options):
    return read(io.BytesIO(as_tiff(array, **options)), **reading or {})


def assert_is_the_left_of_the_photo(raster):
    assert np.array_equal(raster.valid, LEFT)
    assert np.array_equal(raster.pixels[LEFT], PHOTO[LEFT])
    assert f"{(~LEFT).sum():,} pixels left out" in raster.provenance.notes[-1]


@pytest.mark.parametrize("layout", [{}, {"interleave": "band"}, {"tiled": True, "blockxsize": 32}])
@pytest.mark.parametrize("codec", ["lerc", "lerc_deflate", "lerc_zstd"])
@pytest.mark.parametrize("array", [RGBA, FLOATS, SPECKLED], ids=["alpha", "NaN", "NaN in a band"])
def test_lerc_keeps_its_masks(array, codec, layout, tmp_path):
    path = write_geotiff(tmp_path / "a.tif", array, compress=codec, **layout)
    assert_is_the_left_of_the_photo(read(path))


def mask_beside(dataset):
    dataset.write_mask(LEFT)


def no_data_values(dataset):
    dataset.update_tags(NODATA_VALUES="1 2 3")


def alpha_role(dataset):
    dataset.colorinterp = ColorInterp.red, ColorInterp.green, ColorInterp.blue, ColorInterp.alpha


@pytest.mark.parametrize(
    ("array", "mark"),
    [
        (PHOTO, mask_beside),
        (np.where(LEFT[..., None], PHOTO, np.uint8([1, 2, 3])), no_data_values),
        (RGBA * np.uint16(257), alpha_role),
    ],
)
def test_what_gdal_leaves_out_is_left_out(array, mark, tmp_path):
    path = write_geotiff(tmp_path / "a.tif", array)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open(path, "r+") as dataset:
        mark(dataset)
    with rasterio.open(path) as dataset:
        assert np.array_equal(dataset.read_masks(1) > 0, LEFT)
    assert_is_the_left_of_the_photo(read(path))


def test_damaged_gdal_metadata_is_reported_and_does_not_lose_the_image():
    raster = read_tiff(PHOTO, extratags=[(42112, "s", 0, "<GDALMetadata><Item>a & b")])
    assert np.array_equal(raster.pixels, PHOTO)
    assert "GDAL metadata is damaged" in raster.provenance.notes[0]


def test_no_data_and_roles_in_an_aux_file_count(tmp_path):
    path = write_geotiff(
        tmp_path / "a.tif", np.where(LEFT[..., None], PHOTO[..., ::-1], np.int16(-9))
    )
    bands = "".join(
        f'<PAMRasterBand band="{band}"><NoDataValue>-9</NoDataValue>'
        f"<ColorInterp>{role}</ColorInterp></PAMRasterBand>"
        for band, role in enumerate(["Blue", "Green", "Red"], 1)
    )
    (tmp_path / "a.tif.aux.xml").write_text(f"<PAMDataset>{bands}</PAMDataset>")
    with rasterio.open(path) as dataset:
        assert (dataset.nodata, dataset.colorinterp[0]) == (-9, ColorInterp.blue)
    assert_is_the_left_of_the_photo(read(path))


@pytest.mark.parametrize("count", [3, 4])
def test_band_roles_give_the_colours(count, tmp_path):
    stored = np.dstack([PHOTO[..., ::-1], ~PHOTO[..., 0]])[..., :count] * np.uint16(257)
    path = write_geotiff(tmp_path / "a.tif", stored)
    with rasterio.open(path, "r+") as dataset:
        roles = ColorInterp.blue, ColorInterp.green, ColorInterp.red, ColorInterp.undefined
        dataset.colorinterp = roles[:count]
    raster = read(path)
    assert np.array_equal(raster.pixels[..., :3], PHOTO)
    assert raster.provenance.bands == (3, 2, 1, 4)[:count]
    for options in {"bands": [1, 2, 3]}, {"channel_order": "stored"}:
        assert np.array_equal(read(path, **options).pixels[..., :3], PHOTO[..., ::-1])


def composite(kind, colors):
    if kind == "imagej":
        tables = [np.outer(color, np.arange(256)).astype(np.uint8) for color in colors]
        return {"imagej": True, "metadata": {"axes": "CYX", "mode": "composite", "LUTs": tables}}
    codes = [int.from_bytes(bytes(255 * c for c in (*color, 1)), signed=True) for color in colors]
    stated = {"axes": "CYX", "Channel": {"Color": codes}}
    return {"ome": True, "photometric": "minisblack", "metadata": stated}


@pytest.mark.parametrize("kind", ["imagej", "ome"])
@pytest.mark.parametrize(
    "colors",
    [[(0, 0, 1), (0, 1, 0), (1, 0, 0)], [(0, 0, 1), (0, 1, 0)], [(0, 1, 0), (1, 0, 1)]],
)
def test_channels_have_the_colours_that_the_file_shows_them_in(kind, colors):
    planes = PLANES[: len(colors)]
    raster = read_tiff(planes, **composite(kind, colors))
    assert np.array_equal(raster.pixels, np.tensordot(planes, colors, (0, 0)))
    assert "as the file marks them" in raster.provenance.notes[0]


def test_channel_colours_that_overlap_are_reported():
    raster = read_tiff(PLANES, **composite("ome", [(0, 1, 1), (1, 0, 1), (1, 1, 0)]))
    assert np.array_equal(raster.pixels, PHOTO)
    assert "not used" in raster.provenance.notes[0]


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "metadata": {"axes": "ZYX"}},
        {"ome": True, "photometric": "minisblack", "metadata": {"axes": "TYX"}},
        {"photometric": "minisblack"},
        {"photometric": "minisblack", "metadata": None},
    ],
)
def test_slices_are_bands_when_bands_are_asked_for(options):
    for bands in [1, 2, 3], "all":
        assert np.array_equal(read_tiff(PLANES, {"bands": bands}, **options).pixels, PHOTO)
    assert np.array_equal(read_tiff(PLANES, {"page": 2}, **options).pixels[..., 0], PLANES[1])
    with pytest.raises(HuecutError, match="3 pages"):
        read_tiff(PLANES, **options)


@pytest.mark.parametrize(
    ("compression", "photometric", "mct"),
    [(33003, "rgb", False), (33003, "rgb", True), (34712, "ycbcr", False)],
)
def test_ycbcr_in_jpeg_2000_is_converted(compression, photometric, mct):
    stored = np.asarray(Image.fromarray(PHOTO).convert("YCbCr"))
    tile = imagecodecs.jpeg2k_encode(stored, codecformat="j2k", mct=mct)
    layout = {"shape": PHOTO.shape, "dtype": "u1", "tile": PHOTO.shape[:2], "subsampling": (1, 1)}
    raster = read_tiff(iter([tile]), compression=compression, photometric=photometric, **layout)
    assert np.abs(raster.pixels - PHOTO.astype(int)).max() <= 3


def test_an_imagej_stack_may_have_one_directory(tmp_path):
    stack, path = np.stack([PLANES, ~PLANES, PLANES // 2]), tmp_path / "a.tif"
    tifffile.imwrite(path, stack, imagej=True, truncate=True, metadata={"axes": "TCYX"})
    for page, expected in enumerate([PHOTO, ~PHOTO, PHOTO // 2], 1):
        assert np.array_equal(read(path, page=page).pixels, expected)
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(HuecutError, match="truncated"):
        read(path, page=3)


def ndpi(picture):
    """One level of Hamamatsu's format: 64-bit links, and a JPEG with an index of its restarts."""
    jpeg = saved(picture, "JPEG", quality=95, subsampling=0, restart_marker_blocks=4)
    scan = jpeg.index(b"\xff\xda") + 14
    starts = [scan, *(scan + m.end() for m in re.finditer(rb"\xff[\xd0-\xd7]", jpeg[scan:]))]
    body, entries = bytearray(12) + jpeg + bytes(len(jpeg) % 2), b""
    height, width, _ = picture.shape
    tags = {256: [width], 257: [height], 258: [8, 8, 8], 259: [7], 262: [6], 271: b"Hamamatsu\0"}
    tags |= {273: [12], 277: [3], 278: [height], 279: [len(jpeg)], 282: (40000, 1), 283: (40000, 1)}
    tags |= {296: [3], 65420: [1], 65421: 20.0, 65426: starts}
    for code, value in tags.items():
        if isinstance(value, bytes):
            kind, count, data = 2, len(value), value
        elif isinstance(value, float):
            kind, count, data = 11, 1, struct.pack("<f", value)
        else:
            kind, count = (5, 1) if isinstance(value, tuple) else (4, len(value))
            data = struct.pack(f"<{len(value)}I", *value)
        if len(data) > 4:
            data, body = struct.pack("<I", len(body)), body + data
        entries += struct.pack("<HHI", code, kind, count) + data
    body[:12] = b"II*\0" + struct.pack("<Q", len(body))
    return bytes(body + struct.pack("<H", len(tags)) + entries + bytes(8 + 4 * len(tags)))


def test_ndpi(tmp_path):
    (path := tmp_path / "a.ndpi").write_bytes(ndpi(PHOTO))
    raster = read(path)
    assert np.array_equal(raster.pixels, tifffile.imread(path))
    assert distance(raster.pixels, PHOTO) < 3
    assert raster.provenance.pixel_size == (0.25, 0.25, "µm")
    assert len(huecut.fit(tmp_path, max_pixels=1000).names) > 1


def ome_group(path, array, pyramid, **more):
    group = zarr.open_group(path, mode="w")
    group.create_array("0", data=array)
    group.attrs["ome"] = {"multiscales": [pyramid], **more}


def test_ome_zarr_names_its_axes_in_coordinate_systems(tmp_path):
    axes = [{"name": "t", "type": "time"}, *({"name": n, "unit": "nanometer"} for n in "yx")]
    step = {"type": "scale", "scale": [9, 200, 100], "input": "0", "output": {"name": "physical"}}
    pyramid = {
        "coordinateSystems": [{"name": "physical", "axes": axes}],
        "datasets": [{"path": "0", "coordinateTransformations": [step]}],
    }
    ome_group(path := tmp_path / "a.zarr", PLANES, pyramid)
    with pytest.raises(HuecutError, match="3 pages"):
        read(path)
    raster = read(path, page=2)
    assert np.array_equal(raster.pixels[..., 0], PLANES[1])
    assert raster.provenance.pixel_size == (100, 200, "nm")


def test_a_bioformats2raw_root_is_its_image(tmp_path):
    zarr.open_group(path := tmp_path / "a.zarr", mode="w").attrs["bioformats2raw.layout"] = 3
    pyramid = {"axes": list("cyx"), "datasets": [{"path": "0"}]}
    channels = [{"color": color} for color in ("0000FF", "00FF00", "FF0000")]
    ome_group(path / "0", PLANES[::-1], pyramid, omero={"channels": channels})
    ome_group(path / "1", PLANES[:, :20, :20], pyramid | {"name": "label image"})
    assert np.array_equal(read(path).pixels, PHOTO)


@pytest.mark.parametrize(("version", "dtype"), [(2, "i2"), (2, "f4"), (3, "i2"), (3, "f4")])
def test_xarrays_fill_value_is_no_data(version, dtype, tmp_path):
    stored, names = np.where(LEFT, PLANES.astype(dtype), -9999), ["band", "y", "x"]
    group = zarr.open_group(tmp_path / "a.zarr", mode="w", zarr_format=version)
    if version == 2:
        layout = {"fill_value": -9999, "attributes": {"_ARRAY_DIMENSIONS": names}}
    else:
        fill = base64.b64encode(struct.pack("<d", -9999)).decode() if dtype == "f4" else -9999
        layout = {"dimension_names": names, "attributes": {"_FillValue": fill}}
    group.create_array("scene", data=stored, **layout)
    group.create_array("x", data=np.arange(128))
    for path in tmp_path / "a.zarr", tmp_path / "a.zarr" / "scene":
        assert_is_the_left_of_the_photo(read(path))


SIDES = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 250, "PhysicalSizeYUnit": "nm"}
TURNED = {"extratags": [(274, "H", 1, 6)]}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"ome": True, "metadata": SIDES}, (0.5, 0.25, "µm")),
        ({"ome": True, "metadata": SIDES, **TURNED}, (0.25, 0.5, "µm")),
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "micron"}}, (0.25, 0.5, "µm")),
        (
            {
                "description": "Aperio Image\n128x96|MPP = 0.499|x",
                "tile": (32, 32),
                "metadata": None,
            },
            (0.499, 0.499, "µm"),
        ),
        ({"resolution": (600, 600), "resolutionunit": "inch"}, None),
        ({"imagej": True, "resolution": (72, 72), "metadata": {"unit": "inch"}}, None),
        ({"imagej": True, "resolution": (1, 1)}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 25400 / 300}}, None),
        ({"ome": True}, None),
    ],
)
def test_a_recorded_pixel_size_is_read_and_a_nominal_one_is_not(options, expected):
    assert read_tiff(PHOTO, **options).provenance.pixel_size == expected


@pytest.mark.parametrize(("crs", "unit"), [(32632, "m"), (2263, "US survey ft"), (4326, "degree")])
@pytest.mark.parametrize("angle", [0, 30])
def test_a_maps_pixel_size_is_in_its_own_unit(crs, unit, angle, tmp_path):
    path = write_geotiff(tmp_path / "a.tif", PHOTO)
    with rasterio.open(path, "r+") as dataset:
        dataset.crs = rasterio.CRS.from_epsg(crs)
        dataset.transform = rasterio.Affine.rotation(angle) @ rasterio.Affine.scale(0.5, -0.25)
    assert huecut.cluster(path).provenance.pixel_size == pytest.approx((0.5, 0.25, unit))
    assert read(io.BytesIO(saved(PHOTO, "JPEG", dpi=(600, 600)))).provenance.pixel_size is None
