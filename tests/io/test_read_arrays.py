"""Arrays, value ranges, bands and left-out pixels."""

import tracemalloc

import numpy as np
import pytest

import huecut
from huecut import HuecutError
from tests.io.files import photo, read

PHOTO = photo()
WIDE = PHOTO.astype(np.uint16)
TWELVE = WIDE * 16 + 7
FORMS = {
    "opaque RGBA": np.dstack([PHOTO, np.full(PHOTO.shape[:2], 255, np.uint8)]),
    "float RGBA": np.dstack([PHOTO / 255, np.ones(PHOTO.shape[:2])]),
    "16-bit": WIDE * 257,
    "16-bit, shifted": WIDE << 8,
    "16-bit, big-endian": (WIDE * 257).astype(">u2"),
    "12-bit, shifted": WIDE << 4,
    "12-bit, stretched": np.rint(PHOTO / 255 * 4095).astype(np.uint16),
    "10-bit": WIDE << 2,
    "14-bit": (WIDE << 6).astype(np.int16),
    "bytes in 16 bits": WIDE,
    "float16": (PHOTO / 255).astype(np.float16),
    "float32": PHOTO.astype(np.float32) / 255,
    "float64": PHOTO / 255,
    "float 0..255": PHOTO.astype(np.float32),
    "int64": PHOTO.astype(np.int64),
    "Fortran order": np.asfortranarray(PHOTO),
    "reversed channels": PHOTO[..., ::-1].copy()[..., ::-1],
    "every other column": PHOTO.repeat(2, axis=1)[:, ::2],
    "transposed float": (PHOTO / 255).transpose(1, 0, 2).copy().transpose(1, 0, 2),
    "lists": PHOTO.tolist(),
}
LEFT = np.zeros(PHOTO.shape[:2], bool)
LEFT[:, :70] = True


@pytest.mark.parametrize("form", FORMS)
def test_the_same_picture_in_any_form_reads_alike(form):
    raster = read(FORMS[form])
    assert np.array_equal(raster.pixels, PHOTO)
    assert raster.valid is None
    assert raster.pixels.flags.c_contiguous
    assert not raster.pixels.flags.writeable


def test_the_same_picture_in_any_form_gets_the_same_labels():
    labels = huecut.cluster(PHOTO).labels
    for image in FORMS.values():
        assert np.array_equal(huecut.cluster(image).labels, labels)


def test_every_16_bit_value_reads_like_its_float():
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    for form in ramp, ramp / 65535, (ramp / 65535).astype(np.float32):
        assert np.array_equal(read(form).pixels[..., 0], ramp >> 8)


def test_rgb_bytes_are_not_copied_or_locked():
    mine = PHOTO.copy()
    assert np.shares_memory(read(mine).pixels, mine)
    assert np.shares_memory(read(mine, LEFT).pixels, mine)
    assert mine.flags.writeable
    assert LEFT.flags.writeable


def test_conversion_needs_no_image_sized_floats():
    deep = np.tile(WIDE * 257, (16, 12, 1))
    read(deep[:8])
    tracemalloc.start()
    read(deep)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * deep.size


@pytest.mark.parametrize("grey", [PHOTO[..., 0], PHOTO[..., :1], PHOTO[..., 0] / 255])
def test_grey_is_three_equal_bands(grey):
    assert np.array_equal(read(grey).pixels, PHOTO[..., [0, 0, 0]])


def test_true_is_white():
    assert read(np.array([[False, True]])).pixels.tolist() == [[[0] * 3, [255] * 3]]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.moveaxis(PHOTO, -1, 0), "channels-first"),
        (np.zeros((3, 8, 8), np.uint8), "channels-first"),
        (np.zeros((20, 20, 5), np.uint8), "bands="),
        (np.zeros((0, 4, 3), np.uint8), "empty"),
        (np.zeros(9), "shape"),
        (np.zeros((2, 4, 4, 3)), "shape"),
        (np.zeros((4, 4), complex), "real numbers"),
        ([[1, 2], [3]], "differ in length"),
        (None, "not NoneType"),
    ],
)
def test_what_is_no_image_is_refused(image, cause):
    with pytest.raises(HuecutError, match=cause):
        read(image)


def test_naming_bands_does_not_let_channels_first_through():
    with pytest.raises(HuecutError, match="channels-first"):
        read(np.zeros((5, 64, 64), np.uint8), bands="all")


def test_an_inferred_range_is_reported():
    provenance = read(TWELVE).provenance
    assert provenance.value_range == (0, 4095)
    assert "0..4095" in provenance.notes[0]
    assert read(WIDE * 257).provenance.notes == read(PHOTO / 255).provenance.notes == ()


