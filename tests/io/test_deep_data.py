"""The range that deep data is read on: outliers, overshoots, narrow data, studies and models."""

import itertools
import json
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import tifffile
from scipy import ndimage
from skimage import data

import huecut
from huecut import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.io.read.reader import Reader
from huecut.pipeline import dask_arrays, tiles
from huecut.pipeline.images import Streamed
from huecut.pipeline.sources import open_image
from huecut.stage import Stage, plus
from tests.io.files import photo, read

STAINED = data.immunohistochemistry()[128:384, 128:384]
PHOTO = photo(150, 190)
ROWS, COLUMNS = np.mgrid[:200, :200]
DISC = np.hypot(ROWS - 100, COLUMNS - 100) < 50


def noise(deviation, shape=DISC.shape, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, shape)


def said(raster):
    return " | ".join(raster.provenance.notes)


def spoiled(image, where, value):
    image = image.copy()
    image[where] = value
    return image


SCATTERED = tuple(np.random.default_rng(0).choice(256, (2, 60), replace=False))
FAULTS = {"one": np.s_[5, 5], "one band": np.s_[5, 5, 1], "blob": np.s_[9:19, 9:19]}
FAULTS |= {"scattered": SCATTERED, "half a row": np.s_[7, :128]}


@pytest.mark.parametrize("where", FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize(
    ("clean", "outlier"),
    [
        (STAINED * np.uint16(16), 65535),
        (STAINED * np.uint16(4), 9000),
        (STAINED / 255, 20),
        (STAINED / np.float32(255), -9999),
        (STAINED * 1.0, 1e30),
        (STAINED / 2550, 1),
    ],
)
def test_outliers_move_nothing_and_are_counted(clean, outlier, where):
    is_fault = spoiled(np.zeros(STAINED.shape, bool), where, True).any(axis=2)
    raster = read(spoiled(clean, where, outlier))
    assert np.array_equal(raster.pixels[~is_fault], STAINED[~is_fault])
    assert f"{is_fault.sum()} pixel{'s' * int(is_fault.sum() > 1)} clipped" in said(raster)


def test_a_hot_pixel_leaves_the_classes_alone_and_a_studys_too(tmp_path):
    clean = STAINED * np.uint16(16)
    hot, white = spoiled(clean, np.s_[5, 5], 65535), spoiled(STAINED, np.s_[5, 5], 255)
    assert np.array_equal(huecut.cluster(hot).labels, huecut.cluster(white).labels)
    blank = spoiled(np.uint16(900 + noise(5, clean.shape)), np.s_[9, 9], 65535)
    for name, image in {"a": clean, "b": hot, "c": blank}.items():
        tifffile.imwrite(tmp_path / f"{name}.tif", image)
    run = huecut.run_batch(tmp_path, tmp_path / "out", shared=True, jobs=1)
    for model in run.model, huecut.fit([blank, hot, clean]):
        assert model.settings.reading.value_range == (0, 4095)
    assert ["1 pixel clipped" in str(record["notes"]) for record in run.records()] == [0, 1, 1]


NARROW = {
    "grey": np.uint16(30000 + 1000 * DISC + noise(20)),
    "faint": np.uint16(30000 + 100 * DISC + noise(5)),
    "no noise": np.uint16(30000 + 200 * DISC),
    "darker": np.uint16(60000 - 1000 * DISC + noise(20)),
    "dark": np.float32(100 + 3 * DISC + noise(0.1)) * np.float32(1e-4),
    "float": 0.5 + 0.001 * DISC + noise(2e-5),
    "colour": np.uint16(
        [40000, 25000, 9000] + DISC[..., None] * [0, 700, -300] + noise(20, (200, 200, 3))
    ),
    "hot": spoiled(np.uint16(30000 + 1000 * DISC + noise(20)), np.s_[100, 100], 65535),
}


@pytest.mark.parametrize("image", NARROW.values(), ids=NARROW)
def test_what_is_clearly_above_the_noise_is_found_in_its_true_colours(image):
    result = huecut.cluster(image)
    assert np.array_equal(result.labels == 2, DISC)
    assert len(result.areas) == 2
    assert "levels are spent on" in said(result)
    white = result.provenance.value_range[1]
    assert white == (65535 if image.dtype == np.uint16 else 1)
    true = [np.atleast_3d(image)[where].mean(axis=0) * 256 / white for where in (~DISC, DISC)]
    shown = result.provenance.true_colors(read(image).pixels[[0, 90], [0, 90]])
    assert np.abs(shown + 0.5 - true).max() <= 1


@pytest.mark.parametrize("name", ["grey", "colour", "float"])
def test_padding_and_saturation_do_not_hide_narrow_data(name):
    image = NARROW[name].copy()
    image[:20], image[-10:] = 0, 1 if name == "float" else 65535
    result = huecut.fit(image).apply(image)
    assert result.areas.tolist() == [34000 - DISC.sum(), DISC.sum(), 4000, 2000]
    assert "clipped" not in said(result)
    shown = result.provenance.true_colors(read(image).pixels[[0, -1], 0])
    assert shown.tolist() == [[0] * 3, [255] * 3]


def test_white_may_be_zero_in_narrow_data(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", 65535 - NARROW["grey"], photometric="miniswhite")
    inverted, plain = read(tmp_path / "a.tif"), read(NARROW["grey"])
    assert inverted.provenance.working_range == plain.provenance.working_range
    assert np.abs(inverted.pixels - plain.pixels.astype(int)).max() <= 1


@pytest.mark.parametrize("gain", [1 / 2550, 1 / 25500, 1e-6, 1 / 100, 999.0])
def test_a_picture_at_any_gain_keeps_its_levels(gain):
    for picture in STAINED, STAINED.clip(0, 200):
        raster = read(picture * gain)
        assert np.array_equal(raster.pixels, picture)
        assert raster.provenance.notes
    finer = STAINED + np.random.default_rng(0).random(STAINED.shape)
    assert np.abs(read(finer * gain).pixels - STAINED.astype(int)).max() <= 10


@pytest.mark.parametrize("level", [300, 30000])
def test_noise_alone_is_not_stretched_into_classes(level):
    result = huecut.cluster(np.uint16(level + noise(8, (200, 200, 3))))
    assert (len(result.areas), result.provenance.working_range) == (1, None)
    assert read(0.3 + noise(1e-12)).provenance.working_range is None


@pytest.mark.parametrize("side", [1, 3, 8])
def test_rare_things_on_a_bare_backdrop_are_no_outliers(side):
    image = np.uint16(500 + noise(10, (400, 400, 3)))
    image[40 : 40 + side, 50 : 50 + side] = 50000, 20000, 500
    raster = read(image)
    assert raster.pixels[40, 50].tolist() == [195, 78, 1]
    assert raster.provenance.notes == ()


@pytest.mark.parametrize(
    "picture", [PHOTO // 12, PHOTO // 12 + 120, spoiled(PHOTO // 12, (4, 4), 255)]
)
def test_copies_of_a_dull_picture_are_not_stretched(picture):
    wide = picture.astype(np.uint16)
    for copy in (
        wide * 257,
        wide << 8,
        wide,
        picture / 255,
        np.float16(picture / 255),
        picture * 1.0,
    ):
        assert np.array_equal(read(copy).pixels, picture)


def test_a_deep_photo_reads_as_its_8_bit_export():
    fine = np.random.default_rng(0).integers(0, 256, PHOTO.shape, np.uint16)
    night = np.uint8(255 * (ndimage.gaussian_filter(PHOTO / 255, (2, 2, 0))) ** 8)
    for picture in PHOTO, STAINED[:150, :190], night:
        assert np.array_equal(read(picture * np.uint16(256) + fine).pixels, picture)


@pytest.mark.parametrize("options", [{}, {"value_range": (0, 1)}])
@pytest.mark.parametrize(
    "image",
    [
        ndimage.zoom(PHOTO / 255, (0.7, 0.7, 1)),
        spoiled(PHOTO / 255, np.s_[:3, :9], -0.005),
        ndimage.zoom(DISC * 1.0, 1.7),
    ],
)
def test_small_overshoots_are_clipped_and_counted(image, options):
    raster = read(image, **options)
    assert np.array_equal(raster.pixels, read(image.clip(0, 1)).pixels)
    beyond = (np.abs(np.atleast_3d(image) - 0.5) > 0.5 + 1 / 512).any(axis=2).sum()
    assert f"{beyond:,} pixels clipped to 0..1" in said(raster)


def test_each_image_of_an_ome_file_has_its_own_bits(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as tiff:
        tiff.write(PHOTO[:20, :20], metadata={"Name": "label", "SignificantBits": 8})
        scan = {"Name": "scan", "SignificantBits": 12}
        tiff.write(PHOTO // 8 * np.uint16(16), photometric="rgb", metadata=scan)
    assert np.array_equal(read(tmp_path / "a.tif").pixels, PHOTO // 8)


def test_data_that_belies_its_header_is_read_on_its_own_scale(tmp_path):
    options = {"photometric": "rgb", "ome": True, "metadata": {"SignificantBits": 12}}
    tifffile.imwrite(tmp_path / "a.tif", PHOTO * np.uint16(256), **options)
    assert np.array_equal(read(tmp_path / "a.tif").pixels, PHOTO)


def test_a_model_keeps_its_working_range(tmp_path):
    image = NARROW["grey"]
    huecut.fit(image).save(tmp_path / "model.json")
    for path in tmp_path / "model.json", Path(__file__).parent / "working-range.json":
        model = huecut.load_model(path)
        for same in image, image / 65535:
            assert np.array_equal(model.apply(same).labels == 2, DISC)
        assert np.array_equal(model.apply(image / 2, value_range=(0, 65535 / 2)).labels == 2, DISC)
        assert model.apply(image[:20, :20]).shares.tolist() == [1, 0]
        with pytest.raises(HuecutError, match="outside the working range"):
            model.apply(image + 5000)


def test_given_colours_and_ignored_ones_are_true_colours():
    model = huecut.Model.from_colors({"ground": "#757575", "disc": "#797979", "white": "white"})
    assert np.array_equal(model.apply(NARROW["grey"]).labels == 2, DISC)
    assert np.array_equal(read(NARROW["grey"], ignore="#757575", tolerance=1).valid, DISC)


@pytest.mark.parametrize(
    ("images", "options"),
    [
        ([NARROW["grey"], NARROW["grey"] + 700, NARROW["faint"]], {}),
        ([PHOTO * np.uint16(3), PHOTO, PHOTO * np.uint16(16)], {}),
        ([PHOTO / 255, PHOTO * np.uint16(257), PHOTO[..., 0] > 99], {}),
        ([PHOTO, PHOTO * np.uint16(16)], {"value_range": (0, 4095)}),
        ([PHOTO, PHOTO[..., 0] > 99], {}),
    ],
)
def test_a_study_has_one_scale_in_any_order(images, options, tmp_path):
    expected = huecut.fit(images, **options)
    for index, order in enumerate(itertools.permutations(images)):
        (folder := tmp_path / str(index)).mkdir()
        for place, image in enumerate(order):
            kind = "rgb" if image.ndim == 3 else "minisblack"
            tifffile.imwrite(folder / f"{place}.tif", image, photometric=kind)
        run = huecut.run_batch(folder, folder / "out", shared=True, jobs=1, **options)
        for model in run.model, huecut.fit(folder, **options), huecut.fit(iter(order), **options):
            assert model.settings == expected.settings
            assert model.summary.areas.sum() == expected.summary.areas.sum()


def test_a_generator_may_reuse_its_buffer():
    def frames():
        frame = np.empty(PHOTO.shape, np.uint16)
        for gain in 4, 16:
            yield np.multiply(PHOTO, np.uint16(gain), out=frame)

    listed = [PHOTO * np.uint16(4), PHOTO * np.uint16(16)]
    assert huecut.fit(frames()).to_json() == huecut.fit(listed).to_json()


def test_a_model_from_before_working_ranges_reads_as_it_did(tmp_path):
    stored = json.loads(huecut.fit(PHOTO * np.uint16(257)).to_json())
    del stored["options"]["channel_order"]
    (tmp_path / "old.json").write_text(json.dumps(stored))
    reading = huecut.load_model(tmp_path / "old.json").settings.reading
    assert np.array_equal(
        Reader(NARROW["grey"], reading).whole().pixels[..., 0], NARROW["grey"] >> 8
    )
    assert reading.channel_order == "stored"


class SumValues(Stage):
    def __init__(self, margin):
        self.margin = margin

    def visit(self, tile):
        core = tile.core
        counted = core.values[np.ones(core.shape, bool) if core.valid is None else core.valid]
        self.statistics = plus(self.statistics, counted.sum(axis=0, dtype=np.float64))


@pytest.mark.parametrize("seed", range(8))
def test_tiles_agree_with_the_whole_on_range_opacity_notes_and_values(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(tiles, "_TILE", int(rng.choice([16, 48])))
    monkeypatch.setattr(tiles, "_BLOCK_BYTES", int(rng.choice([1, 40_000])))
    monkeypatch.setattr(dask_arrays, "_LEAST_SIDE", 16)
    monkeypatch.setattr("huecut.io.read.survey._LEAST_SAMPLE", 1024)
    monkeypatch.setattr("huecut.io.read.validity._BLOCK_SIDE", 16)
    base = photo(*rng.integers(90, 170, 2).tolist())
    colors = np.rint([base * 3.3 + 30000, base * 15.5][seed % 2] + noise(2, base.shape) + 20)
    colors[rng.random(base.shape[:2]) < 0.0005] = 65535
    alpha = np.linspace(0, 40000, base.shape[1]) + 99 * np.arange(len(base))[:, None]
    image = np.dstack([colors, alpha]).astype([np.uint16, np.float32][seed // 2 % 2])
    if image.dtype.kind == "f":
        image[rng.random(base.shape[:2]) < 0.01, 1] = np.nan
    mask = rng.random(base.shape[:2]) < [0.9, 0.05][seed // 4]
    path, reading = tmp_path / "a.tif", ReadOptions(ignore="black", tolerance=9)
    tifffile.imwrite(path, image, tile=(16, 16), photometric="rgb", extrasamples=["unassalpha"])
    whole = open_image(image, reading, mask, may_narrow=True)
    valid = read(image, mask, ignore="black", tolerance=9).valid
    assert (whole.provenance.working_range is None) == seed % 2
    assert f"{(~mask).sum():,} pixels left out as outside the mask" in said(whole)
    lazy = da.from_array(image, (*rng.integers(30, 90, 2).tolist(), -1))
    for tiled in (
        whole,
        Streamed(Reader(path, reading, mask)),
        open_image(lazy, reading, da.from_array(mask), may_narrow=True),
    ):
        for margin in 0, 21:
            sums = tiled.total(SumValues(margin))
            assert np.array_equal(sums, image[valid, :3].sum(axis=0, dtype=np.float64))
            assert tiled.provenance == whole.provenance


def test_values_cost_no_memory_unless_they_are_asked_for():
    assert np.shares_memory(read(PHOTO).values, PHOTO)
    assert np.array_equal(read(PHOTO[..., 0]).values, PHOTO[..., :1])
    assert read(PHOTO * np.uint16(16)).values is None
