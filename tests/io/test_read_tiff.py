"""TIFF in its many layouts, GeoTIFF, slides and Zarr; whole, by window and reduced."""

import io

import numpy as np
import pytest
import rasterio
import tifffile
import zarr
from PIL import Image

from huecut import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.io.read.reader import Reader
from huecut.pipeline.reduction import read_reduced
from huecut.raster import Window
from tests.io.files import TRANSFORM, as_tiff, distance, photo, read, saved, write_geotiff

PHOTO = photo()
WIDE = PHOTO.astype(np.uint16)
PLANES = np.moveaxis(PHOTO, -1, 0)
CMYK = np.dstack([255 - PHOTO, np.zeros(PHOTO.shape[:2], np.uint8)])
LEFT = np.zeros(PHOTO.shape[:2], bool)
LEFT[:, :70] = True
RGB = {"photometric": "rgb"}
LAYOUTS = {
    "one strip": (PHOTO, {}),
    "raw strips": (PHOTO, {"rowsperstrip": 7}),
    "lzw strips": (PHOTO, {"rowsperstrip": 7, "compression": "lzw", "predictor": True}),
    "tiles": (PHOTO, {"tile": (48, 80), "compression": "zstd"}),
    "planar": (PLANES, {**RGB, "planarconfig": "separate", "rowsperstrip": 10}),
    "planar tiles": (PLANES, {**RGB, "planarconfig": "separate", "tile": (32, 48)}),
    "bigtiff": (PHOTO, {"bigtiff": True, "compression": "zlib"}),
    "big-endian": (WIDE << 8, {**RGB, "byteorder": ">"}),
    "float": (PHOTO / np.float32(255), {**RGB, "compression": "zlib", "predictor": True}),
    "cmyk": (CMYK, {"photometric": "separated"}),
    "16-bit cmyk": (CMYK * np.uint16(257), {"photometric": "separated"}),
    "three grey bands": (PHOTO, {"photometric": "minisblack", "planarconfig": "contig"}),
    "ome channels": (PLANES, {"ome": True, "photometric": "minisblack"}),
    "imagej channels": (PLANES, {"imagej": True, "metadata": {"axes": "CYX"}}),
    "named channels": (PLANES, {"photometric": "minisblack", "metadata": {"axes": "CYX"}}),
}


