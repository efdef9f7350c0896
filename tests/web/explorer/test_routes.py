"""The explorer's server over real HTTP, against the library and the commands."""

import json
import zipfile
from io import BytesIO
from urllib.parse import unquote

import httpx
import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import color, data

import huecut
from huecut.io.write import FORMATS
from huecut.web.explorer.sheets import common_leaves
from tests.web.explorer.scenes import labels_from, leaf
from tests.web.serving import running

CUP = 2


def connect(link):
    return httpx.Client(base_url=link, trust_env=False, timeout=120)


@pytest.fixture
def site(link):
    with connect(link) as client:
        yield client


def levels(site, recipe, **options):
    """{count: (labels, level)} of a sheet, read as its format's description says."""
    reply = site.post("sheet", json={"recipe": recipe, **options})
    assert reply.status_code == 200, reply.text
    body = reply.content
    start = 4 + int.from_bytes(body[:4], "little")
    header = json.loads(body[4:start])
    shape = header["window"]["rows"], header["window"]["columns"]
    leaves = np.frombuffer(body, f"<u{header['leaf_bytes']}", np.prod(shape), start).reshape(shape)
    tables = np.frombuffer(body, "<u4", offset=start + -(-leaves.nbytes // 4) * 4)
    tables = tables.reshape(len(header["levels"]), header["n_leaves"])
    return {
        level["count"]: (table[leaves], level)
        for level, table in zip(header["levels"], tables, strict=True)
    }


def upload(site, name, picture):
    file = BytesIO()
    Image.fromarray(picture).save(file, "PNG")
    return site.post("images", params={"name": name}, content=file.getvalue()).json()["image"]


@pytest.mark.parametrize("seed", range(5))
def test_common_leaves_are_the_fewest_that_give_back_every_labelling(seed):
    rng = np.random.default_rng(seed)
    labellings = [rng.integers(0, k, 500, np.uint8) for k in rng.integers(1, 200, 6)]
    leaves, tables = common_leaves(labellings)
    assert np.array_equal([table[leaves] for table in tables], labellings)
    assert len(tables[0]) == np.unique(labellings, axis=1).shape[1]


@pytest.mark.parametrize("options", [{}, {"method": "hcpc", "space": "hsv"}, {"mode": "regions"}])
def test_every_stop_of_the_slider_is_the_librarys_result(site, photos, options):
    ladder = levels(site, {"image": CUP, **options}, ladder=True)
    assert {None, *range(1, 17)} <= set(ladder)
    regions = huecut.segment(photos / "c cup.png") if "mode" in options else None
    for count, (labels, level) in ladder.items():
        if regions:
            result = regions.cut(n_regions=count)
        else:
            result = huecut.cluster(photos / "c cup.png", n_classes=count, **options)
        assert np.array_equal(labels, result.labels)
        assert level["areas"] == result.areas.tolist()
        assert level["colors"] == result.colors.tolist()
        assert tuple(level["names"]) == result.names


@pytest.mark.parametrize("mode", ["classes", "regions"])
def test_a_window_is_a_sample_of_the_whole(site, mode):
    recipe = {"image": CUP, "mode": mode}
    window = {"left": 30, "top": 9, "columns": 20, "rows": 15, "step": 3}
    whole, part = levels(site, recipe)[None][0], levels(site, recipe, window=window)[None][0]
    assert np.array_equal(part, whole[10:54:3, 31:90:3])
    assert Image.open(BytesIO(site.get(f"images/{CUP}/photo", params=window).content)).size == (
        20,
        15,
    )
    assert not levels(site, recipe, window={"columns": 5, "rows": 5})[None][0].any()


EDITS = [
    {"action": "split", "labels": [2]},
    {"action": "merge", "labels": [3, 1]},
    {"action": "rename", "labels": [1], "name": "cup"},
    {"action": "exclude", "labels": [2]},
]


@pytest.mark.parametrize(
    "recipe",
    [
        {},
        {"method": "hc", "space": "luv", "count": 5},
        {"mode": "regions", "count": 7},
        {"count": 4, "fitted_on": CUP, "edits": EDITS},
        {"fitted_on": 0, "edits": EDITS[1:]},
    ],
)
def test_the_command_gives_the_labels_on_the_page(site, photos, tmp_path, recipe):
    recipe = {"image": CUP, **recipe}
    asked = {"recipe": recipe, "folder": str(photos), "shared": "edits" in recipe}
    command = site.post("command", json=asked).json()["command"]
    if asked["shared"]:
        model = site.post("model", json=recipe)
        (tmp_path / model.headers["File-Name"]).write_bytes(model.content)
    shown, level = levels(site, recipe)[recipe.get("count")]
    assert np.array_equal(labels_from(command, tmp_path, "c cup.png"), shown)
    assert (
        level["areas"]
        == np.bincount(shown.ravel(), minlength=9)[1:][: len(level["areas"])].tolist()
    )


def test_reading_options_reach_the_page_and_the_command(tmp_path):
    deep = data.coffee()[::4, ::4].astype(np.uint16) * 16
    tifffile.imwrite(
        tmp_path / "five.tif", np.dstack([deep, deep[::-1, :, :2]]), planarconfig="contig"
    )
    flags = ["--bands", "1,2,4,5", "--value-range", "0,4095"]
    with running("view", tmp_path / "five.tif", *flags) as server, connect(server.link) as site:
        shown = levels(site, {"image": 0}, ladder=True)[3][0]
        asked = {"recipe": {"image": 0, "count": 3}, "folder": ".", "shared": False}
        command = site.post("command", json=asked).json()["command"]
    assert np.array_equal(labels_from(command, tmp_path, "five.tif"), shown)


@pytest.mark.parametrize("mode", ["classes", "regions"])
def test_every_export_downloads(site, mode):
    recipe, files = {"image": 0, "mode": mode}, {}
    for format, suffix in site.get("offer").json()["formats"].items():
        reply = site.post(f"exports/{format}", json=recipe)
        if format == "qgis":
            assert "georeference" in reply.json()["detail"]
        else:
            assert unquote(reply.headers["File-Name"]) == f"a leaf.png{suffix}"
            files[format] = BytesIO(reply.content)
    assert {*files, "qgis"} == set(FORMATS)
    assert np.array_equal(Image.open(files["png"]), levels(site, recipe)[None][0])
    assert np.array_equal(Image.open(files["colors"]).convert("RGB"), leaf())
    assert len(zipfile.ZipFile(files["masks"]).namelist()) == 4


def test_planes_hold_each_colour_at_its_hue_and_saturation(site):
    cloud = site.get("images/0/planes").json()
    assert cloud["axes"] == ["H", "S", "Vr", "Vg", "Vb"]
    expected = color.rgb2hsv(leaf().reshape(-1, 3)[cloud["cells"]]).T[:2]
    assert expected.shape == (2, 4)
    assert np.allclose(cloud["points"][:2], 255 * expected / expected.max(1, keepdims=True), atol=1)
    assert min(site.get(f"images/{CUP}/planes").json()["cells"]) >= 20 * 200


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1)])
@pytest.mark.parametrize("mode", ["classes", "regions"])
def test_the_smallest_images(site, shape, mode):
    image = upload(site, "thin.png", np.full((*shape, 3), 90, np.uint8))
    labels, _ = levels(site, {"image": image, "mode": mode}, ladder=True)[None]
    assert np.array_equal(labels, np.ones(shape))
    assert len(site.get(f"images/{image}/planes").json()["cells"]) == 1