def test_a_dark_photo_widened_to_16_bits_stays_dark():
    assert np.array_equal(read(WIDE // 20 * 257).pixels, PHOTO // 20)


@pytest.mark.parametrize("image", [PHOTO / 127.5 - 1, PHOTO.astype(np.int16) * 9 - 1000])
def test_the_range_of_signed_data_is_asked_for(image):
    with pytest.raises(HuecutError, match="value_range"):
        read(image)
    assert np.ptp(read(image, value_range=(image.min(), image.max())).pixels) == 255


def test_data_outside_a_given_range_is_refused():
    with pytest.raises(HuecutError, match=r"outside the value_range 0\.\.1023"):
        read(TWELVE, value_range=(0, 1023))


def test_a_deep_range_spares_the_8_bit_files_beside_it():
    assert np.array_equal(read(PHOTO, value_range=(0, 4095)).pixels, PHOTO)
    model = huecut.fit([PHOTO, TWELVE // 8], value_range=(0, 4095))
    assert np.array_equal(model.apply(TWELVE // 8).labels, model.apply(PHOTO // 8).labels)


def test_a_model_keeps_its_scale(tmp_path):
    huecut.fit(TWELVE).save(tmp_path / "model.json")
    model = huecut.load_model(tmp_path / "model.json")
    dark = model.apply(TWELVE // 8)
    assert dark.provenance.value_range == (0, 4095)
    assert np.array_equal(dark.labels, model.apply(PHOTO // 8).labels)
    with pytest.raises(HuecutError, match=r"outside the value_range 0\.\.4095"):
        model.apply(WIDE * 257)


@pytest.mark.parametrize("fitted", ["opaque RGBA", "16-bit", "float64"])
@pytest.mark.parametrize("applied", ["Fortran order", "16-bit", "float32"])
def test_one_model_serves_every_type_of_certain_scale(fitted, applied):
    labels = huecut.fit(FORMS[fitted]).apply(FORMS[applied]).labels
    assert np.array_equal(labels, huecut.cluster(PHOTO).labels)


@pytest.mark.parametrize(
    ("fitted", "options", "applied"),
    [
        (PHOTO, {}, TWELVE),
        (WIDE * 257, {}, PHOTO.astype(np.int64)),
        (TWELVE, {}, (TWELVE // 8).astype(np.int32)),
        (PHOTO / 255, {}, PHOTO * 1.0),
        (PHOTO * 1.0, {}, PHOTO / 255),
        (TWELVE + 500, {"value_range": (500, 5000)}, PHOTO),
    ],
)
def test_a_model_never_guesses_another_scale(fitted, options, applied):
    with pytest.raises(HuecutError, match="value_range"):
        huecut.fit(fitted, **options).apply(applied)


def test_bands_are_all_used_or_chosen():
    stack = np.dstack([PHOTO, 255 - PHOTO[..., :2]])
    assert np.array_equal(read(stack, bands="all").pixels, stack)
    for bands in [3, 2, 1], [5, 1, 2], [1, 3, 5], [2, 4], [4, 4, 1]:
        assert np.array_equal(read(stack, bands=bands).pixels, stack[..., np.subtract(bands, 1)])
    assert np.array_equal(read(stack, bands=4).pixels, stack[..., [3, 3, 3]])
    assert read(stack[..., :4], bands="all").bands == 4
    with pytest.raises(HuecutError, match="no band 6"):
        read(stack, bands=[6])


def test_a_class_that_only_the_fifth_band_shows_is_found():
    stack = np.full((*LEFT.shape, 5), 100, np.uint8)
    stack[LEFT, 4] = 220
    assert np.array_equal(huecut.cluster(stack, bands="all").labels == 1, LEFT)


def test_unchosen_bands_do_not_set_the_range():
    stack = np.dstack([TWELVE, WIDE[..., :2] * 257])
    assert np.array_equal(read(stack, bands=[1, 2, 3]).pixels, PHOTO)


def hidden_in_every_way(junk):
    spoiled = np.where(LEFT[..., None], TWELVE, junk).astype(np.uint16)
    yield spoiled, LEFT
    yield spoiled, LEFT * np.uint8(255)
    yield np.dstack([spoiled, LEFT * np.uint16(65535)]), None
    yield np.ma.array(spoiled, mask=np.dstack([~LEFT, ~LEFT & False, ~LEFT])), None
    for bad in np.nan, np.inf, -np.inf:
        floats = np.where(LEFT[..., None], PHOTO / 255, junk)
        floats[~LEFT, 1] = bad
        yield floats, None


@pytest.mark.parametrize("call", ["cluster", "segment"])
def test_left_out_pixels_get_0_and_affect_nothing(call):
    expected = getattr(huecut, call)(PHOTO, mask=LEFT).labels
    assert np.array_equal(expected > 0, LEFT)
    for image, mask in hidden_in_every_way(np.random.default_rng(0).integers(65536, size=3)):
        assert np.array_equal(getattr(huecut, call)(image, mask=mask).labels, expected)


def test_an_image_of_nothing_but_nan_has_no_pixels():
    assert not read(np.full((4, 4, 3), np.nan)).valid.any()


def test_white_counts_unless_ignored():
    row = np.array([[[255] * 3, [250, 252, 255], [249, 255, 255], [0, 0, 3], [9, 9, 9]]], np.uint8)
    assert read(row).valid is None
    assert read(row, ignore="white").valid.tolist() == [[False, True, True, True, True]]
    flags = read(row / 255, ignore=["white", "black"], tolerance=5).valid
    assert flags.tolist() == [[False, False, True, False, True]]


def test_a_mask_of_another_shape_is_refused():
    with pytest.raises(HuecutError, match=r"mask.*\(128, 96\).*\(96, 128\)"):
        read(PHOTO, LEFT.T)


def test_a_raster_passes_through_and_takes_a_further_mask():
    raster = read(PHOTO, LEFT)
    assert read(raster) is raster
    assert np.array_equal(read(raster, LEFT[:, ::-1]).valid, LEFT & LEFT[:, ::-1])
