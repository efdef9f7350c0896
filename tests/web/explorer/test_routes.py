"""The explorer's server over real HTTP, against the library and the commands."""

import zipfile
from io import BytesIO
from urllib.parse import unquote

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import color, data

import huecut
from huecut.io.write import FORMATS
from huecut.web.explorer.tiles import common_refinement
from tests.web.explorer.scenes import ids_of, labels_from, leaf, partitions
from tests.web.serving import connect, running


@pytest.fixture
def leaf_id(site):
    return ids_of(site)[0]


@pytest.fixture
def cup(site):
    return ids_of(site)[2]


def command_for(site, request, **options):
    reply = site.post("command", json={"request": request, **options})
    return reply.raise_for_status().json()["command"] + " -o results"


def upload(site, name, picture):
    file = BytesIO()
    Image.fromarray(picture).save(file, "PNG")
    return site.post("images", params={"name": name}, content=file.getvalue()).json()["image"]


@pytest.mark.parametrize("seed", range(5))
def test_common_refinement_has_the_fewest_parts_that_give_back_every_labelling(seed):
    rng = np.random.default_rng(seed)
    labellings = [rng.integers(0, k, 500, np.uint8) for k in rng.integers(1, 200, 6)]
    parts, tables = common_refinement(labellings)
    assert np.array_equal([table[parts] for table in tables], labellings)
    assert len(tables[0]) == np.unique(labellings, axis=1).shape[1]


@pytest.mark.parametrize("options", [{}, {"method": "hcpc", "space": "hsv"}, {"mode": "regions"}])
def test_every_stop_of_the_slider_is_the_librarys_result(site, photos, cup, options):
    stops = partitions(
        site,
        {"image": cup, **(options if "mode" in options else {"colors": options})},
        all_stops=True,
    )
    assert {None, *range(1, 17)} <= set(stops)
    regions = huecut.segment(photos / "c cup.png") if "mode" in options else None
    for count, (labels, figures) in stops.items():
        if regions:
            result = regions.cut(n_regions=count)
        else:
            result = huecut.cluster(photos / "c cup.png", n_classes=count, **options)
        assert np.array_equal(labels, result.labels)
        assert figures["areas"] == result.areas.tolist()
        assert figures["colors"] == result.colors.tolist()


@pytest.mark.parametrize("mode", ["classes", "regions"])
def test_a_grid_is_a_sample_of_the_whole(site, cup, mode):
    request = {"image": cup, "mode": mode}
    grid = {"left": 30, "top": 9, "columns": 20, "rows": 15, "step": 3}
    whole, part = partitions(site, request)[None][0], partitions(site, request, grid=grid)[None][0]
    assert np.array_equal(part, whole[10:54:3, 31:90:3])
    assert Image.open(BytesIO(site.get(f"images/{cup}/photo", params=grid).content)).size == (
        20,
        15,
    )
    assert not partitions(site, request, grid={"columns": 5, "rows": 5})[None][0].any()


EDITS = [
    {"action": "split", "labels": [2]},
    {"action": "merge", "labels": [3, 1]},
    {"action": "rename", "labels": [1], "name": "cup"},
    {"action": "exclude", "labels": [2]},
]


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"colors": {"method": "hc", "space": "luv", "count": 5}},
        {"mode": "regions", "n_regions": 7},
        {"colors": {"count": 4, "fitted_on": 2, "edits": EDITS, "fit_id": "0123abcd"}},
        {"colors": {"fitted_on": 0, "edits": EDITS[1:]}},
    ],
)
def test_the_command_gives_the_labels_on_the_page(site, cup, tmp_path, choices):
    request, colors = {"image": cup, **choices}, choices.get("colors", {})
    if shared := "edits" in colors:
        request["colors"] = colors | {"fitted_on": ids_of(site)[colors["fitted_on"]]}
        model = site.post("model", json={"request": request})
        (tmp_path / model.headers["File-Name"]).write_bytes(model.content)
    ((shown, figures),) = partitions(site, request).values()
    command = command_for(site, request, shared=shared)
    assert np.array_equal(labels_from(command, tmp_path, "c cup.png"), shown)
    areas = np.bincount(shown.ravel(), minlength=len(figures["areas"]) + 1)
    assert figures["areas"] == areas[1:].tolist()


