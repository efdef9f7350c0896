"""The six labelled sets of colour classes, each in a tuning half and a reporting half."""

from pathlib import Path

import numpy as np

from huecut.io.read.images import read_image, read_label_image

SETS = ("plants", "blood-1", "blood-2", "rust", "peanut", "nuclei")
HALVES = {"tune": slice(0, None, 2), "report": slice(1, None, 2)}


def image_paths(data: Path, name: str, half: str) -> list[Path]:
    """Every other image of `data/classes/name`, in order of file name."""
    return sorted((data / "classes" / name / "images").iterdir())[HALVES[half]]


def load_half(data: Path, name: str, half: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each (H, W, 3) image of a half, with its (H, W) mask, whose grey levels are its classes."""
    pairs = []
    for path in image_paths(data, name, half):
        mask = read_label_image(path.parent.parent / "masks" / f"{path.stem}.png")
        if name == "peanut":  # Crop and weed are scored as one class, vegetation.
            mask = np.where(mask > 0, 255, 0).astype(mask.dtype)
        pairs.append((read_image(path).pixels, mask))
    return pairs
