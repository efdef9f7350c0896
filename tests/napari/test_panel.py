"""The plugin in a real napari window, against huecut's own calls and drawn truth."""

import threading

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from skimage import data, draw

import huecut

PLACED = {"scale": (0.5, 0.5), "translate": (30, -10), "rotate": 20, "units": ("um", "um")}


def seeds(count=3):
    """Green discs on a brown ground, and where they are."""
    truth = np.zeros((96, 128), bool)
    for index in range(count):
        truth[draw.disk((30 + 12 * index, 20 + 28 * index), 10)] = True
    noise = np.random.default_rng(count).normal(0, 3, (*truth.shape, 3))
    image = np.where(truth[..., None], (60, 170, 70), (130, 90, 60)) + noise
    return image.astype(np.uint8), truth


def assert_lies_on(labels, index, image, image_index):
    np.testing.assert_allclose(
        labels.data_to_world(index), image.data_to_world(image_index), atol=1e-6
    )


def test_buttons_wait_for_what_they_need(viewer, user):
    def enabled():
        return {text for text, button in user.panel.buttons.items() if button.enabled}

    assert enabled() == {"Load…"}
    viewer.add_image(seeds()[0])
    assert enabled() == {"Load…", "Find classes", "Find regions", "New strokes"}
    viewer.layers.clear()
    assert enabled() == {"Load…"}


def test_classes_and_regions_are_those_of_the_library(viewer, user):
    photo = data.coffee()[::2, ::2]
    viewer.add_image(photo, name="cup")
    user.press("Find classes")
    np.testing.assert_array_equal(viewer.layers["cup classes"].data, huecut.cluster(photo).labels)
    user.press("Find classes", n_classes=2)
    user.press("Find regions", detail=0.7)
    assert [layer.name for layer in viewer.layers] == ["cup", "cup classes", "cup regions"]
    expected = huecut.cluster(photo, n_classes=2)
    np.testing.assert_array_equal(viewer.layers[1].data, expected.labels)
    np.testing.assert_allclose(viewer.layers[1].features["share"], expected.shares)
    np.testing.assert_array_equal(viewer.layers[2].data, huecut.segment(photo, detail=0.7).labels)


def test_objects_lie_on_the_image_and_are_measured_in_its_units(viewer, user, tmp_path):
    image, truth = seeds()
    affine = [[0, 2, 5], [2, 0, 7], [0, 0, 1]]
    source = viewer.add_image(image, name="tray", affine=affine, **PLACED | {"scale": (3, 3)})
    user.press("Find classes")
    user.press("Find objects", of_class=[1])
    user.press("Find objects", of_class=[2])
    objects = viewer.layers["tray objects"]
    np.testing.assert_array_equal(objects.data > 0, truth)
    assert_lies_on(objects, (42, 48), source, (42, 48))
    assert objects.units == source.units
    assert "3 objects" in user.panel.report.value
    user.press("Save table…", tmp_path / "seeds.csv")
    table = pd.read_csv(tmp_path / "seeds.csv")
    assert table["label"].tolist() == objects.features["index"].tolist() == [1, 2, 3]
    assert table["physical_area"].sum() == pytest.approx(truth.sum() * 36)


def test_every_kind_of_layer(viewer, user):
    image, truth = seeds()
    kinds = {
        "grey": image[..., 1],
        "12-bit": image[..., 1].astype(np.uint16) * 16,
        "boolean": truth,
        "float": image / 255,
        "RGBA": np.dstack([image, np.full(truth.shape, 255, np.uint8)]),
        "Dask": da.from_array(image, chunks=(40, 40, 3)),
        "multiscale": [da.from_array(image), da.from_array(image[::2, ::2])],
    }
    for name, pixels in kinds.items():
        user.press("Find classes", image=viewer.add_image(pixels, name=name, visible=False))
        np.testing.assert_array_equal(viewer.layers[f"{name} classes"].data, truth + 1, name)
    user.press("Find objects", of_class=[2])
    assert viewer.layers["multiscale objects"].data.max() == 3


@pytest.mark.parametrize("is_pyramid", [True, False])
def test_a_huge_layer_is_read_reduced_and_says_so(viewer, user, monkeypatch, is_pyramid):
    image, truth = seeds()
    monkeypatch.setattr("huecut.napari.planes.MOST_PIXELS", truth.size)
    full = da.from_array(image.repeat(4, 0).repeat(4, 1))
    levels = [full[::step, ::step] for step in (1, 2, 4, 8)]
    source = viewer.add_image(levels if is_pyramid else full, name="slide", **PLACED)
    user.press("Find classes")
    classes = viewer.layers["slide classes"]
    np.testing.assert_array_equal(classes.data, truth + 1)
    assert_lies_on(classes, (10, 20), source, np.add((40, 80), 1.5 if is_pyramid else 0))
    assert "1/4 of full resolution" in user.panel.report.value


