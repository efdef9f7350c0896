"""Floors under `auto`'s accuracy and repeatability, a little below what it reaches."""

import dask.array as da
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from skimage import data
from skimage.color import rgb2lab
from sklearn.metrics import adjusted_rand_score

import huecut
from huecut.evaluation.scores import count_overlaps, mean_iou
from huecut.pipeline import dask_arrays
from tests.clustering import scenes
from tests.drawings import COPIES, as_jpeg, logo, noisy

PHOTOS = [
    quarter
    for photo in (data.astronaut(), data.coffee(), data.chelsea(), data.immunohistochemistry())
    for half in np.array_split(photo, 2)
    for quarter in np.array_split(half, 2, axis=1)
]


@pytest.mark.parametrize(
    ("scene", "least_iou", "most_classes"),
    [
        (scenes.tissue, 0.88, 5),
        (scenes.faint_tissue, 0.87, 5),
        (scenes.mole, 0.93, 5),
        (scenes.blush, 0.83, 5),
        (scenes.lesion, 0.96, 5),
        (scenes.crop, 0.78, 5),
        (scenes.smear, 0.99, 4),
        (scenes.freckled_leaf, 0.83, 3.5),
    ],
)
def test_classes_match_the_materials(scene, least_iou, most_classes):
    ious, counts = [], []
    for seed in range(6):
        image, truth = scene(np.random.default_rng(seed))
        labels = huecut.cluster(image).labels
        ious.append(mean_iou(count_overlaps(labels, truth)))
        counts.append(labels.max())
    assert np.mean(ious) >= least_iou
    assert np.mean(counts) <= most_classes


@pytest.mark.parametrize(
    ("copy", "least"), [*zip(COPIES, [0.999, 0.999, 0.85, 0.9, 0.8], strict=True)]
)
def test_a_photos_copy_gets_its_classes(copy, least):
    move, alter = COPIES[copy]
    scores = [
        adjusted_rand_score(
            move(huecut.cluster(photo).labels).ravel()[::7],
            huecut.cluster(alter(move(photo))).labels.ravel()[::7],
        )
        for photo in PHOTOS
    ]
    assert np.mean(scores) >= least


def test_jpeg_logos_of_any_inks_get_a_class_for_each():
    rng, counts = np.random.default_rng(0), []
    while len(counts) < 30:
        inks = rng.integers(0, 256, (4, 3), np.uint8)
        if pdist(rgb2lab(inks)).min() > 25:
            image = as_jpeg(logo(list(map(tuple, inks.tolist())), 200, 2, text=True), 85)
            counts.append(len(huecut.cluster(image).areas))
    assert min(counts) == 4
    assert counts.count(4) >= 28


def test_a_study_finds_its_materials_in_images_that_it_has_not_seen():
    def stained(seed):
        rng = np.random.default_rng(seed)
        image, truth = scenes.smear(rng)
        return noisy(image * rng.uniform(0.9, 1, 3), 3, seed), truth

    model = huecut.fit([stained(seed)[0] for seed in range(6)])
    for image, truth in map(stained, range(6, 9)):
        assert mean_iou(count_overlaps(model.apply(image).labels, truth)) > 0.96


def test_a_photo_in_tiles_gets_the_classes_that_it_gets_whole(monkeypatch):
    """Whole, it is seen to be a photo before it is probed, and fewer probes are taken."""
    monkeypatch.setattr(dask_arrays, "_LEAST_SIDE", 16)
    photo = data.coffee()
    whole, tiled = huecut.cluster(photo), huecut.cluster(da.from_array(photo, (200, 300, 3)))
    assert np.array_equal(tiled.labels.compute(), whole.labels)


@pytest.mark.parametrize("method", ["auto", "hcpc"])
@pytest.mark.parametrize(("bands", "count", "side"), [(3, 5, 150), (3, 70, 24), (5, 7, 150)])
def test_fit_gives_one_model_in_any_order(method, bands, count, side):
    """Past 64 images only some keep their probes, and past 131,072 pixels bands are sampled."""
    images = []
    for seed in range(count):
        photo = PHOTOS[seed % len(PHOTOS)][: side - seed % 2, :side]
        images.append(noisy(np.dstack([photo, photo[::-1]])[..., :bands], 2, seed))
    shuffled = [images[index] for index in np.random.default_rng(0).permutation(count)]
    models = [
        huecut.fit(some, method=method, bands="all") for some in (images, images[::-1], shuffled)
    ]
    assert len({model.to_json() for model in models}) == 1
