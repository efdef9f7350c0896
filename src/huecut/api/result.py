"""What `cluster`, `segment` and a model's `apply` return."""

from base64 import b64encode
from dataclasses import dataclass
from html import escape
from io import BytesIO
from os import PathLike
from typing import Any

import numpy as np

from huecut.labelling import Labelling

_NOTEBOOK_SIDE = 640
_NOTEBOOK_ROWS = 30


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Labelling):
    """An image's labels and their table.

    `labels` is (H, W) unsigned: 0 is left out, and label i + 1 has row i of `areas`, `shares`,
    `colors` (mean sRGB), `palette` (typical colour) and `names`. Regions have no `model`.
    """

    model: Any = None

    def save(self, path: str | PathLike[str], **options: Any) -> None:
        """Write labels (.png, .tif), the table (.csv, .json), outlines (.svg, .geojson) or palette.

        `options` are `format`, `pixel_size`, `simplify` and `image`, as in docs/commands.md.
        """
        from huecut.io.write import save

        save(self, path, **options)

    def __repr__(self) -> str:
        height, width = self.labels.shape
        return f"<huecut.{type(self).__name__}: {width}x{height}, {len(self.areas)} labels>"

    def _repr_html_(self) -> str:
        from PIL import Image

        step = -(-max(self.labels.shape) // _NOTEBOOK_SIDE)
        paints = np.zeros((len(self.colors) + 1, 4), np.uint8)
        paints[1:, :3], paints[1:, 3] = self.colors, 255
        picture = BytesIO()
        Image.fromarray(paints[np.asarray(self.labels[::step, ::step])]).save(picture, "PNG")
        table = zip(self.colors[:_NOTEBOOK_ROWS], self.names, self.shares, strict=False)
        rows = "".join(
            f'<tr><td>{label}</td><td style="background:#{bytes(color).hex()};width:2em"></td>'
            f"<td>{escape(name)}</td><td>{share:.2%}</td></tr>"
            for label, (color, name, share) in enumerate(table, 1)
        )
        if len(self.areas) > _NOTEBOOK_ROWS:
            rows += f'<tr><td colspan="4">and {len(self.areas) - _NOTEBOOK_ROWS} more</td></tr>'
        return (
            '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">'
            f'<img alt="mean colours" src="data:image/png;base64,'
            f'{b64encode(picture.getvalue()).decode()}">'
            f"<table><tr><th>label</th><th></th><th>name</th><th>share</th></tr>{rows}</table></div>"
        )