def test_bad_requests_name_their_cause(site):
    clear = upload(site, "clear.png", np.zeros((4, 4, 4), np.uint8))
    for asked, cause in (
        ({"recipe": {"image": 999}}, "no image 999"),
        ({"recipe": {"image": -1}}, "no image -1"),
        ({"recipe": {"image": "a leaf.png"}}, "image"),
        ({"recipe": {"image": clear}}, "every pixel is left out"),
        ({"recipe": {"image": clear, "mode": "regions"}}, "every pixel is left out"),
        ({"recipe": {"image": 0, "method": "slic"}}, "method must be"),
        ({"recipe": {"image": 0, "count": 10**6}}, "from 1 to 64"),
        ({"recipe": {"image": 0, "mode": "regions", "count": 10**6}}, "number of regions"),
        ({"recipe": {"image": 0, "edits": [{"action": "merge", "labels": [1, 9]}]}}, "no class 9"),
        ({"recipe": {"image": 0}, "window": {"columns": 10**6}}, "outside the image"),
    ):
        reply = site.post("sheet", json=asked)
        assert (reply.status_code, cause in reply.json()["detail"]) == (400, True), reply.text


def test_bad_uploads_are_explained_and_all_uploads_go_with_the_server(
    tmp_path, monkeypatch, photos
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    whole = (photos / "c cup.png").read_bytes()
    with running("view", "--max-upload", 1) as server, connect(server.link) as site:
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
        assert site.get("offer").json()["images"] == []
        assert not list(tmp_path.glob("*/*"))
        site.post("images", params={"name": "../up.png"}, content=whole).raise_for_status()
        assert [len(list(folder.iterdir())) for folder in tmp_path.iterdir()] == [1]
    assert not list(tmp_path.iterdir())
