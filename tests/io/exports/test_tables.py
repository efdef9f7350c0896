import csv
import json
import re

import numpy as np
import pytest
from PIL import GimpPaletteFile, Image
from skimage.measure import regionprops

from huecut.io.write import export, save
from tests.io.exports.samples import discs, labelled, speckle


@pytest.mark.parametrize("seed", range(5))
def test_table_agrees_with_regionprops(tmp_path, seed):
    labels = speckle(seed)
    save(labelled(labels, 4, reduction=2), tmp_path / "t.json", pixel_size=0.25)
    rows = json.loads((tmp_path / "t.json").read_text())["labels"]
    for region in regionprops(labels.repeat(2, 0).repeat(2, 1)):
        row = rows[region.label - 1]
        assert (row["area"], row["physical_area"]) == (region.area, region.area / 16)
        assert row["share"] == pytest.approx(region.area / 4 / np.count_nonzero(labels))
        centre = np.add(region.centroid, 0.5)
        assert (row["centroid_y"], row["centroid_x"]) == pytest.approx(centre, abs=1e-3)
        assert (row["top"], row["left"], row["bottom"], row["right"]) == region.bbox
    assert (rows[3]["area"], rows[3]["centroid_x"]) == (0, None)


def test_names_stay_text_in_csv(tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"]
    plain = ['a,"b"\n=c', "葉 é"]
    save(labelled(discs(), 8, formulas + plain), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        names = [row["name"] for row in csv.DictReader(file)]
    assert names == [f"'{name}" for name in formulas] + plain


def test_palettes(tmp_path):
    result = labelled(discs(), 3, ["dry leaf", "x;} body{color:red", "a\n0 0 0 extra"])
    for format in "palette", "css", "gpl":
        export(result, format, tmp_path / format)
    picture = np.asarray(Image.open(tmp_path / "palette"))
    assert np.array_equal(picture[32, 32::64, :3], result.palette)
    with (tmp_path / "gpl").open("rb") as file:
        assert GimpPaletteFile.GimpPaletteFile(file).getpalette()[0] == result.palette.tobytes()
    css = (tmp_path / "css").read_text()
    assert re.fullmatch(r":root \{\n(  --color-[\w-]+: #[0-9a-f]{6};\n){3}\}\n", css)
    assert f"--color-1-dry-leaf: #{result.palette[0].tobytes().hex()};" in css
