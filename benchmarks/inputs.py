"""The images that are timed. Nothing was tuned on BSDS500 val, from which the photos come."""

from pathlib import Path

import numpy as np
from PIL import Image

from tests.drawings import LOGOS, logo


def small_photos(data: Path, count: int = 10) -> list[np.ndarray]:
    """481x321, evenly spaced through the set."""
    paths = sorted(data.glob("bsds500/images/val/*.jpg"))
    return [np.asarray(Image.open(path)) for path in paths[4 :: len(paths) // count][:count]]


def enlarged(photo: np.ndarray, megapixels: float) -> np.ndarray:
    """The photo at 4:3, with sensor-like noise of sigma 2."""
    height = round((megapixels * 750_000) ** 0.5)
    large = np.array(Image.fromarray(photo).resize((height * 4 // 3, height), Image.BICUBIC))
    rng = np.random.default_rng(0)
    for rows in np.array_split(large, 100):
        rows[:] = np.rint(rows + 2 * rng.standard_normal(rows.shape, np.float32)).clip(0, 255)
    return large


def odd_inputs(photo: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray | None]]:
    """Each input's name, image and mask."""
    large = enlarged(photo, 12)
    noise = np.random.default_rng(0).integers(0, 256, large.shape, np.uint8)
    rows, columns = np.ogrid[:3000, :4000]
    return {
        "64x64": (np.asarray(Image.fromarray(photo).resize((64, 64))), None),
        "640x480": (enlarged(photo, 0.3072), None),
        "1x100,000": (photo.reshape(1, -1, 3)[:, :100_000].copy(), None),
        "1.2 MP": (enlarged(photo, 1.2), None),
        "24 MP": (enlarged(photo, 24), None),
        "120 MP": (enlarged(photo, 120), None),
        "12 MP flat": (logo(LOGOS["primaries"], 3464, text=True), None),
        "1 MP noise": (noise[:1000, :1000].copy(), None),
        "12 MP noise": (noise, None),
        "12 MP 16-bit": (large.astype(np.uint16) * 257, None),
        "12 MP, 95% masked": (large, np.sin(rows / 40) * np.sin(columns / 40) > 0.85),
    }
