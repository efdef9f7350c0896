"""The page's strokes as the label images that `huecut.teach` reads."""

from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import ZipFile

import numpy as np
from PIL import Image, ImageDraw

from huecut.web.explorer.requests import Stroke
from huecut.web.images import encoded


def painted(
    strokes: Iterable[Stroke], values: Mapping[int, int], shape: tuple[int, int], step: int = 1
) -> Image.Image:
    """Each class id's value where it was painted last, in cells of `step` pixels. 0 is unmarked."""
    picture = Image.new("L", shape[::-1])
    draw = ImageDraw.Draw(picture)
    for stroke in strokes:
        value, width = values.get(stroke.class_id, 0), max(1, round(2 * stroke.radius / step))
        # Pillow counts from a pixel's centre, and its lines have neither caps nor round joints.
        points = [(int(x // step), int(y // step)) for x, y in stroke.points]
        draw.line(points, value, width)
        draw.point(points, value)
        before, after = (width - 1) // 2, width // 2
        for x, y in set(points):
            draw.ellipse((x - before, y - before, x + after, y + after), value)
    return picture


def zipped(marks: Iterable[tuple[str, np.ndarray]], names: Sequence[str]) -> bytes:
    """A label image for each image's name, and a list of the classes."""
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for name, values in marks:
            # An upload's name is any text, and two uploads may share one.
            path = "/".join(part for part in PurePosixPath(name).parts if part not in ("/", ".."))
            while f"{path}.png" in archive.namelist():
                path += "~"
            archive.writestr(f"{path}.png", encoded(Image.fromarray(values), "PNG"))
        lines = (f"{label} {name}\n" for label, name in enumerate(names, 1))
        archive.writestr("classes.txt", "".join(lines))
    return file.getvalue()
