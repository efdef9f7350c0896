import json
import socket
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
import skimage.data
import tifffile
from distributed import LocalCluster
from PIL import Image

from huecut.batch import tasks, workers
from huecut.cli.terminal import Display
from huecut.pipeline import executors, output
from tests.cli.running import contents, field, huecut, put, put_many, refusal, succeed, table
from tests.io.exports.samples import UTM

STREAM = ("--max-pixels", 100_000)  # below the slide's size


@pytest.fixture
def slide():
    Path("in").mkdir()
    tifffile.imwrite(
        "in/slide.tif", skimage.data.immunohistochemistry(), tile=(128, 128), extratags=UTM.tags
    )
    return "in/slide.tif"


def test_streamed_classes_are_those_in_memory(slide):
    succeed("cluster", slide, "-o", "whole")
    assert "streamed" in succeed("cluster", slide, "-o", "out", *STREAM, "--export", "csv").err
    labels = tifffile.imread("out/slide.tif.labels.tif")
    assert np.array_equal(labels, Image.open("whole/slide.tif.labels.png"))
    assert table("out/summary.csv") == table("whole/summary.csv")
    assert table("out/slide.tif.table.csv")[0]["area"] == str(np.sum(labels == 1))


def test_outlines_of_a_streamed_file_are_coarse_only_if_asked(slide, monkeypatch):
    monkeypatch.setattr(output, "PREVIEW_PIXELS", 128 * 128)
    command = ["cluster", slide, "-o", "out", *STREAM, "--export", "qupath"]
    assert "--simplify 4 or more" in refusal(*command)
    succeed(*command, "--simplify", 4)
    features = json.loads(Path("out/slide.tif.qupath.geojson").read_text())["features"]
    rings = [ring for f in features for shape in f["geometry"]["coordinates"] for ring in shape]
    assert np.concatenate(rings).max(axis=0).tolist() == [512, 512]


def test_segment_reads_it_reduced_and_says_so(slide):
    assert "1/2 of its resolution" in succeed("segment", slide, "-o", "out", *STREAM).err
    with rasterio.open("out/slide.tif.labels.tif") as labels, rasterio.open(slide) as source:
        assert (labels.shape, labels.bounds) == ((256, 256), source.bounds)
    assert sum(int(row["area"]) for row in table("out/summary.csv")) == 512 * 512


def test_a_zarr_store_in_a_folder_is_one_image():
    import zarr

    zarr.create_array("in/scan.zarr", data=field(), chunks=(16, 16, 3))
    for _ in range(2):
        succeed("cluster", "in", "-o", "in", "--resume")
    assert [row["file"] for row in table("in/summary.csv")] == ["scan.zarr"] * 3


def test_photos_beyond_a_workers_share_are_read_by_the_parent(monkeypatch):
    put_many("in", 4)
    put("in/huge.png", np.tile(field(), (9, 1, 1)))
    monkeypatch.setattr(workers, "_LEAST_SHARE", 0)
    monkeypatch.setattr(workers, "MAX_PIXELS", 20_000)
    read_here, read = [], tasks.read_image
    monkeypatch.setattr(
        tasks, "read_image", lambda *a, **k: read_here.append(a[0]) or read(*a, **k)
    )
    succeed("cluster", "in", "-o", "out", "--jobs", 2)
    assert read_here == ["in/000.png", "in/huge.png"]


def test_a_dask_cluster_writes_the_same_files(slide, monkeypatch):
    put_many("in", 12)
    Path("in/bad.png").touch()
    command = ["cluster", "in", "--shared", *STREAM]
    local = huecut(*command, "-o", "local")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        monkeypatch.chdir("..")
        remote = huecut(*command, "-o", "remote", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 10
    assert remote == local._replace(err=local.err.replace("local", "remote"))
    assert contents("remote") == contents("local")


def test_no_scheduler_there(monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:  # bound but not listening, so that nothing else has the port
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        assert address in refusal("cluster", put("a.png"), "-o", "out", "--scheduler", address)


def test_reduced_regions_end_where_the_image_does():
    tifffile.imwrite("odd.tif", np.tile(field(), (11, 5, 1))[:431, :499], tile=(64, 64))
    flags = ["--max-pixels", 30_000, "--export", "qupath,csv,svg"]
    assert "1/3 of its" in succeed("segment", "odd.tif", "-o", "out", *flags).err
    rows = table("out/odd.tif.table.csv")
    features = json.loads(Path("out/odd.tif.qupath.geojson").read_text())["features"]
    shapes = [shapely.geometry.shape(feature["geometry"]) for feature in features]
    assert shapely.union_all(shapes).equals(shapely.box(0, 0, 499, 431))
    for row, line, shape in zip(rows, table("out/summary.csv"), shapes, strict=True):
        assert int(row["area"]) == int(line["area"]) == shape.area
        assert float(row["share"]) == shape.area / (499 * 431)
        assert tuple(int(row[side]) for side in ("left", "top", "right", "bottom")) == shape.bounds
        assert float(row["centroid_x"]) == pytest.approx(shape.centroid.x, abs=1e-3)
    assert 'width="499" height="431"' in Path("out/odd.tif.svg").read_text()


def test_a_streamed_file_keeps_its_notes_and_shows_each_pass(monkeypatch):
    tifffile.imwrite("deep.tif", np.tile(field(), (9, 5, 1)) * np.uint16(16), tile=(64, 64))
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    said = succeed("cluster", "deep.tif", "-o", "out", *STREAM).err
    assert "0..4095, inferred" in said
    assert "Blocks" in said
    passes = []
    monkeypatch.setattr(Display, "_blocks_done", lambda _, done, total: passes.append(done))
    succeed("cluster", "deep.tif", "-o", "again", *STREAM)
    assert passes.count(1) == 3  # the range, the counts and the labels
