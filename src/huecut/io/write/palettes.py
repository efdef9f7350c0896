"""Each label's typical colour, for designers' tools."""

from pathlib import Path

import numpy as np

from huecut.io.write import png
from huecut.io.write.text import hex_color, printable, slug, text_file
from huecut.labelling import Summary

_SWATCH = 64
_LONGEST_ROW = 16


def write_picture(summary: Summary, path: Path) -> None:
    """Square swatches in label order, 16 to a row; a long palette is a square of small ones."""
    count = len(summary.palette)
    across = max(1, min(count, _LONGEST_ROW), int(count**0.5))
    swatches = np.zeros((max(1, -(-count // across)) * across, 4), np.uint8)
    swatches[:count, :3] = summary.palette
    swatches[:count, 3] = 255
    side = min(_SWATCH, max(1, _SWATCH * _LONGEST_ROW // across))
    png.write(path, swatches.reshape(-1, across, 4).repeat(side, 0).repeat(side, 1))


def write_css(summary: Summary, path: Path) -> None:
    with text_file(path) as file:
        file.write(":root {\n")
        for row, name in enumerate(summary.names):
            file.write(f"  --color-{slug(row + 1, name)}: {hex_color(summary.palette[row])};\n")
        file.write("}\n")


def write_gimp(summary: Summary, path: Path) -> None:
    with text_file(path) as file:
        file.write("GIMP Palette\nName: huecut\nColumns: 0\n#\n")
        for (red, green, blue), name in zip(summary.palette.tolist(), summary.names, strict=True):
            file.write(f"{red:3} {green:3} {blue:3}\t{printable(name)}\n")
