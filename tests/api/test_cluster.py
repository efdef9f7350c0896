import numpy as np
import pytest
from skimage import data
from skimage.measure import label

import huecut
from huecut.clustering.methods import METHODS, SPACES
from tests.drawings import field, noisy

PHOTO = data.astronaut()[::2, ::2]
methods = pytest.mark.parametrize("method", METHODS)


def check_consistent(result, image, counted=None):
    """The table is that of the labels, which run 1..n by falling area."""
    n, labels = len(result.areas), result.labels
    assert labels.dtype.kind == "u"
    assert np.array_equal(labels > 0, np.ones(labels.shape, bool) if counted is None else counted)
    assert np.bincount(labels.ravel(), minlength=n + 1)[1:].tolist() == result.areas.tolist()
    assert (result.areas > 0).all()
    assert (np.diff(result.areas) <= 0).all()
    assert result.colors.shape == result.palette.shape == (n, 3)
    for row in range(n):
        members = image[labels == row + 1][:, :3]
        assert np.abs(members.mean(axis=0) - result.colors[row]).max() <= 0.5 + 1e-9
        assert (image[labels > 0][:, :3] == result.palette[row]).all(axis=1).any()


@methods
@pytest.mark.parametrize("space", [None, *SPACES])
def test_every_method_works_in_every_space(method, space):
    result = huecut.cluster(PHOTO, method=method, space=space)
    check_consistent(result, PHOTO)
    assert np.array_equal(result.model.apply(PHOTO).labels, result.labels)


@methods
def test_obvious_images(method):
    def areas(image):
        return huecut.cluster(image, method=method).areas.tolist()

    two = field((200, 30, 30), (10, 10))
    two[:, 6:] = 20, 60, 220
    assert areas(field(7, (1, 1))) == [1]
    assert areas(field((9, 99, 199), (8, 8))) == [64]
    assert areas(two) == [60, 40]
    assert areas(np.where(two[..., 0] > 99, 230, 40).astype(np.uint8)) == [60, 40]


@methods
def test_labels_do_not_depend_on_the_thread_count(method):
    image = noisy(np.tile(data.coffee(), (2, 2, 1)), 6)
    with huecut.limit_threads(1):
        alone = huecut.cluster(image, method=method)
    with huecut.limit_threads(2):
        assert np.array_equal(huecut.cluster(image, method=method).labels, alone.labels)


@methods
@pytest.mark.parametrize("count", [1, 2, 7, 300])
def test_n_classes_is_exact(method, count):
    result = huecut.cluster(PHOTO[:90], method=method, n_classes=count)
    assert len(result.areas) == result.labels.max() == count
    check_consistent(result, PHOTO[:90])


@methods
def test_n_classes_is_fewer_only_for_want_of_colours(method):
    image = np.uint8([[[50, 50, 50], [50, 50, 51], [50, 51, 50]]]).repeat(5, axis=0)
    assert len(huecut.cluster(image, method=method, n_classes=3).areas) == 3
    assert len(huecut.cluster(image, method=method, n_classes=9).areas) == 3


@pytest.mark.parametrize("seed", range(40))
def test_any_shape_mask_and_cleaning(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 3, 17, 64, 130], 2)
    image = noisy(PHOTO[: shape[0], : shape[1]], rng.choice([0, 5, 200]), seed)
    mask = rng.random(shape) < rng.choice([0, 0.05, 0.7, 1])
    options = {
        "method": str(rng.choice(list(METHODS))),
        "min_size": int(rng.choice([0, 12])),
        "smooth": rng.choice([0, 1.5]),
        "mask": mask,
    }
    result = huecut.cluster(image, **options)
    check_consistent(result, image, mask)
    scrambled = np.where(mask[..., None], image, 255 - image)
    assert np.array_equal(huecut.cluster(scrambled, **options).labels, result.labels)


@pytest.mark.parametrize("method", ["auto", "hcpc"])
@pytest.mark.parametrize("side", [40, 500])
def test_a_class_that_only_the_fifth_band_shows(method, side):
    image = np.full((side, side, 5), 90, np.uint8)
    image[: side // 4, :, 4] = 200
    result = huecut.cluster(noisy(image, 2 if method == "auto" else 0), bands="all", method=method)
    assert np.array_equal(result.labels, 1 + (image[..., 4] == 200))


def test_many_bands_are_numbered_by_their_true_areas():
    image = np.random.default_rng(0).integers(0, 256, (500, 500, 4), np.uint8)
    result = huecut.cluster(image, bands="all", n_classes=30)
    check_consistent(result, image)
    assert np.array_equal(result.model.apply(image).labels, result.labels)


def test_cleaning_is_kept_by_the_model():
    result = huecut.cluster(PHOTO, min_size=40, smooth=1)
    assert np.bincount(label(result.labels, connectivity=1).ravel())[1:].min() >= 40
    assert np.array_equal(result.model.apply(PHOTO).labels, result.labels)


def test_a_methods_own_options_reach_it():
    default = huecut.cluster(PHOTO, method="hc")
    assert len(huecut.cluster(PHOTO, method="hc", bins=30).areas) > len(default.areas)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"method": "kmeans"}, "method must be one of"),
        ({"space": "cmyk"}, "space must be one of"),
        ({"n_classes": 0}, "n_classes"),
        ({"n_classes": 2.5}, "n_classes"),
        ({"min_size": -1}, "min_size"),
        ({"smooth": float("nan")}, "smooth"),
        ({"bins": 5}, "no option 'bins'"),
        ({"method": "hcpc", "bins": 0}, "bins"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(huecut.HuecutError, match=named):
        huecut.cluster(PHOTO, **options)


def test_the_notebook_view_keeps_names_as_text():
    page = huecut.fit(PHOTO).rename({1: "<b>&"}).apply(PHOTO)._repr_html_()
    assert "data:image/png;base64," in page
    assert "&lt;b&gt;&amp;" in page
