"""Band means and optical density, against NumPy."""

import pickle

import dask.array as da
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import huecut
from tests.io.files import photo
from tests.masks import assert_same_table

PHOTO = photo(300, 280)
NOISE = np.random.default_rng(0).random(PHOTO.shape)
FLOAT = np.where(NOISE > 0.999, np.nan, (PHOTO + NOISE) / 256).astype(np.float32)
KINDS = {  # an image, its white, and options
    "8-bit": (PHOTO, 255, {}),
    "grey": (PHOTO[..., 1], 255, {}),
    "smoothed": (PHOTO, 255, {"smooth": 1, "min_size": 9}),
    "12-bit": ((PHOTO * 16.0 + NOISE * 15).astype(np.uint16), 4095, {}),
    "32-bit": ((PHOTO * 1e5 + NOISE * 9e4).astype(np.int32), 3e7, {"value_range": (0, 3e7)}),
    "narrow": ((30_000 + PHOTO[..., 0] * 2.0).astype(np.uint16), 65535, {}),
    "float": (FLOAT, 1, {}),
    "five bands": (np.dstack([PHOTO, PHOTO[::-1, :, :2]]), 255, {"bands": "all"}),
    "chosen bands": (np.dstack([PHOTO, PHOTO[::-1, :, :2]]), 255, {"bands": [5, 1, 2]}),
}


def check(table, labels, image, white, bands):
    image = np.atleast_3d(image)
    bands = range(1, image.shape[2] + 1) if bands in (None, "all") else sorted(bands)
    names = [f"mean_band_{band}" for band in bands]
    assert [name for name in table if name.startswith("mean_")] == names
    assert len(table["label"]) > 1
    for row, label in enumerate(table["label"][:20]):
        values = image[labels == label][:, np.subtract(bands, 1)].astype(float)
        means = [table[name][row] for name in names]
        np.testing.assert_allclose(means, values.mean(axis=0), rtol=1e-10)
        density = -np.log10(np.maximum(values, 1 / 65535 if white == 1 else 1) / white).mean()
        assert table["optical_density"][row] == pytest.approx(density, abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_classes_and_objects_have_their_files_means(kind):
    image, white, options = KINDS[kind]
    result = huecut.cluster(image, n_classes=3, **options)
    objects = result.objects(2, min_area=4, image=image)
    for each in result, pickle.loads(pickle.dumps(result)), result.model.apply(image), objects:
        check(each.table(), each.labels, image, white, options.get("bands"))
    lazy = huecut.cluster(da.from_array(image, 256), n_classes=3, **options)
    assert_same_table(lazy.table(), result.table())
    tiled = lazy.objects(2, min_area=4, image=da.from_array(image, 256))
    assert_same_table(tiled.table(), objects.table())


def test_a_profile_changes_colours_but_not_band_means(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    Image.fromarray(PHOTO).save(tmp_path / "a.png", icc_profile=profile)
    result = huecut.cluster(tmp_path / "a.png", n_classes=2)
    stored = PHOTO[result.labels == 1].mean(axis=0)
    assert abs(result.colors[0] - stored).max() > 5
    assert result.table()["mean_band_1"][0] == pytest.approx(stored[0])


def test_a_later_change_to_the_array_changes_no_table():
    for image in PHOTO.copy(), PHOTO * np.uint16(257):
        result, expected = huecut.cluster(image), huecut.cluster(image).table()
        image[:] = 0
        assert_same_table(result.table(), expected)


def test_an_absent_class_has_no_means():
    table = huecut.Model.from_colors({"a": "white", "b": "red"}).apply(PHOTO * 0 + 255).table()
    np.testing.assert_array_equal(table["optical_density"], [0, np.nan])
    assert len(huecut.cluster(PHOTO, mask=PHOTO[..., 0] > 255).table()["mean_band_1"]) == 0


@pytest.mark.parametrize("height", [0.5, 0.25])
def test_a_recorded_pixel_size_is_used_unless_one_is_given(height, tmp_path):
    sizes = {"axes": "YXS", "PhysicalSizeX": 0.5, "PhysicalSizeY": height}
    tifffile.imwrite(tmp_path / "a.ome.tif", PHOTO, metadata=sizes)
    result = huecut.cluster(tmp_path / "a.ome.tif")
    for each in result, result.objects(2):
        table, given = each.table(), each.table(pixel_size=2)
        np.testing.assert_array_equal(table["physical_area"], table["area"] * 0.5 * height)
        np.testing.assert_array_equal(given["physical_area"], table["area"] * 4)
        assert set(table["unit"]) == {"µm"} and "unit" not in given
    side = 0.5 if height == 0.5 else np.nan
    np.testing.assert_array_equal(table["physical_perimeter"], table["perimeter"] * side)
