"""The pictures that regions and selection are fitted on, made from BSDS500's training photos."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance
from scipy import ndimage
from skimage.measure import label

from huecut.io.read.images import read_image
from huecut.io.read.truth import read_truth

Annotated = tuple[np.ndarray, list[np.ndarray]]  # a picture, and each person's segments
# Ordinary photos matter most. The other views count for less in the fit, and not in the cut.
ORDINARY = ("as it is", "cropped", "compressed", "larger", "smaller", "half size")
OTHERS_WEIGHT = 0.4


def training_photos(data: Path) -> list[Annotated]:
    photos = []
    for path in sorted((data / "bsds500/images/train").glob("*.jpg")):
        truths = read_truth(data / f"bsds500/groundTruth/train/{path.stem}.mat")
        photos.append((read_image(path).pixels, [truth.astype(np.int32) for truth in truths]))
    return photos


def reframed(
    photo: Annotated, rng: np.random.Generator, scale: float, kept: float = 1
) -> Annotated:
    """A share `kept` of each side, resized by `scale`; mirrored half of the time."""
    rgb, truths = photo
    height, width = (round(kept * side) for side in rgb.shape[:2])
    top, left = rng.integers(rgb.shape[0] - height + 1), rng.integers(rgb.shape[1] - width + 1)
    size, box = (
        (round(scale * width), round(scale * height)),
        (left, top, left + width, top + height),
    )
    pictures = [Image.fromarray(rgb).resize(size, Image.Resampling.LANCZOS, box)]
    pictures += [
        Image.fromarray(truth).resize(size, Image.Resampling.NEAREST, box) for truth in truths
    ]
    direction = rng.choice([-1, 1])
    pixels, *seen = (np.asarray(picture)[:, ::direction] for picture in pictures)
    return pixels, seen


def faded(photo: Annotated, contrast: float) -> Annotated:
    return np.asarray(ImageEnhance.Contrast(Image.fromarray(photo[0])).enhance(contrast)), photo[1]


def compressed(photo: Annotated, rng: np.random.Generator, worst: int = 60) -> Annotated:
    file = BytesIO()
    Image.fromarray(photo[0]).save(file, "JPEG", quality=int(rng.integers(worst, 96)))
    return np.asarray(Image.open(file)), photo[1]


def grey(photo: Annotated) -> Annotated:
    return np.asarray(Image.fromarray(photo[0]).convert("L").convert("RGB")), photo[1]


def material(photo: Annotated) -> np.ndarray:
    """The largest square of a photo that nobody drew a border through."""
    rgb, truths = photo
    inside = np.zeros(rgb.shape[:2], bool)
    inside[1:-1, 1:-1] = True
    for truth in truths:
        inside &= ndimage.maximum_filter(truth, 5) == ndimage.minimum_filter(truth, 5)
    room = ndimage.distance_transform_cdt(inside)
    (y, x), reach = np.unravel_index(room.argmax(), room.shape), room.max()
    return rgb[y - reach + 1 : y + reach, x - reach + 1 : x + reach]


def collage(materials: list[np.ndarray], rng: np.random.Generator) -> Annotated:
    """Ragged blobs of a few materials, as leaves lie on soil or cells on a slide."""
    height, width = rng.integers(160, 380, 2)
    kinds = np.zeros((height, width), np.intp)
    for kind in range(1, rng.integers(2, 5)):
        noise = rng.standard_normal((2, height, width))
        coarse, fine = map(
            ndimage.gaussian_filter, noise, (rng.uniform(8, 35), rng.uniform(2, 5)), strict=True
        )
        field = coarse / coarse.std() + rng.uniform(0, 0.7) * fine / fine.std()
        kinds[field > np.quantile(field, rng.uniform(0.75, 0.97))] = kind
    rgb = np.zeros((height, width, 3))
    softness = rng.uniform(0.3, 1.5)
    for kind, chosen in enumerate(rng.choice(len(materials), kinds.max() + 1, replace=False)):
        tiled = np.pad(materials[chosen], ((0, height), (0, width), (0, 0)), "reflect")
        opacity = ndimage.gaussian_filter(1.0 * (kinds == kind), softness)
        rgb += opacity[..., None] * tiled[:height, :width]
    return np.rint(rgb).astype(np.uint8), [label(kinds + 1, connectivity=1)]


def plain(photo: Annotated, rng: np.random.Generator) -> Annotated:
    """One of the photo's colours, with slight shading, noise and JPEG's blocks: a single region."""
    height, width = np.rint(np.exp(rng.uniform(3.3, 5.8)) * rng.uniform(0.8, 1.2, 2)).astype(int)
    shading = np.add.outer(*(np.linspace(0, rng.normal(0, 10), side) for side in (height, width)))
    noise = rng.normal(0, rng.uniform(1, 10), (height, width, 3))
    rgb = np.clip(photo[0][99, 99] + shading[..., None] + noise, 0, 255).astype(np.uint8)
    return compressed((rgb, [np.zeros((height, width), np.int32)]), rng)


def strewn(photo: Annotated, rng: np.random.Generator) -> Annotated:
    """Tens or hundreds of small things, as seeds lie on a plain backdrop."""
    height, width = rng.integers(220, 400, 2)
    count, drawing = int(np.exp(rng.uniform(3, 6))), Image.new("1", (width, height))
    radius = max(2.5, (rng.uniform(0.01, 0.04) * height * width / count) ** 0.5)
    for place in rng.normal(0.5, 0.22, (count, 2)) * (width, height):
        reach = radius * rng.uniform(0.7, 1.3, 2)
        ImageDraw.Draw(drawing).ellipse([*place - reach, *place + reach], fill=1)
    things, colors = np.asarray(drawing), photo[0][::40, ::40].reshape(-1, 3).astype(float)
    ground, *others = rng.choice(colors, 6)
    step = max(others - ground, key=np.linalg.norm)
    shading = np.add.outer(*(np.linspace(0, rng.normal(0, 15), side) for side in (height, width)))
    opacity = ndimage.gaussian_filter(1.0 * things, rng.uniform(0.4, 1))
    rgb = ground + opacity[..., None] * step + shading[..., None]
    rgb = np.clip(rng.normal(rgb, rng.uniform(0.5, 4)), 0, 255).astype(np.uint8)
    return compressed((rgb, [label(things + 1, connectivity=1)]), rng, 80)


def view_makers(photos: list[Annotated]) -> dict[str, Callable[[Annotated], Annotated]]:
    """Each way of seeing a photo. They keep the model right on pictures unlike BSDS500's."""
    rng, materials = np.random.default_rng(0), [material(photo) for photo in photos]
    return {
        "as it is": lambda photo: photo,
        "cropped": lambda photo: reframed(photo, rng, 1, 0.85),
        "compressed": lambda photo: compressed(reframed(photo, rng, 1, 0.97), rng),
        "copy": lambda photo: compressed(photo, rng, 90),
        "larger": lambda photo: reframed(photo, rng, 1.15, 0.95),
        "smaller": lambda photo: reframed(photo, rng, 0.7),
        "half size": lambda photo: reframed(photo, rng, 0.5),
        "thumbnail": lambda photo: reframed(photo, rng, rng.uniform(0.15, 0.3)),
        "soft": lambda photo: reframed(reframed(photo, rng, 0.45, 0.9), rng, 2),
        "faded": lambda photo: faded(reframed(photo, rng, 0.8), rng.uniform(0.3, 0.7)),
        "grey": lambda photo: grey(reframed(photo, rng, 0.9)),
        "collage": lambda _: collage(materials, rng),
        "plain": lambda photo: plain(photo, rng),
        "strewn": lambda photo: strewn(photo, rng),
    }
