import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from skimage.metrics import variation_of_information
from sklearn.metrics import rand_score

from huecut import HuecutError
from huecut.evaluation.scores import best_levels, count_overlaps, pool, score, score_overlaps


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("seed", range(20))
def test_scores_agree_with_their_definitions(seed):
    rng = np.random.default_rng(seed)
    values = [0, 1, 2, 255, 10**7, -4]
    truth = rng.choice(values[: rng.integers(1, 7)], (15, 20))
    labels = np.where(rng.random(truth.shape) < 0.5, truth, rng.integers(5, size=truth.shape))
    trues, founds = ([image == value for value in np.unique(image)] for image in (truth, labels))
    ious = np.array([[iou(true, found) for found in founds] for true in trues])
    homes = [np.argmax([(true & found).sum() for true in trues]) for found in founds]
    joined = sum(found * home for found, home in zip(founds, homes, strict=True))
    ranks = [sum(i * part for i, part in enumerate(parts)) for parts in (trues, founds)]

    found = score(labels, [truth])
    assert found.covering == pytest.approx(ious.max(axis=1) @ [true.mean() for true in trues])
    assert found.pri == pytest.approx(rand_score(truth.ravel(), labels.ravel()))
    assert found.vi == pytest.approx(variation_of_information(*ranks).sum())
    assert found.mean_iou == pytest.approx(
        np.mean([iou(true, joined == i) for i, true in enumerate(trues)])
    )
    assert found.matched_iou == pytest.approx(ious[linear_sum_assignment(-ious)].sum() / len(trues))
    assert found.labels == len(founds)


def test_covering_is_pooled_over_annotations_and_the_rest_over_images():
    halves, whole = np.array([[0, 0, 1, 1]]), np.zeros((1, 4), int)
    total = pool([score(whole, [halves]), score(whole, [whole] * 3)])
    assert total.covering == pytest.approx((0.5 + 3) / 4)
    assert total.pri == pytest.approx((1 / 3 + 1) / 2)
    assert total.vi == pytest.approx(0.5)


def test_relabelled_overlaps_score_as_the_relabelled_image():
    rng = np.random.default_rng(0)
    labels, truth = rng.integers(12, size=(30, 30)), rng.integers(4, size=(30, 30))
    table = rng.integers(5, size=12)
    relabelled = count_overlaps(labels, truth).relabelled(table)
    assert score_overlaps([relabelled]) == pytest.approx(score(table[labels], [truth]))


def test_each_score_picks_its_own_best_level():
    first, second = [[0.2, 0.9, 1.0], [0.8, 0.5, 2.0]], [[0.6, 0.5, 3.0], [0.5, 0.7, 1.0]]
    over_set, levels, per_image = best_levels(np.array([first, second]), [1, 3])
    assert levels == [1, 0, 1]
    assert over_set == pytest.approx((0.575, 0.7, 1.5))
    assert per_image == pytest.approx((0.65, 0.8, 1.0))


def test_shapes_must_agree():
    with pytest.raises(HuecutError, match="shape"):
        score(np.zeros((2, 3), int), [np.zeros((3, 2), int)])
