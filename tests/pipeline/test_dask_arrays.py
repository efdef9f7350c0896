import dask.array as da
import numpy as np
import pytest

import huecut
from huecut import HuecutError
from tests.io.files import photo, saved

PHOTO = photo(600, 700)
MASK = np.hypot(*np.ogrid[-300:300, -350:350]) < 310
IMAGES = {
    "rgb": (PHOTO, {}),
    "grey": (PHOTO[..., 0], {}),
    "rgba": (np.dstack([PHOTO, MASK * np.uint8(255)]), {}),
    "12-bit with a dark top": (np.concatenate([PHOTO[:320] // 2, PHOTO[320:] * np.uint16(16)]), {}),
    "masked array": (np.ma.array(PHOTO, mask=np.dstack([~MASK] * 3)), {}),
    "bands": (np.dstack([PHOTO, PHOTO[::-1, :, :2]]), {"bands": "all"}),
}


@pytest.mark.parametrize("kind", IMAGES)
def test_a_dask_array_gives_the_result_in_memory(kind):
    image, options = IMAGES[kind]
    lazy = huecut.cluster(da.from_array(image, (300, 111, 2)[: image.ndim]), **options)
    expected = huecut.cluster(image, **options)
    assert isinstance(lazy.labels, da.Array)
    assert np.array_equal(lazy.labels.compute(), expected.labels)
    assert np.array_equal(lazy.areas, expected.areas)
    assert np.array_equal(lazy.colors, expected.colors)
    assert lazy.provenance.value_range == expected.provenance.value_range


@pytest.mark.parametrize("kind", ["12-bit with a dark top", "bands"])
def test_a_dask_array_gives_the_same_table_and_keeps_its_notes(kind):
    image, options = IMAGES[kind]
    result = huecut.cluster(da.from_array(image, 300), **options)
    expected = huecut.cluster(image, **options)
    assert np.array_equal(result.areas, expected.areas)
    assert result.provenance == expected.provenance


def test_masks_may_be_lazy_too(tmp_path):
    (tmp_path / "mask.png").write_bytes(saved(MASK, "PNG"))
    image, expected = da.from_array(PHOTO, 300), huecut.cluster(PHOTO, mask=MASK).labels
    for mask in MASK, da.from_array(MASK, 77), tmp_path / "mask.png":
        model = huecut.fit(image, masks=mask)
        assert np.array_equal(model.apply(image, mask).labels.compute(), expected)


def test_a_corner_of_the_labels_reads_only_its_block():
    reads = []

    def noted(block):
        reads.append(block.shape)
        return block

    image = da.from_array(PHOTO, (256, 256, 3)).map_blocks(noted, meta=PHOTO[:0])
    result = huecut.fit(PHOTO).apply(image)
    assert len(reads) == 9
    result.labels[:10, :10].compute()
    assert len(reads) == 10


def test_refusals():
    image = da.from_array(PHOTO, 300)
    with pytest.raises(HuecutError, match="value_range"):
        huecut.fit(PHOTO / 255).apply(image * 1.0)
    with pytest.raises(HuecutError, match="mask"):
        huecut.cluster(image, mask=MASK[1:])


@pytest.mark.parametrize("ending", [".png", ".tif", ".csv", ".svg", ".colors.png", ".geojson"])
def test_a_lazy_result_saves_the_same_file(ending, tmp_path):
    huecut.cluster(da.from_array(photo(), 50)).save(tmp_path / f"lazy{ending}")
    huecut.cluster(photo()).save(tmp_path / f"whole{ending}")
    assert (tmp_path / f"lazy{ending}").read_bytes() == (tmp_path / f"whole{ending}").read_bytes()
