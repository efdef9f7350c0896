import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import regionprops_table

from benchmarks.object_scenes import oval
from tests.masks import blobs, plain_objects, result_of


@pytest.mark.parametrize("fill_holes", [True, False])
def test_labels_are_scipys(fill_holes):
    for seed in range(150):
        labels, wanted = blobs(seed), [[1], [2], [1, 3]][seed % 3]
        objects = result_of(labels, 3).objects(wanted, min_area=0, fill_holes=fill_holes)
        expected = plain_objects(labels, wanted, fill_holes)
        np.testing.assert_array_equal(objects.labels, expected)
        assert len(objects) == expected.max()


def test_filling_is_scipys_where_every_pixel_counts():
    for seed in range(30):
        mask = blobs(seed) == 2
        found = result_of(mask).objects(2, min_area=0).labels
        np.testing.assert_array_equal(found > 0, ndimage.binary_fill_holes(mask))


def test_measurements_are_scikit_images():
    same = ("area", "perimeter", "axis_major_length", "axis_minor_length", "solidity")
    boxes = {"top": "bbox-0", "left": "bbox-1", "bottom": "bbox-2", "right": "bbox-3"}
    others, seen = ("centroid", "bbox", "orientation", "inertia_tensor"), 0
    for seed in range(40):
        labels = blobs(seed)
        objects = result_of(labels, 3).objects(2, seed % 4 == 0, 0, seed % 3 > 0)
        if not len(objects):
            continue
        table, expected = objects.table(), regionprops_table(objects.labels, None, same + others)
        seen += len(objects)
        for ours, theirs in (dict(zip(same, same, strict=True)) | boxes).items():
            np.testing.assert_allclose(table[ours], expected[theirs], atol=1e-6, err_msg=ours)
        np.testing.assert_allclose(table["centroid_y"] - 0.5, expected["centroid-0"], atol=1e-9)
        np.testing.assert_allclose(table["centroid_x"] - 0.5, expected["centroid-1"], atol=1e-9)
        # A half turn is no turn, and where both axes are equal, rounding picks the angle.
        has_axis = table["axis_major_length"] > table["axis_minor_length"] + 1e-6
        assert abs(np.sin(table["orientation"] - expected["orientation"])[has_axis]).sum() < 1e-6
        lengths = np.where(expected["perimeter"] > 0, expected["perimeter"], np.nan)
        np.testing.assert_allclose(table["circularity"], 4 * np.pi * table["area"] / lengths**2)
        at_edge = np.unique([*objects.labels[[0, -1]].flat, *objects.labels[:, [0, -1]].flat])
        np.testing.assert_array_equal(table["touches_edge"], np.isin(table["label"], at_edge))
        for label in 1, 2, 3:
            shares = ndimage.mean(labels == label, objects.labels, table["label"])
            np.testing.assert_allclose(table[f"share_class {label}"], shares)
    assert seen > 500


def scene(*kinds):
    """Discs in rows, from (how many, radius) pairs."""
    radii = [radius for count, radius in kinds for _ in range(count)]
    stamps = [oval((2 * int(r) + 5,) * 2, int(r) + 2, int(r) + 2, r, r, 0) for r in radii]
    height = max(map(len, stamps))
    return np.hstack([np.pad(stamp, ((0, height - len(stamp)), (0, 0))) for stamp in stamps])


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize(
    ("kinds", "count"),
    [
        pytest.param([(10, 20), (60, 0.5), (30, 1), (9, 2)], 10, id="dust"),
        pytest.param([(1, 150), (500, 1), (4, 6)], 1, id="one leaf in much dust"),
        pytest.param([(9, 50), (2, 6)], 9, id="slivers"),
        pytest.param([(1, 120), (150, 5), (20, 1)], 151, id="seeds outweighed by a card"),
        pytest.param([(3, r) for r in (5, 7, 10, 14, 20, 28, 40)], 21, id="every size"),
        pytest.param([(5, 8), (5, 40), (9, 1)], 10, id="two sizes"),
        pytest.param([(30, 0.5)], 30, id="only single pixels"),
    ],
)
def test_specks_are_dropped_and_counted(kinds, count, split):
    objects, drawn = result_of(scene(*kinds)).objects(2, split), sum(n for n, _ in kinds)
    assert (len(objects), objects.n_specks) == (count, drawn - count)
    assert [f"{drawn - count} specks" in note for note in objects.notes] == [True] * (drawn > count)


def test_min_area_keeps_objects_of_just_that_area():
    result = result_of(scene((2, 20), (3, 1), (4, 0.5)))
    assert [len(result.objects(2, min_area=area)) for area in (0, 1, 1.5, 5, 6)] == [9, 9, 5, 5, 2]


def test_a_quarter_of_a_million_objects():
    mask = np.zeros((1000, 1000), bool)
    mask[::2, ::2] = True
    objects = result_of(mask).objects(2, split=True)
    np.testing.assert_array_equal(objects.labels[mask], objects.table()["label"])
    assert len(objects) == 250_000
