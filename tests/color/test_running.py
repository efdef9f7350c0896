import numpy as np

from huecut.color.counts import count_colors
from huecut.color.running import LabelTable, RunningCounts


def labels_of(colors):
    return (colors.astype(int) @ [1, 3, 7] % 255).astype(np.uint8)


def test_blocks_are_counted_and_labelled_as_the_whole_is():
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 12, (5, 70, 90, 3), np.uint8) * np.uint8(23)
    valid = rng.random(pixels.shape[:-1]) < 0.8
    expected, whole = labels_of(pixels) * valid, count_colors(pixels, valid)
    counting, labelling = RunningCounts(), RunningCounts()
    table = LabelTable(whole, labels_of(whole.colors))
    for block, flags, labels in zip(pixels, valid, expected, strict=True):
        counting.count(block, flags)
        assert np.array_equal(labelling.label(block, flags, labels_of), labels)
        assert np.array_equal(table.label(block, flags), labels)
    for total in counting.total(), labelling.total():
        assert np.array_equal(total.keys, whole.keys)
        assert np.array_equal(total.weights, whole.weights)


def test_counts_go_past_24_bits():
    glass = np.full((1 << 22, 3), 255, np.uint8)
    counting, labelling = RunningCounts(), RunningCounts()
    for valid in [None] * 8 + [np.zeros(len(glass), bool)] * 5:
        counting.count(glass, valid)
        labels = labelling.label(glass, valid, lambda colors: np.full(len(colors), 7, np.uint8))
        assert (labels == (7 if valid is None else 0)).all()
    assert counting.total().weights.tolist() == labelling.total().weights.tolist() == [1 << 25]


def test_more_new_colours_than_are_classified_at_once():
    pixels = np.random.default_rng(0).integers(0, 256, (300_000, 3), np.uint8)
    labelling, whole = RunningCounts(), count_colors(pixels)
    assert np.array_equal(labelling.label(pixels, None, labels_of), labels_of(pixels))
    assert np.array_equal(labelling.total().keys, whole.keys)
    assert np.array_equal(labelling.total().weights, whole.weights)
