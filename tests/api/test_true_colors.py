"""Data that is read on a working range is still reported in the colours that it has."""

import numpy as np
import tifffile

import huecut
from tests.io.test_deep_data import DISC, NARROW

IMAGE, TRUE = NARROW["grey"], [[117] * 3, [121] * 3]


def test_every_call_reports_true_colours(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", IMAGE, tile=(64, 64))
    huecut.fit(IMAGE).save(tmp_path / "model.json")
    model = huecut.load_model(tmp_path / "model.json")
    for table in (
        huecut.cluster(IMAGE),
        huecut.cluster(IMAGE, smooth=1),
        huecut.segment(IMAGE, n_regions=2),
        model.summary,
        model.rename({1: "ground"}).apply(IMAGE),
        model.apply(IMAGE[:20, :20]),
        *huecut.apply_to_file(model, path, tmp_path / "labels.tif"),
    ):
        assert table.colors.tolist() == table.palette.tolist() == TRUE
    [record] = huecut.run_batch(path, tmp_path / "out").records()
    assert [row["color"] for row in record["labels"]] == ["#757575", "#797979"]
    assert np.abs(huecut.cutout(IMAGE, DISC)[100, 100, :3].astype(int) - 121).max() <= 1
    objects = huecut.cluster(IMAGE).objects(2, image=IMAGE)
    assert objects.table()["color"].tolist() in (["#787878"], ["#797979"])
