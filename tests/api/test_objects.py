import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio.features
import shapely
import tifffile
from PIL import Image

import huecut
from benchmarks.object_scenes import oval
from huecut import HuecutError
from huecut.io.write.objects import vectors
from tests.io.exports.samples import UTM
from tests.masks import blobs, in_chunks, result_of

COLORS = {"bench": (235, 235, 240), "leaf": (40, 130, 50), "lesion": (150, 90, 30)}
SHAPE = 90, 200
LEAVES = [oval(SHAPE, x, 45, 42, 30, 0) for x in (50, 145)]
LESIONS = oval(SHAPE, 45, 40, 9, 9, 0), oval(SHAPE, 182, 45, 12, 12, 0) & LEAVES[1]


@pytest.fixture(scope="module")
def photo():
    classes = np.any(LEAVES, axis=0) * 1 + np.any(LESIONS, axis=0)
    return np.array(list(COLORS.values()), np.uint8)[classes]


@pytest.fixture(scope="module")
def result(photo):
    return huecut.Model.from_colors(COLORS).apply(photo)


def test_severity_of_each_leaf(result, photo):
    objects = result.objects(["leaf", 3], image=photo)
    table = objects.table(pixel_size=0.5)
    assert (len(objects), objects.name, objects.notes) == (2, "leaf + lesion", ())
    for row, (leaf, lesion) in enumerate(zip(LEAVES, LESIONS, strict=True)):
        assert (table["area"][row], table["physical_area"][row]) == (leaf.sum(), leaf.sum() / 4)
        assert table["share_lesion"][row] == lesion.sum() / leaf.sum()
        assert (
            table["color"][row] == "#" + np.rint(photo[leaf].mean(0)).astype("u1").tobytes().hex()
        )
    np.testing.assert_array_equal(table["physical_perimeter"], table["perimeter"] / 2)
    # Alone, the leaf class encloses the first lesion, but not the one at the second leaf's rim.
    assert result.objects("leaf").table()["share_lesion"].tolist() == [table["share_lesion"][0], 0]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_tables_go_straight_into_data_frames(library, result, photo):
    frame = pytest.importorskip(library).DataFrame
    assert frame(result.table())["name"].to_list() == list(COLORS)
    assert frame(result.objects(3, image=photo).table())["color"].to_list() == ["#965a1e"] * 2
    assert len(frame(result.objects(3, min_area=1e6, image=photo).table())) == 0


def test_a_results_table_is_its_csv_export(tmp_path):
    result = result_of([[1, 1, 3]], names=["a", "absent", "c"])
    result.save(tmp_path / "t.csv", pixel_size=2)
    table = result.table(pixel_size=2)
    assert next(csv.reader((tmp_path / "t.csv").read_text().splitlines())) == list(table)
    np.testing.assert_array_equal(table["centroid_x"], [1, np.nan, 2.5])
    np.testing.assert_array_equal(table["physical_area"], [8, 0, 4])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cls": "stem"}, "there is no class 'stem'; the classes are 1 .bench."),
        ({"cls": 0}, "there is no class 0"),
        ({"cls": []}, "at least one class"),
        ({"cls": 2, "min_area": -1}, "min_area must be a number"),
        ({"cls": 2, "split": "no"}, "split must be True or False"),
        ({"cls": 2, "image": np.zeros((9, 9, 3), np.uint8)}, "the one that was labelled"),
    ],
)
def test_bad_arguments(result, arguments, message):
    with pytest.raises(HuecutError, match=message):
        result.objects(**arguments)


