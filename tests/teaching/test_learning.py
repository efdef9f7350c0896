"""What a taught model gets right, and that it is a model like any other."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from threadpoolctl import threadpool_limits

import huecut
from huecut import HuecutError, teach
from tests.teaching.scenes import LEAF, SOIL, SPOT, accuracy, blobs, lit, painted, scene, strokes_on

STORED = Path(__file__).parent / "stored"  # Add files, and never rewrite them.
IMAGES, TRUTHS = zip(*(scene(seed, 3) for seed in range(3)), strict=True)
OTHER, OTHER_TRUTH = scene(9, 3)
SHADOW = np.interp(np.arange(160), [60, 100], [1, 0.5])[:, None]
LIGHTS = [0.6, 1.7, np.array([0.75, 0.62, 0.52]), np.array([1.3, 1.6, 1.9]), 0.8 * SHADOW]


@pytest.fixture(scope="module")
def model():
    strokes = [strokes_on(TRUTHS[0]), None, strokes_on(TRUTHS[2])]
    return teach(IMAGES, strokes=strokes, names=["soil", "leaf", "spot"])


@pytest.fixture(scope="module")
def fitted():
    return huecut.Model.from_colors({"spot": SPOT, "soil": SOIL, "leaf": LEAF})


@pytest.mark.parametrize("gains", [1, *LIGHTS])
def test_classes_hold_in_other_light_without_a_false_alarm(model, gains):
    result = model.apply(lit(OTHER, gains))
    assert np.mean(result.labels == OTHER_TRUTH + 1) > 0.99
    assert result.far_share < 0.01


def test_a_new_colour_is_far_from_every_class(model):
    image = OTHER.copy()
    image[:30] = 20, 60, 250
    assert model.apply(image).far_share == pytest.approx(0.25, abs=0.01)


def test_the_table_is_that_of_the_labels(model):
    result = model.apply(OTHER)
    for row, color in enumerate([SOIL, LEAF, SPOT]):
        own = OTHER[result.labels == row + 1]
        assert result.areas[row] == len(own)
        assert result.colors[row].tolist() == np.rint(own.mean(axis=0)).tolist()
        assert (own == result.palette[row]).all(axis=1).any()
        assert np.abs(result.palette[row] - np.array(color)).max() <= 3


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (7, 9), (40, 40), (300, 300)])
@pytest.mark.parametrize("gains", [1, *LIGHTS[:4]])
def test_an_image_of_one_class_is_all_that_class(model, shape, gains):
    for value in range(3):
        truth = np.full(shape, value)
        assert accuracy(model, lit(painted(truth), gains), truth) == 1


@pytest.mark.parametrize("kind", ["strokes", "truth"])
def test_steady_light_keeps_weak_and_strong_stain_apart(kind):
    stains = [255 * np.exp(-density * np.array([0.27, 0.57, 0.78])) for density in (0.1, 0.7, 1.0)]
    marks = [strokes_on(truth) if kind == "strokes" else truth for truth in TRUTHS]
    model = teach([painted(truth, stains) for truth in TRUTHS], **{kind: marks}, light="steady")
    for truth in OTHER_TRUTH, *(np.full((80, 80), value) for value in range(3)):
        assert accuracy(model, painted(truth, stains, seed=1), truth) > 0.98
    assert model.apply(lit(painted(OTHER_TRUTH, stains), 0.3)).far_share > 0.2


@pytest.mark.parametrize("kind", ["strokes", "truth"])
@pytest.mark.parametrize("levels", [(100, 120), (40, 200), (200, 235)])
def test_classes_that_differ_only_in_brightness_are_right_in_unchanged_light(kind, levels):
    y, x = np.mgrid[:500, :500]
    truth = (np.hypot(y - 200, x - 220) < 150).astype(np.uint8)
    image = painted(truth, levels)
    model = teach(image, **{kind: strokes_on(truth) if kind == "strokes" else truth})
    assert accuracy(model, image[::-1].copy(), truth[::-1]) > 0.98


def test_texture_alone_tells_classes_apart():
    def textured(truth, seed):
        noise = np.random.default_rng(seed).normal(size=truth.shape)
        grain = np.where(truth, 12 * noise, 85 * gaussian_filter(noise, 2))
        return (120 + grain).astype(np.uint8)

    first, second = (blobs(seed, (200, 200), size=20) for seed in (0, 1))
    model = teach(textured(first, 0), strokes=strokes_on(first))
    assert accuracy(model, textured(second, 1), second) > 0.94


def test_specks_and_threads_are_not_outvoted():
    truth = np.zeros((200, 200), np.uint8)
    truth[5:120:23, 5::19], truth[140::25] = 1, 1
    colors = [LEAF, (90, 135, 55)]
    model = teach(painted(truth, colors), truth=truth)
    found = model.apply(painted(truth.T, colors, seed=1)).labels == 2
    assert (found & (truth.T == 1)).sum() / (found | (truth.T == 1)).sum() > 0.98
    assert found.T[5:120:23, 5::19].mean() > 0.9


@pytest.mark.parametrize(("noise", "share"), [(4, 0.5), (14, 1)])
def test_the_vote_mends_clear_borders_and_spares_faint_ones(noise, share):
    first, second = (blobs(seed, (200, 200), size=20) for seed in (0, 1))
    colors = [LEAF, (72, 144, 58)]
    model = teach(painted(first, colors, noise), truth=first)
    rule = replace(model.predictor.rule, pull=np.array(0, np.float32))
    alone = replace(model, predictor=replace(model.predictor, rule=rule))
    image = painted(second, colors, noise, seed=1)
    assert 1 - accuracy(model, image, second) < share * (1 - accuracy(alone, image, second))


def test_a_class_may_have_colours_on_both_sides_of_another():
    colors = [(200, 60, 60), (125, 60, 135), (60, 60, 200)]
    model = teach([painted(truth, colors) for truth in TRUTHS], truth=[t == 1 for t in TRUTHS])
    assert accuracy(model, painted(OTHER_TRUTH, colors), OTHER_TRUTH == 1) > 0.98


@pytest.mark.parametrize(("bands", "scale"), [(1, 1), (1, 16), (3, 257), (2, 1), (5, 16), (40, 1)])
def test_grey_deep_and_many_bands(bands, scale, tmp_path):
    colors = np.tile(np.linspace(60, 150, bands), (2, 1))
    colors[1, -1] += 80  # The last band alone tells them apart.

    def image(seed):
        levels = painted(blobs(seed), colors, seed=seed).squeeze()
        return levels if scale == 1 else levels * np.uint16(scale)

    teach([image(0), image(1)], strokes=[strokes_on(blobs(0)), None], bands="all").save(
        path := tmp_path / "model.json"
    )
    assert accuracy(huecut.load_model(path), image(5), blobs(5)) > 0.98


def test_a_colour_model_is_made_proof_against_light(fitted):
    model, truth = teach(IMAGES, model=fitted), np.array([1, 2, 0])[OTHER_TRUTH]
    assert model.names == fitted.names
    assert min(accuracy(model, lit(OTHER, gains), truth) for gains in LIGHTS) > 0.99


def test_a_models_exclusions_and_options_are_kept(fitted):
    given = fitted.exclude("leaf").with_options(min_size=5)
    model = teach(IMAGES, model=given)
    assert (model.names, model.settings.min_size) == (given.names, 5)
    assert np.mean(model.apply(lit(OTHER, 0.6)).labels == given.apply(OTHER).labels) > 0.99


def test_a_models_class_that_the_images_lack_is_still_found(fitted):
    model = teach([scene(seed)[0] for seed in range(2)], model=fitted)
    assert accuracy(model, OTHER, np.array([1, 2, 0])[OTHER_TRUTH]) > 0.95


@pytest.mark.parametrize(
    ("mark", "names"), [(2, ("soil", "leaf")), (3, ("soil", "leaf", "class 3"))]
)
def test_strokes_win_over_the_model(mark, names):
    given = huecut.Model.from_colors({"soil": SOIL, "leaf": LEAF})  # It takes spots for soil.
    strokes = [mark * (strokes_on(TRUTHS[0]) == 3), None, None]
    model = teach(IMAGES, model=given, strokes=strokes)
    assert model.names == names
    assert accuracy(model, OTHER, np.minimum(OTHER_TRUTH, mark - 1)) > 0.98


def test_edits(model):
    labels = model.apply(OTHER).labels
    merged = model.merge(["leaf", "spot"], "plant").rename({"soil": "ground"})
    assert np.array_equal(merged.apply(OTHER).labels == merged.label_of("plant"), labels > 1)
    assert np.array_equal(model.exclude("soil").apply(OTHER).labels == 0, labels == 1)
    with pytest.raises(HuecutError, match="a taught class cannot be split"):
        model.split("leaf")


def test_a_saved_model_is_small_and_the_same(model, tmp_path):
    model.save(path := tmp_path / "model.json")
    loaded, image = huecut.load_model(path), lit(OTHER, 0.25)
    assert path.stat().st_size < 60_000
    assert json.loads(path.read_text())["version"] == 2
    assert loaded.to_json() == model.to_json() == pickle.loads(pickle.dumps(model)).to_json()
    assert np.array_equal(loaded.predictor.rule.weights, model.predictor.rule.weights)
    assert loaded.apply(image).far_share == model.apply(image).far_share


@pytest.mark.parametrize(
    "change",
    [
        lambda rule: rule["weights"].pop(),
        lambda rule: rule["offsets"].pop(),
        lambda rule: [row.pop() for row in rule["weights"]],
        lambda rule: [row.pop() for row in rule["mixing"]],
        lambda rule: [row.pop() for row in rule["product_weights"]],
        lambda rule: [row.pop() for row in rule["ratio_weights"]],
        lambda rule: rule.update(pull=[1, 2]),
        lambda rule: rule.update(offsets=[[each] for each in rule["offsets"]]),
        lambda rule: rule.update(offsets=[float("nan")] * len(rule["offsets"])),
        lambda rule: rule.update(light="dim"),
    ],
)
def test_a_damaged_rule_is_refused(model, tmp_path, change):
    stored = json.loads(model.to_json())
    change(stored["rule"])
    (path := tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(HuecutError, match="the model is damaged"):
        huecut.load_model(path)


def test_teaching_gives_the_same_model_on_any_number_of_threads():
    texts = set()
    for threads in 1, 4:
        with huecut.limit_threads(threads), threadpool_limits(threads):
            texts.add(teach(IMAGES, truth=TRUTHS).to_json())
    assert len(texts) == 1


def test_held_out_scores_tell_learnable_classes_from_others(model):
    checks = huecut.cross_validate(model)
    marked = sum(np.bincount(strokes_on(TRUTHS[i]).ravel())[1:] for i in (0, 2))
    assert [(c.label, c.name, c.marks, c.pixels, c.images) for c in checks] == [
        (label, model.names[label - 1], (str(label),), marked[label - 1], 2) for label in (1, 2, 3)
    ]
    assert min(check.iou for check in checks) > 0.98
    # Each image by itself can be learnt, but they disagree, and only holding one out shows it.
    swapped = teach(IMAGES[:2], truth=[TRUTHS[0], np.array([0, 2, 1])[TRUTHS[1]]])
    assert [round(check.recall, 1) for check in huecut.cross_validate(swapped)] == [1, 0, 0]
    merged = huecut.cross_validate(swapped.merge([2, 3]))
    assert (merged[0].marks, round(merged[0].iou, 1)) == (("1", "2"), 1)


def test_one_marked_pixel_cannot_be_held_out():
    strokes = strokes_on(TRUTHS[0]) % 3
    strokes[tuple(np.argwhere(strokes_on(TRUTHS[0]) == 3)[0])] = 3
    checks = huecut.cross_validate(teach(IMAGES[0], strokes=strokes))
    assert [check.recall and round(check.recall) for check in checks] == [1, 1, None]


def test_only_a_newly_taught_model_can_be_checked(model, fitted, tmp_path):
    model.save(path := Path(tmp_path, "model.json"))
    for other in fitted, huecut.load_model(path):
        with pytest.raises(HuecutError, match="only a model that teach has just made"):
            huecut.cross_validate(other)


def test_images_of_one_class_each_teach_an_image_of_all():
    truths = [np.full((64, 64), value) for value in range(3)]
    model = teach([painted(truth) for truth in truths], truth=truths)
    assert accuracy(model, lit(OTHER, 0.6), OTHER_TRUTH) > 0.97


def test_narrow_deep_data_has_its_true_colours_in_the_table(tmp_path):
    image = 20_000 + 16 * IMAGES[0].astype(np.uint16)
    teach(image, truth=TRUTHS[0]).save(path := tmp_path / "model.json")
    model = huecut.load_model(path)
    result = model.apply(image)
    assert result.provenance.working_range is not None
    means = np.array([image[TRUTHS[0] == value].mean(axis=0) / 257 for value in range(3)])
    for table in model.summary, result:
        assert np.abs(table.colors - means).max() <= 1
    assert result.far_share < 0.01
    again = teach(image, model=model)
    assert np.abs(again.summary.colors - means).max() <= 1


def test_a_stored_model_of_format_2_gives_the_labels_that_it_did():
    model = huecut.load_model(STORED / "2-taught.json")
    assert model.names == ("soil", "leaf", "spot")
    # Colours between the classes', so that a change to any feature moves some borders.
    image, labels = (np.asarray(Image.open(STORED / f"{name}.png")) for name in ("image", "labels"))
    assert np.mean(model.apply(image).labels == labels) > 0.999
