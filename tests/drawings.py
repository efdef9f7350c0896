"""Images whose right classes are known by construction."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

LOGOS = {
    "primaries": [(255, 255, 255), (220, 30, 40), (20, 60, 180), (250, 200, 20)],
    "on black": [(0, 0, 0), (255, 255, 255), (0, 170, 80), (255, 120, 0)],
    "greys": [(255, 255, 255), (0, 0, 0), (128, 128, 128), (200, 200, 200)],
    "pastels": [(250, 240, 230), (240, 190, 200), (180, 215, 240), (190, 230, 190)],
    "opposites": [(0, 0, 255), (255, 255, 0), (255, 0, 0), (0, 255, 0)],
}


def logo(colors, size=300, oversample=1, text=False):
    """A ground and three overlapping shapes; with `oversample`, their edges are anti-aliased."""
    side = size * oversample
    image = Image.new("RGB", (side, side), colors[0])
    draw = ImageDraw.Draw(image)

    def at(*shares):
        return [round(share * side) + oversample // 3 for share in shares]

    draw.ellipse(at(0.1, 0.1, 0.6, 0.6), fill=colors[1])
    draw.polygon(at(0.45, 0.3, 0.9, 0.45, 0.55, 0.8), fill=colors[2])
    draw.rectangle(at(0.12, 0.66, 0.33, 0.82), fill=colors[3])
    if text:
        draw.fontmode = "1"
        font = ImageFont.load_default(side // 14)
        draw.text(at(0.1, 0.87), "Colour classes, no guess", fill=colors[1], font=font)
    return np.asarray(image.resize((size, size), Image.Resampling.LANCZOS))


def noisy(image, sigma, seed=0):
    noise = np.random.default_rng(seed).normal(0, sigma, image.shape)
    return np.clip(np.rint(image + noise), 0, 255).astype(np.uint8)


def as_jpeg(image, quality):
    stored = io.BytesIO()
    Image.fromarray(image).save(stored, "JPEG", quality=quality)
    return np.asarray(Image.open(stored))


def field(color, shape=(200, 300)):
    return np.full((*shape, 3), color, np.uint8)


def with_spot(image, color, share=0.001):
    """The image with a square spot, and the spot's mask."""
    side = round((share * image.shape[0] * image.shape[1]) ** 0.5)
    spot = np.zeros(image.shape[:2], bool)
    top, left = image.shape[0] // 3, image.shape[1] // 5
    spot[top : top + side, left : left + side] = True
    return np.where(spot[..., None], np.uint8(color), image), spot


# For each kind of copy: how it moves the pixels, and how it then alters their colours.
COPIES = {
    "mirrored": (np.fliplr, np.asarray),
    "turned": (np.rot90, np.asarray),
    "cropped by 3 pixels": (lambda image: image[3:-3, 3:-3], np.asarray),
    "3% darker": (np.asarray, lambda image: np.rint(0.97 * image).astype(np.uint8)),
    "JPEG at quality 92": (np.asarray, lambda image: as_jpeg(image, 92)),
}