def test_labels_and_tables_are_saved(tmp_path):
    objects = result_of(blobs(1), 3, ["=a", "<b>", "c"]).objects(2, min_area=0)
    for name in "o.png", "o.tif", "o.csv", "o.json":
        objects.save(tmp_path / name)
    np.testing.assert_array_equal(Image.open(tmp_path / "o.png"), objects.labels)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "o.tif"), objects.labels)
    rows = list(csv.DictReader((tmp_path / "o.csv").read_text().splitlines()))
    saved = json.loads((tmp_path / "o.json").read_text(), parse_constant=pytest.fail)["objects"]
    assert np.isnan(objects.table()["circularity"]).any()
    for name, column in objects.table().items():
        np.testing.assert_array_equal(np.array([row[name] for row in saved], float), column)
        assert [row[name] for row in rows] == [f"{row[name]}".replace("None", "") for row in saved]
    with pytest.raises(HuecutError, match="must end in one of"):
        objects.save(tmp_path / "o.gif")


@pytest.mark.parametrize("ending", ["png", "tif", "csv", "json", "svg", "geojson", "jpg"])
def test_no_objects_are_saved_too(ending, tmp_path):
    objects = result_of(np.zeros((5, 5), bool)).objects(2, split=True)
    objects.save(tmp_path / f"none.{ending}")
    assert len(objects) == 0 < (tmp_path / f"none.{ending}").stat().st_size


def outlines(objects, path, **options):
    objects.save(path, **options)
    features = json.loads(path.read_text())["features"]
    return [(shapely.geometry.shape(each["geometry"]), each["properties"]) for each in features]


@pytest.mark.parametrize("chunks", [None, 256])
def test_qupath_outlines_rasterise_to_the_labels(chunks, tmp_path):
    result = result_of(blobs(4, (300, 400)), 3)
    objects = (in_chunks(result, chunks) if chunks else result).objects(2, split=True)
    found = outlines(objects, tmp_path / "o.geojson")
    assert len(found) == len(objects) > 20
    assert all(shape.is_valid and shape.area == of["measurements"]["area"] for shape, of in found)
    assert {of["classification"]["name"] for _, of in found} == {"class 2"}
    drawn = rasterio.features.rasterize([(s, int(of["name"])) for s, of in found], (300, 400))
    np.testing.assert_array_equal(drawn, objects.labels)
    simpler = outlines(objects, tmp_path / "o.geojson", simplify=2)
    assert len(simpler) == len(found) and all(shape.is_valid for shape, _ in simpler)


def test_a_streamed_giant_needs_simplifying(monkeypatch, tmp_path):
    monkeypatch.setattr(vectors, "MOST_PIXELS_AT_ONCE", 20_000)
    mask = oval((400, 500), 260, 220, 250, 150, 0)
    objects = in_chunks(result_of(mask), 256).objects(2)
    with pytest.raises(HuecutError, match="of 3 or more"):
        objects.save(tmp_path / "o.geojson")
    assert not list(tmp_path.iterdir())
    [(shape, _)] = outlines(objects, tmp_path / "o.geojson", simplify=3)
    assert (rasterio.features.rasterize([shape], mask.shape) != mask).sum() < 0.03 * mask.sum()


def test_qgis_outlines_lie_on_the_map(tmp_path):
    objects = result_of(LEAVES[0], georeference=UTM).objects(2)
    [(shape, row)] = outlines(objects, tmp_path / "o.geojson")
    assert shape.area == row["area"] / 4
    assert (shape.centroid.x, shape.centroid.y) == pytest.approx((500025.25, 4099977.25), abs=1e-6)


def test_names_stay_text(tmp_path):
    objects = result_of(np.any(LEAVES, axis=0), names=["a", "<script>&"]).objects(2)
    objects.save(tmp_path / "o.svg")
    paths = ElementTree.parse(tmp_path / "o.svg").getroot()
    assert [path[0].text for path in paths] == ["<script>& 1", "<script>& 2"]
    assert "<script>" not in objects._repr_html_()


def test_reduced_labels_are_measured_in_the_files_pixels():
    result = result_of(np.pad(np.ones((4, 5), bool), ((2, 0), (1, 1))), reduction=3)
    table = result.objects(2, min_area=180).table()
    assert [table[name][0] for name in ("area", "left", "bottom", "centroid_x")] == [
        180,
        3,
        18,
        10.5,
    ]


