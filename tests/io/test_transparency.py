"""A pixel counts from half of the image's greatest opacity, and the user is told what does not."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import huecut
from tests.io.files import photo, read, saved, write_geotiff

ROWS, COLUMNS = np.mgrid[:120, :120]
DISC = np.hypot(ROWS - 60, COLUMNS - 60) < 35
FEATHERED = ndimage.gaussian_filter(DISC * 1.0, 6)


@pytest.mark.parametrize("color", [(255, 0, 0), (200, 30, 30)])
def test_a_resized_logo_has_one_colour(color):
    logo = Image.new("RGBA", (400, 400))
    ImageDraw.Draw(logo).ellipse((50, 50, 350, 350), (*color, 255))
    result = huecut.cluster(logo.resize((137, 137), Image.LANCZOS))
    assert result.palette.tolist() == [list(color)]


def test_a_faint_shadow_is_no_class(tmp_path):
    image = np.zeros((60, 60, 4), np.uint8)
    image[10:58, 10:58, 3] = 8
    image[5:40, 5:40] = 255, 255, 0, 255
    result = huecut.cluster(image)
    assert (result.palette.tolist(), result.areas.tolist()) == ([[255, 255, 0]], [35 * 35])
    assert f"{3600 - 35 * 35:,} pixels left out as transparent" in result.provenance.notes[0]
    result.save(tmp_path / "a.svg")
    assert "#000000" not in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize("peak", [255, 100, 1])
def test_images_and_masks_count_from_half_of_their_own_full_opacity(peak):
    alpha = np.uint8(np.rint(FEATHERED * peak))
    expected = 2 * alpha.astype(int) >= peak
    assert abs(expected.sum() / DISC.sum() - 1) < 0.05
    rgba = np.dstack([np.full((120, 120, 3), 255, np.uint8), alpha])
    indexed = Image.fromarray(alpha, "P")
    indexed.putpalette([255] * 768)
    files = saved(rgba, "PNG"), saved(rgba, "TIFF"), saved(rgba[..., 2:], "PNG")
    for stored in *files, saved(indexed, "PNG", transparency=bytes(range(256))):
        assert np.array_equal(read(io.BytesIO(stored)).valid, expected)
        assert np.array_equal(read(photo(120, 120), io.BytesIO(stored)).valid, expected)
    for array in rgba, rgba * np.uint16(257), rgba / 256:
        assert np.array_equal(read(array).valid, expected)


def test_a_wholly_transparent_image_has_no_pixels():
    assert not read(np.zeros((4, 4, 4), np.uint8)).valid.any()


def test_infrared_taken_for_alpha_is_reported(tmp_path):
    infrared = np.where(COLUMNS < 60, 0, 180).astype(np.uint8)
    path = write_geotiff(tmp_path / "a.tif", np.dstack([photo(120, 120), infrared]))
    [note] = read(path).provenance.notes
    assert all(words in note for words in ("7,200 pixels", "band 4", "alpha", "list it in bands"))
    assert read(path, bands=[1, 2, 3, 4]).valid is None


def test_each_cause_is_told_with_its_own_count(tmp_path):
    image = np.full((10, 10, 3), 0.5, np.float32)
    image[0], image[1:3], image[3:6], mask = np.nan, -9999, 1, np.ones((10, 10), bool)
    mask[:, 0] = False
    raster = read(write_geotiff(tmp_path / "a.tif", image, nodata=-9999), mask, ignore="white")
    assert raster.provenance.notes == (
        "10 pixels left out as outside the mask",
        "18 pixels left out as no-data",
        "9 pixels left out as NaN or infinite",
        "27 pixels left out as of an ignored colour",
    )
