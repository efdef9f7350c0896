import base64
import json
import shutil
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import shapely
import tifffile
from PIL import Image
from rasterio.features import rasterize
from scipy.ndimage import median_filter

from huecut import HuecutError
from huecut.io.write import export, outlines, save
from huecut.raster import Georeference
from tests.io.exports.samples import UTM, discs, labelled, speckle


def features(path):
    return json.loads(path.read_text(encoding="utf-8"))["features"]


def test_qupath_polygons_are_valid_and_rasterise_back_at_full_resolution(tmp_path):
    for seed in range(60):
        labels = speckle(seed)
        export(labelled(labels, 3, reduction=3), "qupath", tmp_path / "x")
        full = labels.repeat(3, 0).repeat(3, 1)
        drawn = np.zeros(full.shape, np.uint8)
        for feature in features(tmp_path / "x"):
            label = feature["properties"]["measurements"]["label"]
            assert feature["properties"]["classification"]["name"] == f"class {label}"
            shape = shapely.geometry.shape(feature["geometry"])
            assert shape.is_valid
            assert shape.area == (full == label).sum()
            rasterize([(feature["geometry"], label)], out=drawn)
        assert np.array_equal(drawn, full)


ROTATED = (0.4, 0.3, 0, 500000, 0.3, -0.4, 0, 4100000, 0, 0, 0, 0, 0, 0, 0, 1)
POINT_KEYS = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 2, 3072, 0, 1, 32633)


@pytest.mark.parametrize(
    "tags",
    [
        UTM.tags,
        ((34264, "d", 16, ROTATED, True), UTM.tags[2]),
        (*UTM.tags[:2], (34735, "H", 16, POINT_KEYS, True)),
    ],
)
@pytest.mark.parametrize("reduction", [1, 3])
def test_qgis_polygons_and_label_geotiff_lie_on_the_source(tmp_path, tags, reduction):
    tifffile.imwrite(tmp_path / "source.tif", np.zeros((9, 9), np.uint8), extratags=tags)
    with rasterio.open(tmp_path / "source.tif") as source:
        a, b, c, d, e, f = source.transform[:6]
    result = labelled(discs(), georeference=Georeference(tags), reduction=reduction)
    save(result, tmp_path / "x.geojson")
    save(result, tmp_path / "x.tif")
    shapes = [(f["geometry"], f["properties"]["label"]) for f in features(tmp_path / "x.geojson")]
    system = json.loads((tmp_path / "x.geojson").read_text())["crs"]["properties"]["name"]
    with rasterio.open(tmp_path / "x.tif") as dataset:
        expected = (a * reduction, b * reduction, c, d * reduction, e * reduction, f)
        assert dataset.transform[:6] == pytest.approx(expected, abs=1e-6, rel=0)
        assert rasterio.CRS.from_user_input(system) == dataset.crs
        assert np.array_equal(
            rasterize(shapes, dataset.shape, transform=dataset.transform), discs()
        )


def test_qgis_needs_a_georeference(tmp_path):
    with pytest.raises(HuecutError, match="no georeference"):
        export(labelled(discs()), "qgis", tmp_path / "x")


def test_simplified_polygons_still_tile_the_image(tmp_path):
    for labels in [discs() + 1, *(speckle(seed) + 1 for seed in range(20))]:
        export(labelled(labels), "qupath", tmp_path / "x", simplify=2)
        shapes = [shapely.geometry.shape(f["geometry"]) for f in features(tmp_path / "x")]
        assert len(shapes) == len(np.unique(labels))
        assert shapely.is_valid(shapes).all()
        assert shapely.area(shapes).sum() == pytest.approx(labels.size)
        assert shapely.union_all(shapes).area == pytest.approx(labels.size)
    export(labelled(discs()), "qupath", tmp_path / "exact")
    export(labelled(discs()), "qupath", tmp_path / "simple", simplify=2)
    assert (tmp_path / "simple").stat().st_size < (tmp_path / "exact").stat().st_size / 3


@pytest.mark.parametrize("simplify", [1, 2.5, 9, 1000])
def test_simplified_borders_never_cross(simplify, tmp_path, monkeypatch):
    monkeypatch.setattr(outlines, "_MOST_SPECKLED_LABELS", 0)  # Specks make the hard cases.
    for seed in range(60):
        labels, factor = speckle(seed) + 1, 1 + seed % 3
        if seed % 2:
            labels = median_filter(np.random.default_rng(seed).integers(1, 4, (40, 50)), 3)
        height, width = np.array(labels.shape) * factor - (factor - 1)
        result = labelled(labels, reduction=factor, full_shape=(height, width))
        export(result, "qupath", tmp_path / "x", simplify=simplify)
        shapes = [shapely.geometry.shape(f["geometry"]) for f in features(tmp_path / "x")]
        assert shapely.is_valid(shapes).all()
        assert shapely.coverage_is_valid(shapes)
        assert shapely.area(shapes).sum() == shapely.union_all(shapes).area == height * width


