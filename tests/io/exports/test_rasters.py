import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

from huecut import HuecutError
from huecut.io.write import FORMATS, export, pictures, save
from tests.io.exports.samples import UTM, discs, labelled


@pytest.mark.parametrize(
    ("count", "dtype"), [(255, "u1"), (256, "u2"), (65535, "u2"), (65536, "u4")]
)
def test_label_files_widen(tmp_path, count, dtype):
    labels = np.resize(np.arange(count + 1), (257, 256))
    result = labelled(labels)
    save(result, tmp_path / "x.TIF")
    assert tifffile.imread(tmp_path / "x.TIF").dtype == dtype
    assert np.array_equal(tifffile.imread(tmp_path / "x.TIF"), labels)
    if dtype == "u4":
        with pytest.raises(HuecutError, match="use TIFF"):
            save(result, tmp_path / "x.png")
    else:
        save(result, tmp_path / "x.png")
        with Image.open(tmp_path / "x.png") as image:
            assert image.mode == {"u1": "L", "u2": "I;16"}[dtype]
            assert np.array_equal(image, labels)


def test_geotiff_keeps_its_place(tmp_path):
    save(labelled(discs(), georeference=UTM), tmp_path / "x.tif")
    with rasterio.open(tmp_path / "x.tif") as dataset:
        assert dataset.crs.to_epsg() == 32633
        assert tuple(dataset.bounds) == (500000, 4099955, 500060, 4100000)
        assert dataset.nodata == 0


def test_masks_stay_in_their_folder_whatever_the_names(tmp_path):
    export(labelled(discs(), 4, ["../up", "a/B", "a/b", "x" * 400]), "masks", tmp_path / "m")
    files = sorted((tmp_path / "m").iterdir())
    assert [file.name[:6] for file in files] == ["1-up.p", "2-a-B.", "3-a-b.", "4-xxxx"]
    for label, file in enumerate(files, 1):
        assert np.array_equal(Image.open(file), 255 * (discs() == label))


@pytest.mark.parametrize("count", [3, 255, 256])
def test_mean_colors(tmp_path, count):
    result = labelled(discs(), count)
    expected = np.dstack([result.colors[discs() - 1], np.full(discs().shape, 255)])
    expected[discs() == 0] = (255, 255, 255, 0)
    pictures.write_labels_and_colors(result, tmp_path / "l.png", tmp_path / "c.png")
    save(result, tmp_path / "x.colors.png")
    assert np.array_equal(pictures.mean_color_picture(result), expected)
    assert np.array_equal(Image.open(tmp_path / "c.png").convert("RGBA"), expected)
    assert np.array_equal(Image.open(tmp_path / "l.png"), discs())
    assert (tmp_path / "x.colors.png").read_bytes() == (tmp_path / "c.png").read_bytes()


def test_borders_are_drawn_between_labels_only():
    result = labelled([[1, 1, 2, 2], [1, 1, 2, 2], [1, 1, 1, 1]])
    picture = pictures.border_picture(result, np.zeros((3, 4, 1), np.uint8))
    assert picture.any(axis=2).tolist() == [[0, 1, 0, 0], [0, 1, 1, 1], [0, 0, 0, 0]]


def test_borders_of_a_strip_longer_than_jpeg_allows(tmp_path):
    result = labelled(np.arange(100_000)[None] // 50_000 + 1)
    export(result, "borders", tmp_path / "b.jpg", image=np.zeros((1, 100_000, 3), np.uint8))
    assert Image.open(tmp_path / "b.jpg").size == (65_500, 1)


@pytest.mark.parametrize("count", [0, 2])
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_takes_an_image_with_nothing_counted(tmp_path, format, count):
    result = labelled(np.zeros((2, 3), int), count, georeference=UTM)
    export(result, format, tmp_path / "x", image=np.zeros((2, 3, 3), np.uint8))
    assert [path.name for path in tmp_path.iterdir()] == ["x"]


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "masks"])
def test_a_failed_write_keeps_the_earlier_file(tmp_path, monkeypatch, format):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "x").write_text("earlier")
    monkeypatch.setattr("pathlib.Path.replace", refuse)
    with pytest.raises(OSError, match="No space"):
        image = np.zeros((90, 120, 3), np.uint8)
        export(labelled(discs(), georeference=UTM), format, tmp_path / "x", image=image)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_unknown_ending(tmp_path):
    with pytest.raises(HuecutError, match=r"x\.jpg: the name must end"):
        save(labelled(discs()), tmp_path / "x.jpg")


def test_masks_saved_again_leave_none_of_the_earlier_result(tmp_path):
    folder = tmp_path / "x.masks"
    save(labelled(discs()), folder)
    (folder / "notes.txt").touch()
    save(labelled(discs() > 1, names=["leaf"]), folder)
    assert sorted(path.name for path in folder.iterdir()) == ["1-leaf.png", "notes.txt"]


def test_borders_as_png_are_the_borders(tmp_path):
    result, image = labelled(discs()), np.zeros((*discs().shape, 3), np.uint8)
    for name, kind in ("x.borders.png", "PNG"), ("borders.PNG", "PNG"), ("x.borders.jpeg", "JPEG"):
        save(result, tmp_path / name, image=image)
        with Image.open(tmp_path / name) as picture:
            assert (picture.format, picture.mode) == (kind, "RGB")
    drawn = np.asarray(Image.open(tmp_path / "x.borders.png"))
    np.testing.assert_array_equal(drawn, pictures.border_picture(result, image))


@pytest.mark.parametrize(
    "name",
    [
        *("x.borders.tif", "x.colors.tif", "x.Colors.jpg", "x.palette.json", "x.masks.png"),
        *("x.table.png", "x.labels.csv", "x.qgis.json", "x.qupath.svg", "x.cutout.tif"),
        *("colors.tif", "table.png"),
    ],
)
def test_one_of_our_words_before_another_ending_is_refused(tmp_path, name):
    with pytest.raises(HuecutError, match="cannot be written as"):
        save(labelled(discs()), tmp_path / name)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["masks.tif", "x.labels.tiff", "labels.csv", "palette.json"])
def test_names_that_promise_nothing_else_are_written(tmp_path, name):
    save(labelled(discs()), tmp_path / name)
    save(labelled(discs()), plain := (tmp_path / "x").with_suffix((tmp_path / name).suffix))
    assert (tmp_path / name).read_bytes() == plain.read_bytes()
