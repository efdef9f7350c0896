import csv
import json

import numpy as np
import pytest
from PIL import Image
from skimage import data
from typer.testing import CliRunner

import huecut
from huecut.cli import app
from huecut.features.light import relit
from huecut.models.drift import ShiftEstimator, typical_colors
from tests.drawings import field, noisy

SOIL, LEAF, FOREIGN = (120, 95, 70), (70, 125, 60), (230, 90, 200)


def plot(seed, cover=0.3, stops=(0, 0, 0)):
    image = field(SOIL, (60, 50))
    image[: round(60 * cover)] = LEAF
    colors = noisy(image, 8, seed).reshape(-1, 3)
    return relit(colors, np.array(stops, float)).reshape(image.shape)


@pytest.fixture(scope="module")
def model():
    return huecut.fit([plot(seed) for seed in range(6)], n_classes=2)


@pytest.mark.parametrize("stops", [(0, 0, 0), (0.5, 0.5, 0.5), (-0.3, 0.2, -0.3), (-0.6, -0.4, 0)])
def test_the_shift_is_the_change_of_light(model, stops):
    colors = typical_colors(plot(9, stops=stops).reshape(-1, 3), np.ones(3000))
    assert ShiftEstimator(model.sample)(colors) == pytest.approx(stops, abs=0.1)


@pytest.mark.parametrize("cover", [0, 0.02, 0.3, 0.9, 1])
def test_another_light_is_drift_and_another_share_is_not(model, cover):
    for edited in model, model.exclude(1), model.split(1), model.split(2).merge([1, 2]):
        assert edited.apply(plot(9, cover)).drift < 0.6
        assert edited.apply(plot(9, cover, (-0.15, 0.15, -0.15))).drift > 1.5
        assert edited.apply(plot(9, cover, (0.5, 0.5, 0.5))).drift > 1.5


def test_light_that_varied_in_the_study_is_no_drift(tmp_path):
    images = [plot(seed, stops=[each] * 3) for seed, each in enumerate(np.linspace(-0.5, 0.5, 8))]
    huecut.fit(images, n_classes=2).save(tmp_path / "model.json")
    model = huecut.load_model(tmp_path / "model.json")
    assert model.apply(plot(9, stops=(0.45, 0.45, 0.45))).drift < 1
    assert model.apply(plot(9, stops=(-0.2, 0.2, -0.2))).drift > 1
    assert huecut.fit(images[::-1], n_classes=2).shifts.tolist() == model.shifts.tolist()


def test_foreign_colors_are_drift(model):
    image = plot(9)
    image[30:] = FOREIGN
    assert model.apply(image).drift > 2


def test_a_model_of_one_image_has_a_drift_too():
    model = huecut.cluster(plot(0), n_classes=2).model
    assert model.apply(plot(9, 0.6)).drift < 1 < model.apply(plot(9, stops=(-0.3, 0.3, -0.3))).drift


@pytest.mark.parametrize("bands", [1, 2, 6])
def test_other_bands_drift_alike(bands):
    def stack(seed, gain=1.0):
        return (np.dstack([plot(seed), plot(seed + 50)])[..., :bands] * gain).astype(np.uint8)

    model = huecut.fit([stack(seed) for seed in range(4)], n_classes=2, bands="all")
    assert model.apply(stack(9)).drift < 1 < model.apply(stack(9, 1.4)).drift


def test_the_remedy_works(model):
    images, other = [plot(seed) for seed in range(3)], plot(9, stops=(0.3, 0.6, 0.4))
    assert huecut.teach(images, model=model).apply(other).drift < 1 < model.apply(other).drift
    steady = huecut.teach(images, model=model, light="steady")
    assert steady.apply(plot(9, 0.8)).drift < 1 < steady.apply(other).drift


def test_there_is_none_without_a_model_or_pixels(model):
    assert huecut.cluster(plot(0)).drift is None
    assert model.apply(plot(0), mask=np.zeros((60, 50), bool)).drift == 0


@pytest.mark.parametrize("shifts", [[], [[0, 0, 0]], [[0, 0], [0, 0]], [[0, 0, 1e99]] * 2, "x"])
def test_damaged_shifts_are_refused(model, tmp_path, shifts):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(json.loads(model.to_json()) | {"image_shifts": shifts}))
    with pytest.raises(huecut.HuecutError, match="damaged"):
        huecut.load_model(path)


def test_the_command_shows_drift_and_names_the_remedy(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.rename({1: "drift"}).save("model.json")
    images = {"same.png": plot(9), "green.png": plot(9, stops=(-0.3, 0.2, -0.3))}
    for name, image in images.items():
        Image.fromarray(image).save(name)
        ran = CliRunner().invoke(app, ["apply", "model.json", name, "-o", name[:-4]])
        with (tmp_path / name[:-4] / "percent.csv").open(encoding="utf-8-sig") as file:
            [row] = csv.DictReader(file)
        drift = model.apply(image).drift
        assert float(row["drift"]) == drift
        assert "drift (class)" in row
        assert f"drift {drift:.2f}" in ran.output
        assert ("huecut teach --model" in ran.output) == (name == "green.png")


def test_a_grey_image_has_drifted_from_coloured_ones_however_pale():
    slide = data.immunohistochemistry()[::4, ::4]
    grey = slide[..., 0]
    assert huecut.fit(slide).apply(grey).drift >= 1
    assert huecut.fit(grey).apply(grey).drift < 1
    with_white = np.pad(slide, ((0, 60), (0, 0), (0, 0)), constant_values=255)
    assert huecut.fit(with_white).apply(with_white[-60:]).drift < 1


@pytest.mark.parametrize("bands", [2, 3, 4, 6, 12])
def test_no_exposure_that_was_taught_is_far_in_any_number_of_bands(bands):
    truth = np.arange(40 * 40).reshape(40, 40) // 800
    levels = np.array([np.linspace(107, 112, bands), np.linspace(25, 70, bands)])
    image = np.uint8(levels[truth] + np.random.default_rng(0).normal(0, 1.5, (40, 40, bands)))
    model = huecut.teach(image, truth=truth, bands="all")
    for stops in np.linspace(-1, 1, 9):
        lit = relit(image.reshape(-1, bands), np.full(bands, stops)).reshape(image.shape)
        assert model.apply(lit).far_share < 0.01
