"""The three labelled sets of colour classes, each in a tuning half and a reporting half."""

from pathlib import Path

import numpy as np

from huecut.io.read.images import read_image, read_label_image

SETS = ("plants", "blood-1", "blood-2")
HALVES = {"tune": slice(0, None, 2), "report": slice(1, None, 2)}


def load_half(data: Path, name: str, half: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """Every other (image, mask) of `data/classes/name`, in order of file name."""
    folder = data / "classes" / name
    paths = sorted((folder / "images").iterdir())[HALVES[half]]
    return [
        (read_image(path).pixels, read_label_image(folder / "masks" / f"{path.stem}.png"))
        for path in paths
    ]