def test_reading_options_reach_the_page_and_the_command(tmp_path):
    deep = data.coffee()[::4, ::4].astype(np.uint16) * 16
    tifffile.imwrite(
        tmp_path / "five.tif", np.dstack([deep, deep[::-1, :, :2]]), planarconfig="contig"
    )
    flags = ["--bands", "1,2,4,5", "--value-range", "0,4095"]
    with running("view", tmp_path / "five.tif", *flags) as server, connect(server.link) as site:
        (image,) = ids_of(site)
        shown = partitions(site, {"image": image}, all_stops=True)[3][0]
        command = command_for(site, {"image": image, "colors": {"count": 3}}, folder=".")
    assert np.array_equal(labels_from(command, tmp_path, "five.tif"), shown)


@pytest.mark.parametrize("mode", ["classes", "regions"])
def test_every_export_downloads(site, leaf_id, mode):
    request, files = {"image": leaf_id, "mode": mode}, {}
    for format, suffix in site.get("offer").json()["formats"].items():
        reply = site.post(f"exports/{format}", json={"request": request})
        if format == "qgis":
            assert "georeference" in reply.json()["detail"]
        else:
            assert unquote(reply.headers["File-Name"]) == f"a leaf.png{suffix}"
            files[format] = BytesIO(reply.content)
    assert {*files, "qgis"} == set(FORMATS)
    assert np.array_equal(Image.open(files["png"]), partitions(site, request)[None][0])
    assert np.array_equal(Image.open(files["colors"]).convert("RGB"), leaf())
    assert len(zipfile.ZipFile(files["masks"]).namelist()) == 4


def test_planes_hold_each_colour_at_its_hue_and_saturation(site, leaf_id, cup):
    cloud = site.get(f"images/{leaf_id}/planes").json()
    assert cloud["axes"] == ["H", "S", "Vr", "Vg", "Vb"]
    expected = color.rgb2hsv(leaf().reshape(-1, 3)[cloud["cells"]]).T[:2]
    assert expected.shape == (2, 4)
    assert np.allclose(cloud["points"][:2], 255 * expected / expected.max(1, keepdims=True), atol=1)
    assert min(site.get(f"images/{cup}/planes").json()["cells"]) >= 20 * 200


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1)])
@pytest.mark.parametrize("mode", ["classes", "regions"])
def test_the_smallest_images(site, shape, mode):
    image = upload(site, "thin.png", np.full((*shape, 3), 90, np.uint8))
    labels, _ = partitions(site, {"image": image, "mode": mode}, all_stops=True)[None]
    assert np.array_equal(labels, np.ones(shape))
    assert len(site.get(f"images/{image}/planes").json()["cells"]) == 1


def test_bad_requests_name_their_cause(site, leaf_id):
    clear = upload(site, "clear.png", np.zeros((4, 4, 4), np.uint8))
    for choices, options, cause in (
        ({"image": "a leaf.png"}, {}, "no image 'a leaf.png'"),
        ({"image": 0}, {}, "image"),
        ({"image": clear}, {}, "every pixel is left out"),
        ({"image": clear, "mode": "regions"}, {}, "every pixel is left out"),
        ({"colors": {"method": "slic"}}, {}, "method must be"),
        ({"colors": {"count": 10**6}}, {}, "from 1 to 64"),
        ({"colors": {"fit_id": "../x"}}, {}, "fit_id"),
        ({"mode": "regions", "n_regions": 10**6}, {}, "number of regions"),
        ({"colors": {"edits": [{"action": "merge", "labels": [1, 9]}]}}, {}, "no class 9"),
        ({}, {"grid": {"columns": 10**6}}, "outside the image"),
    ):
        asked = {"request": {"image": leaf_id, **choices}, **options}
        reply = site.post("tile", json=asked)
        assert (reply.status_code, cause in reply.json()["detail"]) == (400, True), reply.text


def test_bad_uploads_are_explained_and_leave_nothing(tmp_path, photos):
    whole = (photos / "c cup.png").read_bytes()
    with running("view", "--max-upload", 1, state=tmp_path) as server, connect(server.link) as site:
        for content, status, cause in (
            (b"", 400, "my.png: "),
            (b"not a picture", 400, "my.png: "),
            (whole[: len(whole) // 2], 400, "truncated"),
            (bytes(1_000_001), 413, "limit of 1 MB"),
            ((bytes(100_000) for _ in range(11)), 413, "limit of 1 MB"),  # with no length given
        ):
            reply = site.post("images", params={"name": "my.png"}, content=content)
            assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), (
                reply.text
            )
            assert str(tmp_path) not in reply.text
        assert ids_of(site) == []
        assert not list(tmp_path.glob("**/uploads/*"))
        site.post("images", params={"name": "../up.png"}, content=whole).raise_for_status()
        assert [path.parent.name for path in tmp_path.glob("**/*.png")] == ["uploads"]