def test_a_stack_by_the_plane_and_whole(viewer, user, tmp_path):
    images, truths = map(np.stack, zip(*map(seeds, (1, 0, 3)), strict=True))
    source = viewer.add_image(images, name="film", scale=(5, 1, 1), translate=(100, 0, 0))
    viewer.dims.set_point(0, 110)
    user.press("Find classes")
    np.testing.assert_array_equal(viewer.layers["film classes"].data, truths[2:] + 1)
    assert_lies_on(viewer.layers["film classes"], (0, 4, 4), source, (2, 4, 4))
    assert viewer.dims.point[0] == 110

    viewer.dims.set_point(0, 100)
    user.press("Find classes")
    assert_lies_on(viewer.layers["film classes"], (0, 4, 4), source, (0, 4, 4))

    user.press("Find classes", all_planes=True)
    np.testing.assert_array_equal(viewer.layers["film classes"].data, truths + 1)
    user.press("Find objects", of_class=[2])
    numbers = [np.unique(page).tolist() for page in viewer.layers["film objects"].data]
    assert numbers == [[0, 1], [0], [0, 2, 3, 4]]
    user.press("Save table…", tmp_path / "film.csv")
    assert pd.read_csv(tmp_path / "film.csv")["axis_0"].tolist() == [0, 2, 2, 2]


def test_teaching_from_paint_then_saving_loading_and_applying(viewer, user, tmp_path):
    image, truth = seeds()
    viewer.add_image(image, name="tray", **PLACED)
    user.press("New strokes")
    strokes = viewer.layers["strokes"]
    for step in range(10):
        strokes.paint((85, 10 + 8 * step), 1)
        strokes.paint((42, 43 + step), 2)
    user.press("Teach", names="soil, seed")
    assert (viewer.layers["tray classes"].data == truth + 1).mean() > 0.98
    assert viewer.layers.selection.active == strokes == viewer.layers[-1]
    assert strokes.mode == "paint"
    assert not viewer.layers["tray classes"].editable
    user.press("Save…", tmp_path / "model.json")
    model = huecut.load_model(tmp_path / "model.json")
    assert model.names == ("soil", "seed")

    user.press("Find classes", n_classes=3)
    later = seeds(4)[0] // 4 * 3
    layer = viewer.add_image(later, name="later")
    user.press("Load…", tmp_path / "model.json")
    user.press("Apply", image=layer)
    np.testing.assert_array_equal(viewer.layers["later classes"].data, model.apply(later).labels)
    assert "seed" in user.panel.report.value


@pytest.mark.parametrize("is_flat", [True, False])
def test_strokes_count_where_they_are_seen(viewer, user, is_flat):
    """On a layer of another size, scale and position, and on one plane of a stack."""
    images, truths = map(np.stack, zip(*map(seeds, (0, 3)), strict=True))
    viewer.add_image(images, name="film")
    paint = np.zeros((2, 60, 80), np.uint8)
    paint[1, 50:53, 15:60], paint[1, 29:33, 31:37] = 4, 9  # about (42, 48) is a disc
    if is_flat:
        viewer.add_labels(paint[1], scale=(2, 2), translate=(-20, -20))
    else:
        viewer.add_labels(paint, scale=(1, 2, 2), translate=(0, -20, -20))
    viewer.dims.set_point(0, 1 if is_flat else 0)
    user.press("Teach", all_planes=True)
    assert (viewer.layers["film classes"].data == truths + 1).mean() > 0.98


def test_mistakes_are_plain_notifications(viewer, user, tmp_path):
    def complaint(*arguments, **controls):
        user.press(*arguments, **controls)
        (message,) = user.errors()
        return message

    image, truth = seeds()
    viewer.add_image(image[..., 1] - 128.0, name="signed")
    assert "tick “Contrast limits" in complaint("Find classes")
    user.press("Find classes", use_limits=True)
    np.testing.assert_array_equal(viewer.layers["signed classes"].data, truth + 1)
    assert "choose the classes" in complaint("Find objects")
    user.press("New strokes")
    assert "paint strokes" in complaint("Teach")
    viewer.layers["strokes"].paint((5, 5), 1)
    assert "only one class" in complaint("Teach")
    (tmp_path / "notes.json").write_text("[]")
    assert "notes.json" in complaint("Load…", tmp_path / "notes.json")
    assert "notes.json" in complaint("Save table…", tmp_path / "notes.json" / "table.csv")
    user.press("Save…", file=None)  # cancelled


def test_work_runs_off_the_windows_thread_and_can_be_stopped(viewer, user, monkeypatch):
    viewer.add_image(np.stack([seeds()[0]] * 3))
    threads, started, released = [], threading.Event(), threading.Event()
    segment = huecut.segment

    def held(*arguments, **options):
        threads.append(threading.current_thread())
        started.set()
        assert released.wait(60)
        return segment(*arguments, **options)

    monkeypatch.setattr(huecut, "segment", held)
    user.panel.all_planes.value = True
    user.click("Find regions")
    while not started.wait(0.01):
        user.breathe()
    assert not user.panel.buttons["Find classes"].enabled
    user.click("Stop")
    released.set()
    user.wait()
    assert len(threads) == 1 and threads[0] is not threading.main_thread()
    assert len(viewer.layers) == 1
    assert user.panel.buttons["Find classes"].enabled
    assert not user.errors()


def test_closing_the_window_stops_the_work_quietly(user, monkeypatch):
    import napari

    other, calls, released = napari.Viewer(), [], threading.Event()
    other.add_image(np.stack([seeds()[0]] * 3))
    _, panel = other.window.add_plugin_dock_widget("huecut")
    monkeypatch.setattr(huecut, "segment", lambda *_, **__: calls.append(released.wait(60)))
    panel.all_planes.value = True
    panel.buttons["Find regions"].native.click()
    other.close()
    user.breathe()
    released.set()
    user.wait(panel)
    assert len(calls) <= 1
    assert not user.errors()
