import os
import signal
import tracemalloc
from dataclasses import replace

import distributed
import numpy as np
import pytest
import rasterio
import tifffile
import zarr

import huecut
from huecut import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.io.read.reader import Reader
from huecut.pipeline import output, tiles
from huecut.pipeline.sources import is_large
from tests.io.files import TRANSFORM, photo, saved, write_geotiff

PHOTO = photo(700, 900)
MASK = np.hypot(*np.ogrid[-350:350, -450:450]) < 380
# Its top is so dark that, block by block, it would pass for 8-bit data.
TWELVE = np.concatenate([PHOTO[:300] // 2, PHOTO[300:] * np.uint16(16)])
BANDS = np.dstack([PHOTO, PHOTO[::-1, :, :2]])


def tiff(array, **options):
    def write(folder):
        tifffile.imwrite(folder / "in.tif", array, **{"photometric": "rgb", **options})
        return folder / "in.tif"

    return write


def store(folder):
    zarr.create_array(folder / "in.zarr", data=PHOTO, chunks=(100, 333, 3))
    return folder / "in.zarr"


TILED = tiff(PHOTO, tile=(128, 128), compression="zstd")
RASTERS = {
    "tiles": TILED,
    "slide tiles": tiff(PHOTO, tile=(240, 240), compression="jpeg"),
    "strips": tiff(PHOTO, rowsperstrip=37, compression="lzw"),
    "one raw strip": tiff(PHOTO),
    "rotated": tiff(PHOTO, tile=(64, 64), extratags=[(274, "H", 1, 6)]),
    "12-bit": tiff(TWELVE, tile=(256, 256)),
    "nan": tiff(np.where(MASK[..., None], PHOTO / np.float32(255), np.nan), tile=(256, 256)),
    "bands": lambda folder: write_geotiff(folder / "in.tif", BANDS, tiled=True),
    "internal mask": lambda folder: write_geotiff(folder / "in.tif", PHOTO, MASK, tiled=True),
    "zarr": store,
}


def streamed(path, mask=None, client=None, **options):
    """Labels and table by `cluster`'s route, which must be those by `apply`'s."""
    target = path.with_name("labels.tif")
    summary = huecut.cluster_to_file(path, target, mask, client, **options)[0]
    labels = tifffile.imread(target)
    model = huecut.fit(path, masks=mask, **options)
    applied = huecut.apply_to_file(model, path, target, mask, client)[0]
    if model.bands == 3:  # Others are a sample, which may put two classes in another order.
        assert np.array_equal(tifffile.imread(target), labels)
        assert_same_table(replace(summary, likeness=applied.likeness), applied)
    return labels, applied


def assert_same_table(first, second):
    for field in "areas", "colors", "palette", "far_share", "drift":
        assert np.array_equal(getattr(first, field), getattr(second, field))
    assert first.provenance.value_range == second.provenance.value_range


@pytest.mark.parametrize("kind", RASTERS)
def test_streaming_gives_the_result_in_memory(kind, tmp_path):
    path = RASTERS[kind](tmp_path)
    assert len(tiles.plan_tiles(Reader(path, ReadOptions())).windows) > 2
    labels, summary = streamed(path)
    assert np.array_equal(labels, huecut.cluster(path).labels)
    assert_same_table(summary, huecut.fit(path).apply(path))
    assert tifffile.TiffFile(tmp_path / "labels.tif").pages.first.is_tiled


@pytest.mark.parametrize("threads", [1, 3, 16])
def test_the_thread_count_changes_nothing(threads, tmp_path):
    with huecut.limit_threads(threads):
        labels, _ = streamed(TILED(tmp_path), method="hcpc")
    assert np.array_equal(labels, huecut.cluster(PHOTO, method="hcpc").labels)


def test_other_bands_are_numbered_by_their_whole_area_not_by_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr("huecut.color.bands._SAMPLE_SIZE", 300)
    path = RASTERS["bands"](tmp_path)
    summary, _ = huecut.cluster_to_file(path, tmp_path / "out.tif", n_classes=12)
    expected = huecut.cluster(path, n_classes=12)
    assert (np.diff(expected.model.summary.areas) > 0).any()
    assert (np.diff(summary.areas) <= 0).all()
    assert np.array_equal(tifffile.imread(tmp_path / "out.tif"), expected.labels)
    assert np.array_equal(summary.areas, expected.areas)


def test_masks_stream_too(tmp_path):
    tifffile.imwrite(tmp_path / "mask.tif", MASK, tile=(80, 80), photometric="minisblack")
    (tmp_path / "mask.png").write_bytes(saved(MASK, "PNG"))
    expected = huecut.cluster(PHOTO, mask=MASK, ignore="black", tolerance=9).labels
    for mask in MASK, tmp_path / "mask.tif", tmp_path / "mask.png":
        labels, _ = streamed(TILED(tmp_path), mask, ignore="black", tolerance=9)
        assert np.array_equal(labels, expected)


def test_labels_widen_past_255(tmp_path):
    colors = np.unique(PHOTO[::9, ::9].reshape(-1, 3), axis=0)[::20][:300]
    model = huecut.Model.from_colors({f"c{i}": color.tolist() for i, color in enumerate(colors)})
    huecut.apply_to_file(model, TILED(tmp_path), tmp_path / "labels.tif")
    labels = tifffile.imread(tmp_path / "labels.tif")
    assert labels.max() > 255
    assert np.array_equal(labels, model.apply(PHOTO).labels)


def test_the_labels_keep_the_georeference_and_come_with_a_preview(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "PREVIEW_PIXELS", 100 * 129)
    path, model = RASTERS["internal mask"](tmp_path), huecut.fit(PHOTO)
    _, preview = huecut.apply_to_file(model, path, tmp_path / "labels.tif")
    with rasterio.open(tmp_path / "labels.tif") as labels:
        assert (labels.crs.to_epsg(), labels.transform, labels.nodata) == (32632, TRANSFORM, 0)
        assert np.array_equal(labels.read(1), model.apply(PHOTO, MASK).labels)
        assert np.array_equal(preview.labels, labels.read(1)[::7, ::7])
    assert preview.provenance.reduction == 7


def test_what_is_large(tmp_path):
    path, small = TILED(tmp_path), ReadOptions(max_pixels=100_000)
    assert is_large(path, small)
    assert is_large(store(tmp_path), small)
    assert not is_large(path, ReadOptions())
    assert np.array_equal(huecut.fit(path, max_pixels=9).summary.areas, huecut.cluster(PHOTO).areas)
    (tmp_path / "a.png").write_bytes(saved(PHOTO, "PNG"))
    assert not is_large(tmp_path / "a.png", small)
    assert not is_large(tiff(PHOTO, compression="zlib", rowsperstrip=700)(tmp_path), small)


def test_memory_does_not_grow_with_the_raster(tmp_path, monkeypatch):
    monkeypatch.setattr(tiles, "_BLOCK_BYTES", 3 << 18)
    monkeypatch.setattr(output, "PREVIEW_PIXELS", 10_000)
    model, tile, peaks = huecut.fit(PHOTO), PHOTO[:256, :256], []
    for side in 1024, 1024, 5120:
        parts = (tile for _ in range((side // 256) ** 2))
        layout = {"shape": (side, side, 3), "dtype": "u1", "tile": (256, 256)}
        path = tiff(parts, **layout)(tmp_path)
        tracemalloc.start()
        with huecut.limit_threads(1):
            huecut.apply_to_file(model, path, tmp_path / "labels.tif")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 5 << 20  # Its labels alone would be 25 MB.


def test_a_raster_past_the_streaming_limit_is_refused_at_once(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", shape=(10**6, 10**6), chunks=(512, 512), dtype="u1")
    with pytest.raises(HuecutError, match=r"a\.zarr: .*limit"):
        huecut.fit(tmp_path / "a.zarr")


def test_refusals_leave_no_file(tmp_path):
    model, path = huecut.fit(TWELVE // 4), RASTERS["12-bit"](tmp_path)
    with pytest.raises(HuecutError, match=r"in\.tif: .*outside the value_range 0\.\.1023"):
        huecut.apply_to_file(model, path, tmp_path / "labels.tif")
    with pytest.raises(HuecutError, match="overwrite"):
        huecut.apply_to_file(model, path, path)
    with pytest.raises(HuecutError, match="5 bands"):
        huecut.apply_to_file(huecut.fit(BANDS, bands="all"), TILED(tmp_path), tmp_path / "b.tif")
    data = bytearray(path.read_bytes())
    data[-20_000:] = bytes(20_000)
    path.write_bytes(data)
    with pytest.raises(HuecutError, match=r"in\.tif: .*damaged"):
        huecut.apply_to_file(model, path, tmp_path / "labels.tif")
    assert list(tmp_path.iterdir()) == [path]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("kind", ["12-bit", "zarr"])
def test_a_cluster_gives_the_same_labels(kind, client, tmp_path):
    path = RASTERS[kind](tmp_path)
    labels, _ = streamed(path, MASK, client)
    assert np.array_equal(labels, huecut.cluster(path, mask=MASK).labels)


def test_a_workers_error_reaches_the_caller(client, tmp_path):
    model, path = huecut.fit(TWELVE // 4), RASTERS["12-bit"](tmp_path)
    with pytest.raises(HuecutError, match=r"in\.tif: .*outside the value_range"):
        huecut.apply_to_file(model, path, tmp_path / "labels.tif", client=client)


def test_a_worker_killed_midway_changes_nothing(client, tmp_path):
    def arm(flag):
        """Make the first worker to reach the raster's lower rows die there, mid-task."""
        from huecut.io.read.formats.tiff import TiffSource

        read = TiffSource.read

        def fatal(source, window):
            if window.top >= 256 and not flag.exists():
                flag.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return read(source, window)

        TiffSource.read = fatal

    path, flag, model = TILED(tmp_path), tmp_path / "killed", huecut.fit(PHOTO)
    client.run(arm, flag)
    summary, _ = huecut.apply_to_file(model, path, tmp_path / "labels.tif", client=client)
    assert int(flag.read_text()) not in client.run(os.getpid).values()
    assert np.array_equal(tifffile.imread(tmp_path / "labels.tif"), model.apply(PHOTO).labels)
    assert_same_table(summary, model.apply(PHOTO))


def test_dask_arrays_run_on_a_cluster(client):
    import dask.array

    with dask.config.set(scheduler=client):
        labels = huecut.cluster(dask.array.from_array(PHOTO, (400, 400, 3))).labels.compute()
    assert np.array_equal(labels, huecut.cluster(PHOTO).labels)


def test_max_pixels_moves_the_threshold_for_regions_and_spares_the_mask(tmp_path):
    (tmp_path / "mask.png").write_bytes(saved(MASK, "PNG"))
    result = huecut.segment(TILED(tmp_path), mask=tmp_path / "mask.png", max_pixels=100_000)
    assert result.labels.shape == (234, 300)
