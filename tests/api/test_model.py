import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from skimage import data

import huecut
from huecut.clustering.methods import METHODS
from tests.drawings import field, noisy

SOIL, LEAF, GLASS, RUST = (110, 80, 50), (50, 150, 50), (245, 245, 245), (230, 90, 200)
STORED = Path(__file__).parent / "models"


def plot(leaf_rows, seed=0):
    """60x50: `leaf_rows` of leaf, 5 rows of glass, the rest soil."""
    image = field(SOIL, (60, 50))
    image[:leaf_rows], image[55:] = LEAF, GLASS
    return noisy(image, 3, seed)


@pytest.fixture(scope="module")
def model():
    fitted = huecut.fit(plot(10 + seed, seed) for seed in range(5))
    return fitted.rename({1: "soil", 2: "leaf", 3: "glass"})


def test_a_study_has_one_row_for_every_class(model):
    assert model.summary.areas.tolist() == [10750, 3000, 1250]
    result = model.apply(plot(0, seed=9))
    assert result.areas.tolist() == [2750, 0, 250]
    assert result.names == ("soil", "leaf", "glass")
    assert np.abs(result.colors.astype(int) - [SOIL, LEAF, GLASS]).max() <= 1
    assert result.far_share == 0


@pytest.mark.parametrize("excluded", [[], ["soil"], ["leaf"], ["glass"]])
def test_foreign_colors_are_far_whichever_class_they_land_in(model, excluded):
    image = plot(10)
    image[20:26] = RUST
    assert model.exclude(excluded).apply(image).far_share == pytest.approx(0.1)


@pytest.mark.parametrize("ordinary", [plot(20), data.coffee()[::5, ::5]], ids=["flat", "photo"])
def test_a_class_in_one_image_of_500_survives(ordinary):
    def images():
        for seed in range(500):
            image = noisy(ordinary, 1, seed)
            if seed == 123:
                image[30:36, 30:36] = RUST
            yield image

    fitted = huecut.fit(images())
    rust = fitted.apply(field(RUST, (1, 1))).labels.item()
    assert fitted.summary.areas[rust - 1] == 36


def test_edits(model):
    image = plot(20)
    tissue = model.exclude("glass").apply(image)
    assert tissue.shares.tolist() == [35 / 55, 20 / 55]
    assert (tissue.labels[55:] == 0).all()
    merged = model.merge(["glass", 2])
    assert (merged.names, merged.apply(image).areas.tolist()) == (("soil", "leaf"), [1750, 1250])
    pieces = model.split("soil", 3).exclude("glass")
    assert sorted(pieces.names) == ["leaf", "soil 1", "soil 2", "soil 3"]
    assert (np.diff(pieces.summary.areas) <= 0).all()
    areas = dict(zip(pieces.names, pieces.apply(image).areas, strict=True))
    assert (areas.pop("leaf"), sum(areas.values())) == (1000, 1750)
    assert min(areas.values()) > 100


def test_splitting_undoes_a_merge(model):
    again = model.merge(["soil", "leaf"], "ground").split("ground")
    assert again.names == ("ground 1", "ground 2", "glass")
    assert np.array_equal(again.apply(plot(20)).labels, model.apply(plot(20)).labels)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda model: model.rename({4: "x"}), "no class 4"),
        (lambda model: model.rename({1: "leaf"}), "two classes"),
        (lambda model: model.rename({1: "a\nb"}), "one line"),
        (lambda model: model.merge(["leaf", 2]), "two different"),
        (lambda model: model.exclude([1, 2, 3]), "every class"),
        (lambda model: huecut.fit(field(0)).split(1), "too few colours"),
        (lambda model: huecut.fit([]), "no images"),
        (lambda model: huecut.fit([plot(1)] * 2, masks=[None]), "fewer masks"),
        (lambda model: huecut.fit(plot(1), masks=np.zeros((60, 50), bool)), "left out"),
        (lambda model: huecut.Model.from_colors({"a": "red", "b": "#f00"}), "the same"),
    ],
)
def test_refusals_name_the_cause(model, edit, named):
    with pytest.raises(huecut.HuecutError, match=named):
        edit(model)


