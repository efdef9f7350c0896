"""However an image reaches the pipeline, and however it is cut up, the result is the same."""

import dask.array as da
import numpy as np
import pytest
import tifffile

import huecut
from huecut.io.write.tables import rows
from huecut.pipeline import dask_arrays, tiles
from tests.io.files import photo

PHOTO = photo(150, 190)


@pytest.mark.parametrize("seed", range(24))
def test_memory_streamed_dask_and_batch_agree(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(tiles, "_TILE", int(rng.choice([16, 32, 64])))
    monkeypatch.setattr(tiles, "_BLOCK_BYTES", int(rng.choice([1, 20_000])))
    monkeypatch.setattr(dask_arrays, "_LEAST_SIDE", 16)
    height, width = rng.integers(40, 150, 2)
    image = PHOTO[:height, :width]
    image = [image, image * np.uint16(16), np.dstack([image, image[::-1, :, :2]])][seed % 3]
    mask = rng.random((height, width)) < [0.8, 1, 1, 0.97, 1, 0.5, 1, 0][seed % 8]
    options = {
        "method": str(rng.choice(["auto", "hcpc"])),
        "smooth": float(rng.choice([0, 0.8, 8])),
        "min_size": int(rng.choice([0, 4, 300])),
        "bands": "all",
    }
    path, mask_path, target = (tmp_path / f"{name}.tif" for name in ("image", "mask", "labels"))
    tifffile.imwrite(path, image, tile=(16, 16), photometric="rgb", planarconfig="contig")
    tifffile.imwrite(mask_path, mask, tile=(16, 16), photometric="minisblack")
    chunks = (*rng.integers(20, 90, 2).tolist(), -1)
    lazy = da.from_array(image, chunks), da.from_array(mask, 37) if seed % 2 else mask

    def check(expected, from_dask, streamed, **batch):
        assert np.array_equal(from_dask.labels.compute(), expected.labels)
        assert np.array_equal(tifffile.imread(target), expected.labels)
        for other in from_dask, streamed:
            assert (rows(other), other.far_share) == (rows(expected), expected.far_share)
            assert other.drift == expected.drift
        for limit in 1000, None:
            out = tmp_path / f"{limit}{len(batch)}"
            run = huecut.run_batch(
                path, out, masks=mask_path, export="tiff", max_pixels=limit, **batch
            )
            [record] = run.records()
            assert (record["labels"], record["far_share"]) == (rows(expected), expected.far_share)
            assert record["drift"] == expected.drift
            assert any("streamed" in note for note in record["notes"]) == bool(limit)
            assert np.array_equal(tifffile.imread(out / "image.tif.labels.tif"), expected.labels)

    check(
        huecut.cluster(image, mask=mask, **options),
        huecut.cluster(lazy[0], mask=lazy[1], **options),
        huecut.cluster_to_file(path, target, mask_path, **options)[0],
        **options,
    )
    model = huecut.fit(path, max_pixels=1000, n_classes=5, **options).exclude(4)
    model = model.with_options(max_pixels=None)
    check(
        model.apply(image, mask),
        model.apply(*lazy),
        huecut.apply_to_file(model, path, target, mask_path)[0],
        model=model,
    )


def test_cleaning_and_reading_options_can_be_set_after_fitting():
    model, cleaning = huecut.fit(PHOTO), {"smooth": 1.5, "min_size": 30}
    expected = huecut.fit(PHOTO, **cleaning).apply(PHOTO).labels
    assert not np.array_equal(model.apply(PHOTO).labels, expected)
    assert np.array_equal(model.with_options(**cleaning).apply(PHOTO).labels, expected)
    assert np.array_equal(
        model.apply(PHOTO[..., ::-1], bands=[3, 2, 1], **cleaning).labels, expected
    )
    assert np.array_equal(model.apply(PHOTO / 51, value_range=(0, 5), **cleaning).labels, expected)
    with pytest.raises(huecut.HuecutError, match=r"option of a fitted model.*'n_classes'"):
        model.apply(PHOTO, n_classes=3)