def read_tiff(array, reading=None, **options):
    return read(io.BytesIO(as_tiff(array, **options)), **reading or {})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_picture_and_any_window_of_it(layout):
    array, options = LAYOUTS[layout]
    scene = Reader(io.BytesIO(as_tiff(array, **options)), ReadOptions())
    whole = scene.whole()
    assert np.array_equal(whole.pixels, PHOTO)
    scene.value_range, rng = whole.provenance.value_range, np.random.default_rng(0)
    for _ in range(5):
        (top, bottom), (left, right) = (sorted(rng.choice(n, 2, False)) for n in whole.shape)
        block = scene.block(*scene.read(Window(top, left, bottom - top, right - left)))[0]
        assert np.array_equal(block.pixels, PHOTO[top:bottom, left:right])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_truncated_tiff_is_an_error_wherever_it_is_cut(layout, capfd, caplog):
    caplog.set_level("CRITICAL" if layout == "ome channels" else "INFO", "tifffile")
    data = as_tiff(LAYOUTS[layout][0], **LAYOUTS[layout][1])
    for length in [*range(4, 400, 37), *range(400, len(data), len(data) // 20), len(data) - 30]:
        with pytest.raises(HuecutError, match="truncated"):
            read(io.BytesIO(data[:length]))
    assert capfd.readouterr().err == ""


def test_losing_the_later_pages_is_truncation():
    data = saved(PHOTO, "TIFF", save_all=True, append_images=[Image.fromarray(PHOTO)])
    with pytest.raises(HuecutError, match="truncated"):
        read(io.BytesIO(data[: len(data) // 2]))


def test_white_may_be_zero():
    grey = PHOTO[..., 0]
    assert np.array_equal(read_tiff(~grey, photometric="miniswhite").pixels[..., 0], grey)
    assert np.array_equal(read_tiff(~LEFT, photometric="miniswhite").pixels[..., 0], LEFT * 255)
    fax = saved(LEFT, "TIFF", compression="group4")
    assert np.array_equal(read(io.BytesIO(fax)).pixels[..., 0], LEFT * 255)


def test_uncompressed_ycbcr_is_converted():
    data = saved(Image.fromarray(PHOTO).convert("YCbCr"), "TIFF")
    assert distance(read(io.BytesIO(data)).pixels, PHOTO) < 2


def test_lab_is_refused_rather_than_misread():
    with pytest.raises(HuecutError, match="CIELAB"):
        read_tiff(PHOTO, photometric="cielab")


def test_premultiplied_alpha_is_divided_out():
    alpha = LEFT * np.uint16(0x8000)
    stored = np.dstack([WIDE * 257 // 2 * LEFT[..., None], alpha])
    raster = read_tiff(stored, **RGB, extrasamples=["assocalpha"])
    assert np.array_equal(raster.valid, LEFT)
    assert np.array_equal(raster.pixels[LEFT], PHOTO[LEFT])


def test_the_header_gives_the_range(tmp_path):
    dark = WIDE // 8 * 16  # It would pass for 10-bit data.
    packed = write_geotiff(tmp_path / "packed.tif", dark, nbits=12)
    for raster in (
        read(packed),
        read_tiff(dark, **RGB, extratags=[(281, "H", 3, (4095,) * 3)]),
        read_tiff(dark, **RGB, ome=True, metadata={"SignificantBits": 12}),
    ):
        assert raster.provenance.value_range == (0, 4095)
        assert np.array_equal(raster.pixels, PHOTO // 8)


def test_a_files_bands_are_all_read_unless_chosen(tmp_path):
    stack = np.dstack([PHOTO, 255 - PHOTO[..., :2]])
    path = write_geotiff(tmp_path / "bands.tif", stack, interleave="band")
    assert np.array_equal(read(path).pixels, stack)
    assert np.array_equal(read(path, bands=[4, 3, 2]).pixels, stack[..., [3, 2, 1]])


def test_a_fourth_band_is_data_when_asked_for():
    stack = np.dstack([PHOTO, LEFT * np.uint8(90)])
    spare = read_tiff(stack, **RGB, extrasamples=["unspecified"])
    assert np.array_equal(spare.pixels, PHOTO)
    assert spare.valid is None
    assert "bands=" in spare.provenance.notes[0]
    chosen = read_tiff(stack, {"bands": [4, 1, 2]}, **RGB, extrasamples=["unassalpha"])
    assert np.array_equal(chosen.pixels, stack[..., [3, 0, 1]])
    assert chosen.valid is None


@pytest.mark.parametrize(
    ("values", "no_data"),
    [
        (WIDE.astype(np.int16) * 16, -9999),
        (WIDE * 16, 65535),
        (PHOTO / np.float32(255), np.finfo(np.float32).min),
        (PHOTO / np.float32(255), -9999.9),
        (PHOTO / np.float32(255), np.nan),
    ],
)
def test_no_data_is_left_out_and_sets_no_range(values, no_data, tmp_path):
    stored = np.where(LEFT[..., None], values, values.dtype.type(no_data))
    raster = read(write_geotiff(tmp_path / "a.tif", stored, nodata=no_data))
    assert np.array_equal(raster.valid, LEFT)
    assert np.array_equal(raster.pixels[LEFT], PHOTO[LEFT])


def test_no_data_of_zero_keeps_pure_colours(tmp_path):
    row = np.uint8([[[0, 0, 0], [255, 0, 0]]])
    assert read(write_geotiff(tmp_path / "a.tif", row, nodata=0)).valid.tolist() == [[False, True]]


def test_an_internal_mask_counts_and_overviews_are_no_pages(tmp_path):
    raster = read(write_geotiff(tmp_path / "a.tif", PHOTO, LEFT, [2, 4], tiled=True))
    assert np.array_equal(raster.valid, LEFT)
    assert np.array_equal(raster.pixels, PHOTO)


def test_tiles_never_written_are_left_out_and_reported():
    tiles = iter([PHOTO[:, :64], None])
    raster = read_tiff(tiles, shape=PHOTO.shape, dtype="u1", tile=(96, 64), compression="zlib")
    assert raster.valid[:, :64].all()
    assert not raster.valid[:, 64:].any()
    assert "never written" in raster.provenance.notes[0]


def test_the_georeference_can_be_written_again(tmp_path):
    tags = read(write_geotiff(tmp_path / "a.tif", PHOTO)).provenance.georeference.tags
    tifffile.imwrite(tmp_path / "b.tif", LEFT.astype(np.uint8), extratags=tags)
    with rasterio.open(tmp_path / "b.tif") as copy:
        assert (copy.crs.to_epsg(), copy.transform) == (32632, TRANSFORM)
    assert read_tiff(PHOTO).provenance.georeference is None


def write_slide(path, kind, base, half):
    """A pyramid with a thumbnail and a photo of the label, as each kind of writer lays it out."""
    tiled = {**RGB, "tile": (32, 32), "compression": "zlib"}
    with tifffile.TiffWriter(path, ome=kind == "ome") as tiff:
        if kind == "svs":
            head = "Aperio Image Library v12\r\n"
            tiff.write(base, description=f"{head}128x96|MPP = 0.5", metadata=None, **tiled)
            tiff.write(base[::8, ::8], description=f"{head}128x96 -> 16x12", metadata=None)
            tiff.write(half, description=f"{head}128x96 -> 64x48", metadata=None, **tiled)
            tiff.write(base[:20, :20], description=f"{head}label", subfiletype=1, metadata=None)
            tiff.write(base[:20, :50], description=f"{head}macro", subfiletype=9, metadata=None)
        elif kind == "ome":
            tiff.write(base, subifds=1, **tiled)
            tiff.write(half, subfiletype=1, **tiled)
            tiff.write(base[::8, ::8], metadata={"Name": "thumbnail"})
            tiff.write(base[:20, :50], metadata={"Name": "macro image"})
        else:
            tiff.write(base, subifds=1 if kind == "subifd" else None, metadata=None, **tiled)
            tiff.write(half, subfiletype=int(kind != "unflagged"), metadata=None, **tiled)
    return path


@pytest.mark.parametrize("kind", ["svs", "ome", "subifd", "flagged", "unflagged"])
def test_slides_open_and_their_levels_serve_reduced_reads(kind, tmp_path):
    marked = 255 - PHOTO[::2, ::2]  # tells which level was read
    path = write_slide(tmp_path / "slide.tif", kind, PHOTO, marked)
    assert np.array_equal(read(path).pixels, PHOTO)
    assert np.array_equal(read_reduced(path, ReadOptions(max_pixels=64 * 48)).pixels, marked)
    masked = read_reduced(path, ReadOptions(max_pixels=64 * 48), LEFT)
    assert np.array_equal(masked.valid, LEFT[::2, ::2])
    assert distance(masked.pixels[masked.valid], PHOTO[::2, ::2][masked.valid]) < 15


def test_a_stack_of_channels_has_a_page_for_each_depth():
    stack = np.stack([PLANES, 255 - PLANES], axis=1)
    options = {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CZYX"}}
    with pytest.raises(HuecutError, match="2 pages"):
        read_tiff(stack, **options)
    assert np.array_equal(read_tiff(stack, {"page": 2}, **options).pixels, 255 - PHOTO)


def test_a_smaller_second_page_is_a_page():
    data = saved(PHOTO, "TIFF", save_all=True, append_images=[Image.fromarray(PHOTO[::2, ::2])])
    with pytest.raises(HuecutError, match="2 pages"):
        read(io.BytesIO(data))


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("array", [PHOTO, PLANES], ids=["channels last", "channels first"])
def test_zarr_arrays(version, array, tmp_path):
    zarr.create_array(tmp_path / "a.zarr", data=array, chunks=(40, 40, 40), zarr_format=version)
    assert np.array_equal(read(tmp_path / "a.zarr").pixels, PHOTO)


def test_ome_zarr(tmp_path):
    group = zarr.open_group(tmp_path / "a.zarr", mode="w")
    with pytest.raises(HuecutError, match=r"a\.zarr: .*group"):
        read(tmp_path / "a.zarr")
    group.create_array("0", data=np.stack([PLANES, 255 - PLANES])[:, :, None])
    axes = [{"name": name} for name in "tczyx"]
    group.attrs["ome"] = {"multiscales": [{"axes": axes, "datasets": [{"path": "0"}]}]}
    with pytest.raises(HuecutError, match="2 pages"):
        read(tmp_path / "a.zarr")
    assert np.array_equal(read(tmp_path / "a.zarr", page=2).pixels, 255 - PHOTO)


def test_a_reduced_pixel_is_the_mean_of_those_that_count(tmp_path):
    image, factor = photo(700, 900), 7
    mask = np.random.default_rng(0).random(image.shape[:2]) < 0.05
    tifffile.imwrite(tmp_path / "a.tif", image * np.uint16(16), photometric="rgb", tile=(64, 64))
    raster = read_reduced(tmp_path / "a.tif", ReadOptions(max_pixels=100 * 129), mask)

    def sums(values):
        padded = np.pad(values, [(0, 0), (0, 3), (0, 0)])
        return padded.reshape(100, factor, 129, factor, -1).sum(axis=(1, 3))

    counts = sums(mask[..., None])
    assert np.array_equal(raster.valid, counts[..., 0] > 0)
    means = sums(image * mask[..., None]) / np.maximum(counts, 1)
    assert np.abs(raster.pixels - means).max() <= 0.5
    assert raster.provenance.reduction == factor
    assert "1/7" in raster.provenance.notes[-1]


def test_a_small_image_is_not_reduced():
    raster = read_reduced(PHOTO, ReadOptions(max_pixels=PHOTO[..., 0].size))
    assert np.array_equal(raster.pixels, PHOTO)
    assert (raster.provenance.reduction, raster.provenance.notes) == (1, ())


def test_jpeg_in_separate_planes_reads_as_in_gdal(tmp_path):
    path = write_geotiff(tmp_path / "a.tif", photo(), compress="jpeg", interleave="band")
    with rasterio.open(path) as dataset:
        assert distance(read(path).pixels, np.moveaxis(dataset.read(), 0, -1)) < 0.5
