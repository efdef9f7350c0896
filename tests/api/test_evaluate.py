import json

import numpy as np
import pytest
from scipy.io import savemat
from skimage import data

import huecut
from huecut import HuecutError
from huecut.evaluation.scores import score
from tests.cli.running import put, refusal, succeed
from tests.regions.scenes import COLORS, noisy, shapes

TRUTH = shapes(60, 80)


def put_mat(path, annotations):
    cells = np.empty((1, len(annotations)), object)
    for index, annotation in enumerate(annotations):
        cells[0, index] = {"Segmentation": annotation.astype(np.uint16) + 1, "Boundaries": 0}
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"groundTruth": cells})


@pytest.fixture
def masked_set(tmp_path):
    for name, truth in ("a", TRUTH), ("b", TRUTH.T):
        put(tmp_path / f"images/{name}.bmp", noisy(COLORS[truth], 0))
        put(tmp_path / f"masks/{name}_mask.png", 50 * truth)
    (tmp_path / "images/Thumbs.db").write_bytes(b"clutter")
    return tmp_path


def test_bsds500_layout_and_every_level(tmp_path):
    photo = data.astronaut()[:240:2, 100:340:2]
    result = huecut.segment(photo)
    people = [result.cut(n_regions=n).labels for n in (2, 3)]
    put(tmp_path / "images/val/7.png", photo)
    put_mat(tmp_path / "groundTruth/val/7.mat", people)

    found = huecut.evaluate(tmp_path / "images/val")
    assert found.scores == pytest.approx(score(result.labels, people))
    cuts = [result.cut(detail=step / 50).labels for step in range(1, 50)]
    best = max(score(cut, people).covering for cut in cuts)
    assert found.best_over_set.covering == pytest.approx(best)
    assert best > found.scores.covering
    assert found.best_per_image == pytest.approx(found.best_over_set)
    levels = huecut.evaluate(tmp_path / "images/val", levels=[1, 3, 10**6]).best_levels
    assert levels["vi"] == "n_regions=3"


def test_methods_against_masks(masked_set):
    regions = huecut.evaluate(masked_set / "images")
    assert regions.scores[:6] == pytest.approx((1, 1, 0, 1, 1, 6))
    assert list(regions.images) == ["a.bmp", "b.bmp"]
    classes = huecut.evaluate(masked_set / "images", method="auto", n_classes=2, levels=[3, 6])
    assert classes.scores.labels == 2
    assert classes.best_levels["covering"] == "n_classes=6"
    assert classes.best_over_set.covering == pytest.approx(1)


def test_left_out_pixels_are_scored_as_one_label(masked_set):
    found = huecut.evaluate(masked_set / "images", ignore=[tuple(COLORS[0].tolist())])
    assert found.scores[:3] == pytest.approx((1, 1, 0))


def test_folders_of_labels_are_levels(masked_set):
    for name, truth in ("a", TRUTH), ("b", TRUTH.T):
        put(masked_set / f"coarse/{name}.png", truth * (name == "a"))
        put(masked_set / f"fine/{name}.tif", truth * (name == "b"))
    folders = [masked_set / "coarse", masked_set / "fine"]
    found = huecut.evaluate(truth=masked_set / "masks", labels=folders)
    assert found.scores.covering == pytest.approx((1 + score(0 * TRUTH, [TRUTH]).covering) / 2)
    assert found.best_over_set.covering == pytest.approx(found.scores.covering)
    assert found.best_per_image == pytest.approx((1, 1, 0))


def test_the_command_scores_huecuts_own_output_folder(masked_set):
    succeed("segment", masked_set / "images/a.bmp", "-o", masked_set / "out")
    arguments = "evaluate", "--labels", masked_set / "out", "--truth", masked_set / "masks"
    ran = succeed(*arguments)
    assert "1.000000  1.000000  0.000000" in ran.out
    assert "1 file of ground truth had no image" in ran.err
    printed = json.loads(succeed(*arguments, "--json").out)
    assert [image["file"] for image in printed["images"]] == ["a.bmp.labels.png"]
    assert printed["scores"]["mean_iou"] == 1


def test_the_command_passes_options_on(masked_set):
    for flags in ("-n", 3), ("--method", "auto", "-k", 3, "--levels", "2,4"):
        ran = succeed("evaluate", masked_set / "images", *flags, "--json")
        assert json.loads(ran.out)["scores"]["labels"] == 3
    assert "levels" in refusal("evaluate", masked_set / "images", "--levels", "few")
    assert "either" in refusal("evaluate")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda root: (root / "masks/b_mask.png").unlink(), "b.bmp is missing"),
        (lambda root: put(root / "masks/b.png", TRUTH.T), "could be any of"),
        (lambda root: put(root / "masks/b_mask.png", TRUTH), r"b\.bmp.*shape"),
        (lambda root: (root / "masks/b_mask.png").rename(root / "masks/b.mat"), "groundTruth"),
        (lambda root: (root / "masks").rename(root / "other"), "give truth"),
    ],
)
def test_truth_that_does_not_fit_is_an_error(masked_set, spoil, message):
    spoil(masked_set)
    with pytest.raises(HuecutError, match=message):
        huecut.evaluate(masked_set / "images")