def test_a_dark_first_image_does_not_set_a_lists_scale():
    bright = plot(20).astype(np.uint16) * 16
    fitted = huecut.fit([bright // 8, bright])
    assert fitted.settings.reading.value_range == (0, 4095)
    assert huecut.fit(iter([bright // 8, bright])).to_json() == fitted.to_json()


def test_own_colours():
    own = huecut.Model.from_colors({"leaf": "#3a8d2c", "glass": "white", "soil": (100, 70, 40)})
    assert own.apply(plot(20)).areas.tolist() == [1000, 250, 1750]
    assert own.exclude("glass").names == ("leaf", "soil")


def test_masks_leave_pixels_out_of_the_fit():
    tissue = np.arange(60)[:, None].repeat(50, axis=1) < 55
    assert huecut.fit([plot(9), plot(9)], masks=[tissue, tissue]).summary.areas.tolist() == [
        4600,
        900,
    ]


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_labels_every_colour_as_before(method, tmp_path):
    photos = [data.astronaut()[::4, ::4], data.coffee()[::4, ::4]]
    fitted = huecut.fit(photos, method=method, n_classes=5, ignore="black", tolerance=2)
    edited = fitted.rename({1: "größte"}).split(2).merge([3, 4]).exclude(5)
    edited.save(tmp_path / "model.json")
    unseen = np.random.default_rng(0).integers(0, 256, (80, 80, 3), np.uint8)
    before = edited.apply(unseen)
    for copy in huecut.load_model(tmp_path / "model.json"), pickle.loads(pickle.dumps(edited)):
        after = copy.apply(unseen)
        assert np.array_equal(after.labels, before.labels)
        assert (after.names, after.far_share) == (before.names, before.far_share)
        assert after.drift == before.drift
        assert copy.to_json() == edited.to_json()
    assert np.array_equal(edited.apply(unseen[7:9, 3:]).labels, before.labels[7:9, 3:])


@pytest.mark.parametrize("method", METHODS)
def test_models_of_format_1_still_open(method):
    """These files were written once, and must never be written again."""
    stored = huecut.load_model(STORED / f"1-{method}.json")
    assert stored.names == ("soil", "leaf")
    swatches = np.uint8([[SOIL, LEAF, GLASS]])
    assert stored.apply(swatches).labels.tolist() == [[1, 2, 0]]


def test_a_color_model_of_format_2_still_opens():
    """This file too was written once. Its images differed in exposure, and not in balance."""
    stored = huecut.load_model(STORED / "2-auto.json")
    assert stored.apply(np.uint8([[SOIL, LEAF, GLASS]])).labels.tolist() == [[1, 2, 0]]
    assert stored.shifts.shape == (3, 3)
    assert stored.apply(plot(20)).drift < 1 < stored.apply(np.uint8(plot(20) * [0.9, 1, 0.9])).drift
    assert json.loads(stored.to_json()) == json.loads((STORED / "2-auto.json").read_text())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_edited_in_a_windows_editor_opens(model, tmp_path, encoding):
    path = tmp_path / "model.json"
    path.write_text(model.to_json().replace("leaf", "Blätter"), encoding, newline="\r\n")
    assert huecut.load_model(path).names == ("soil", "Blätter", "glass")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "not a huecut model"),
        (lambda text: "[1]", "not a huecut model"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer huecut"),
        (lambda text: text.replace("Gaussians", "Popen"), "damaged"),
    ],
)
def test_a_bad_file_is_named(model, tmp_path, change, named):
    path = tmp_path / "model.json"
    path.write_text(change(model.to_json()))
    with pytest.raises(huecut.HuecutError, match=f"model.json: .*{named}"):
        huecut.load_model(path)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_with_any_one_value_damaged_is_refused_or_sound(method, tmp_path):
    def places(value):
        keys = list(value) if isinstance(value, dict) else {0, len(value) - 1} if value else []
        for key in keys:
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    stored, path = json.loads((STORED / f"1-{method}.json").read_text()), tmp_path / "model.json"
    refused = 0
    for parent, key in places(stored):
        original = parent[key]
        for parent[key] in None, -7, 10**6, "x":
            path.write_text(json.dumps(stored))
            try:
                result = huecut.load_model(path).apply(plot(20)[::4, ::4])
            except huecut.HuecutError:
                refused += 1
            else:
                assert result.labels.max() <= len(result.names)
        parent[key] = original
    assert refused > 100