@pytest.mark.parametrize("simplify", [1, 2, 5])
def test_simplified_borders_stay_near_the_exact_ones(simplify, tmp_path):
    borders = []
    for amount in 0, simplify:
        export(labelled(discs()), "qupath", tmp_path / "x", simplify=amount)
        shapes = [shapely.geometry.shape(f["geometry"]) for f in features(tmp_path / "x")]
        borders.append(shapely.boundary(shapes))
    assert shapely.hausdorff_distance(*borders).max() <= 1.5 * simplify


def test_names_stay_text_in_svg(tmp_path):
    names = ["</title><script>x()</script>", "a&b\x00", "葉"]
    save(labelled(discs(), 3, names), tmp_path / "x.svg")
    elements = list(ElementTree.parse(tmp_path / "x.svg").iter())
    assert {element.tag.split("}")[1] for element in elements} == {"svg", "path", "title"}
    titles = [element.text for element in elements if element.tag.endswith("title")]
    assert titles == [names[0], "a&b\\x00", "葉"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium to render")
def test_svg_renders_with_the_exact_palette_and_no_gaps(tmp_path):
    from playwright.sync_api import sync_playwright

    def render(result, width, simplify=0, smooth=False):
        export(result, "svg", tmp_path / "x", simplify=simplify)
        text = (
            (tmp_path / "x")
            .read_bytes()
            .replace(b"crispEdges", b"auto" if smooth else b"crispEdges")
        )
        source = f"data:image/svg+xml;base64,{base64.b64encode(text).decode()}"
        page.set_content(f'<body style="margin:0"><img width={width} src="{source}">')
        return np.asarray(
            Image.open(BytesIO(page.screenshot(omit_background=True))).convert("RGBA")
        )

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 400, "height": 300})
        labels = discs()
        labels[:20, :20] = np.resize(speckle(1), (20, 20))
        result = labelled(labels)
        picture = render(result, 120)[:90, :120]
        assert np.array_equal(picture[..., 3] > 0, labels > 0)
        assert np.array_equal(picture[labels > 0, :3], result.palette[labels[labels > 0] - 1])

        result = labelled(labels + 1)
        for simplify in 0, 2:
            picture = render(result, 332, simplify)[:249, :332]
            colors = {(*color, 255) for color in result.palette.tolist()}
            assert set(map(tuple, picture.reshape(-1, 4).tolist())) == colors
            assert render(result, 332, simplify, smooth=True)[:249, :332, 3].min() == 255


def mapped(rows_go):
    """With no reference system. `rows_go` is 1 for a south-up raster."""
    grid = (2, 0, 0, 500, 0, 2 * rows_go, 0, 700, *[0] * 7, 1)
    return Georeference(((34264, 12, 16, grid, True),))


@pytest.mark.parametrize("rows_go", [-1, 1])
def test_qgis_shells_run_anticlockwise_and_no_system_is_made_up(rows_go, tmp_path):
    export(labelled(discs() + 1, georeference=mapped(rows_go)), "qgis", tmp_path / "x")
    shapes = [shapely.geometry.shape(f["geometry"]) for f in features(tmp_path / "x")]
    polygons = shapely.get_parts(shapes)
    holes = [ring for polygon in polygons for ring in polygon.interiors]
    assert all(polygon.exterior.is_ccw for polygon in polygons)
    assert holes
    assert not any(ring.is_ccw for ring in holes)
    system = json.loads((tmp_path / "x").read_text())["crs"]["properties"]["name"]
    assert not rasterio.CRS.from_user_input(system).is_geographic


@pytest.mark.parametrize("reduction", [1, 3])
def test_a_label_too_large_for_gdal_is_several_features(reduction, tmp_path, monkeypatch):
    monkeypatch.setattr("huecut.io.write.geojson.MOST_POINTS", 300)
    labels = np.random.default_rng(0).choice(4, (60, 80), p=[0.05, 0.8, 0.1, 0.05])
    export(labelled(labels, georeference=mapped(-1), reduction=reduction), "qgis", tmp_path / "x")
    found = features(tmp_path / "x")
    shapes = [shapely.geometry.shape(f["geometry"]) for f in found]
    assert shapely.get_num_coordinates(shapes).max() <= 300
    assert (shapely.area(shapes) / 4).tolist() == [f["properties"]["area"] for f in found]
    assert sum(f["properties"]["share"] for f in found) == pytest.approx(1)
    grid = rasterio.Affine(2 * reduction, 0, 500, 0, -2 * reduction, 700)
    painted = [(f["geometry"], f["properties"]["label"]) for f in found]
    assert np.array_equal(rasterize(painted, labels.shape, transform=grid), labels)
