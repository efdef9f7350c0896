"""SVG with one path for each label that occurs, filled with its typical colour."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TextIO

import numpy as np

from huecut.io.write.outlines import Outlines, number_texts, outline
from huecut.io.write.tables import full_shape
from huecut.io.write.text import hex_color, printable, text_file
from huecut.labelling import Labelling


def write_svg(labelling: Labelling, path: Path, *, simplify: float) -> None:
    height, width = full_shape(labelling)
    left_out, *paths = path_data(outline(labelling, simplify))
    with svg_file(path, height, width) as file:
        if np.count_nonzero(labelling.areas) > 1:
            # A renderer that smooths edges regardless would let the page show between neighbours.
            color = hex_color(labelling.palette[labelling.areas.argmax()])
            ground = f"M0 0h{width}v{height}H0z{left_out}"
            file.write(f'<path id="ground" fill="{color}" d="{ground}"/>\n')
        for row in np.flatnonzero(labelling.areas).tolist():
            color, name = hex_color(labelling.palette[row]), labelling.names[row]
            file.write(path_element(f"label-{row + 1}", color, paths[row], name))


@contextmanager
def svg_file(path: Path, height: int, width: int) -> Iterator[TextIO]:
    with text_file(path) as file:
        file.write(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}" '
            'fill-rule="evenodd" shape-rendering="crispEdges">\n'
        )
        yield file
        file.write("</svg>\n")


def path_element(id: str, color: str, data: str, title: str) -> str:
    title = escape(printable(title))
    return f'<path id="{id}" fill="{color}" d="{data}"><title>{title}</title></path>\n'


def path_data(outlines: Outlines) -> Iterator[str]:
    """Each label's, in relative steps, which are a few times shorter than coordinates."""
    points, starts = outlines.points, outlines.rings[:-1]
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
    return outlines.joined(tokens)
