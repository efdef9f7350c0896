"""Draw the README's picture from the README's own example: python -m tools.readme_picture

It needs Matplotlib, from the `bench` extra.
"""

import re
from contextlib import chdir
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from tools.recipe_pictures import IMAGES, painted, save

ROWS = 10

readme, names = (IMAGES.parents[1] / "README.md").read_text(encoding="utf-8"), {}
with TemporaryDirectory() as folder, chdir(folder):
    exec(re.findall(r"(?s)```python\n(.*?)```", readme)[0], names)
photo, classes, nuclei = names["photo"], names["classes"], names["nuclei"]
table = nuclei.table()

figure = Figure((13, 3.6), dpi=100, layout="constrained")
axes = figure.subplots(1, 4, width_ratios=[1, 1, 1, 0.9])
titles = "photo", f"{len(classes.names)} colour classes", f"{len(nuclei)} objects", "table"
for panel, title in zip(axes, titles, strict=True):
    panel.set_title(title, fontsize=15)
    panel.set_axis_off()
for panel, picture in zip(axes, (photo, painted(classes), photo), strict=False):
    panel.imshow(picture)

rim = [withStroke(linewidth=2.5, foreground="white")]
for label, x, y in zip(table["label"], table["centroid_x"], table["centroid_y"], strict=True):
    axes[2].contour(nuclei.labels == label, [0.5], colors="#d0006f", linewidths=0.9)
    axes[2].text(x, y, label, size=9, ha="center", va="center", path_effects=rim, in_layout=False)

columns = {"label": "d", "area": "d", "perimeter": ".1f", "color": "s"}
cells = [[format(table[name][row], spec) for name, spec in columns.items()] for row in range(ROWS)]
shown = axes[3].table(
    [*cells, ["..."] * len(columns)],
    colLabels=list(columns),
    colWidths=[0.18, 0.18, 0.32, 0.32],
    cellLoc="center",
    edges="horizontal",
    bbox=[0, 0, 1, 1],
)
shown.auto_set_font_size(False)
for cell in shown.get_celld().values():
    cell.set(fontsize=12, edgecolor="#cccccc")
save(figure, "overview.jpg")
