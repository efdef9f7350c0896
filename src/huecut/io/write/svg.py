"""SVG with one path for each label that occurs, filled with its typical colour."""

from html import escape
from pathlib import Path

import numpy as np

from huecut.io.write.outlines import Outlines, number_texts, outline
from huecut.io.write.tables import full_shape
from huecut.io.write.text import hex_color, printable, text_file
from huecut.labelling import Labelling


def write_svg(labelling: Labelling, path: Path, *, simplify: float) -> None:
    height, width = full_shape(labelling)
    outlines = outline(labelling, simplify)
    with text_file(path) as file:
        file.write(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}" '
            'fill-rule="evenodd" shape-rendering="crispEdges">\n'
        )
        if np.count_nonzero(labelling.areas) > 1:
            # A renderer that smooths edges regardless would let the page show between neighbours.
            ground = f"M0 0h{width}v{height}H0z{_path(outlines.of_label(0))}"
            color = hex_color(labelling.palette[labelling.areas.argmax()])
            file.write(f'<path id="ground" fill="{color}" d="{ground}"/>\n')
        for row in np.flatnonzero(labelling.areas).tolist():
            file.write(
                f'<path id="label-{row + 1}" fill="{hex_color(labelling.palette[row])}" '
                f'd="{_path(outlines.of_label(row + 1))}">'
                f"<title>{escape(printable(labelling.names[row]))}</title></path>\n"
            )
        file.write("</svg>\n")


def _path(outlines: Outlines) -> str:
    """Path data in relative steps, which are a few times shorter than coordinates."""
    points, starts = outlines.points, outlines.rings[:-1]
    if not len(points):
        return ""
    dx, dy = np.diff(points, axis=0, prepend=points[:1]).T
    tokens = number_texts("h{}".format, dx)
    upright = np.flatnonzero(dy)
    tokens[upright] = number_texts("v{}".format, dy[upright])
    slanted = (dx != 0) & (dy != 0)
    slanted[starts] = False
    tokens[slanted] = [f"l{x} {y}" for x, y in zip(dx[slanted], dy[slanted], strict=True)]
    x, y = points[starts].T
    tokens[starts] = number_texts("M{} ".format, x) + number_texts(str, y)
    tokens[outlines.rings[1:] - 1] = "z"
    return "".join(tokens.tolist())