def test_the_picture_has_outlines_and_numbers(result, photo):
    objects = result.objects(["leaf", "lesion"], image=photo)
    picture = objects.picture()
    is_outline = (picture == (255, 235, 0)).all(axis=2)
    assert is_outline[45, [8, 92, 103, 187]].all() and objects.labels[is_outline].all()
    is_number = (picture != photo).any(axis=2) & ~is_outline
    assert np.unique(objects.labels[is_number]).tolist() == [1, 2]
    assert (is_number[35:55, 40:60] != is_number[35:55, 135:155]).any()


@pytest.mark.parametrize("find", [huecut.cluster, huecut.segment])
@pytest.mark.parametrize("options", [{"page": 2}, {"bands": [3, 2, 1]}, {"orientation": "stored"}])
def test_the_image_is_read_again_as_it_was_labelled(photo, tmp_path, find, options):
    path, pixels = tmp_path / "photo.tif", photo[:, ::-1, ::-1] if "bands" in options else photo
    if "page" in options:
        tifffile.imwrite(path, np.stack([~photo, photo]), imagej=True, metadata={"axes": "TYXS"})
    else:
        turned = [(274, "H", 1, 3 if "orientation" in options else 1)]
        tifffile.imwrite(path, pixels, extratags=turned)
    result = find(path, **options)
    assert set(result.objects(2, fill_holes=False, image=path).table()["color"]) == {"#288232"}
    result.save(tmp_path / "out.borders.png", image=path)
    drawn = np.asarray(Image.open(tmp_path / "out.borders.png"))
    assert np.median(drawn[result.labels == 2], axis=0).tolist() == list(COLORS["leaf"])


def test_masked_values_out_of_range_do_not_stop_a_second_reading(photo, tmp_path):
    image, mask = photo / 255, np.ones(SHAPE, bool)
    image[:10], mask[:10] = -9999, False
    result = huecut.cluster(image, mask=mask)
    assert huecut.cutout(image, result, keep=2)[45, 145].tolist() == [*COLORS["leaf"], 255]
    result.save(tmp_path / "out.borders.png", image=image)
    assert Image.open(tmp_path / "out.borders.png").getpixel((145, 45)) == COLORS["leaf"]


def test_no_export_replaces_the_image_that_it_was_given(photo, tmp_path):
    Image.fromarray(photo).save(path := tmp_path / "photo.jpg")
    before, result = path.read_bytes(), huecut.cluster(path)
    with pytest.raises(HuecutError, match="would replace its own image"):
        result.objects(2, image=path).save(path)
    with pytest.raises(HuecutError, match="would replace its own image"):
        result.save(path, format="borders", image=Image.open(path))
    assert path.read_bytes() == before


def test_borders_on_an_opencv_array_have_its_true_colours(photo, tmp_path):
    bgr = photo[..., ::-1]
    huecut.cluster(bgr, channel_order="bgr").save(tmp_path / "out.borders.png", image=bgr)
    assert Image.open(tmp_path / "out.borders.png").getpixel((145, 45)) == COLORS["leaf"]


def test_the_picture_shows_narrow_data_and_hides_what_is_transparent(photo):
    noise = np.random.default_rng(0).normal(0, 2, photo.shape)
    narrow = np.uint16(30_000 + 2.0 * photo + noise)
    drawn = huecut.cluster(narrow).objects(2, image=narrow).picture()
    assert np.ptp(np.percentile(drawn[..., 0], [25, 75])) > 100

    clear = np.dstack([photo, np.full(SHAPE, 255, np.uint8)])
    clear[:5] = 0, 0, 255, 0
    assert huecut.cluster(clear).objects(2, image=clear).picture()[0, 0].tolist() == [255] * 3
