import numpy as np
import pytest
from PIL import Image

from huecut import HuecutError
from tests.io.files import as_tiff, photo, read, saved

PHOTO = photo()
INSIDE = np.hypot(*np.ogrid[-40:56, -50:78]) < 35
ONES = INSIDE.astype(np.uint8)
WHITE = ONES * 255


def painted(inside, outside=(0, 0, 0)):
    return np.uint8([outside, inside])[ONES]


def indexed(indices, palette):
    image = Image.fromarray(indices).convert("P")
    image.putpalette(np.uint8(palette).tobytes())
    return saved(image, "PNG")


EXACT = {
    "0 and 255": saved(WHITE, "PNG"),
    "1 bit": saved(INSIDE, "PNG"),
    "0 and 1": saved(ONES, "PNG"),
    "16 bits": saved(INSIDE.astype(np.uint16), "PNG"),
    "0 and 1 in WebP": saved(ONES, "WEBP", lossless=True),
    "green": saved(painted((0, 255, 0)), "PNG"),
    "alpha": saved(painted((255, 255, 255, 255), (255, 255, 255, 0)), "PNG"),
    "white first in the palette": indexed(1 - ONES, [255, 255, 255, 0, 0, 0]),
    "grey JPEG": saved(WHITE, "JPEG", quality=60),
    "CMYK": saved(Image.fromarray(WHITE).convert("CMYK"), "TIFF"),
    "Photoshop's rich black": as_tiff(
        painted((0, 0, 0, 0), (191, 173, 171, 230)), photometric="separated"
    ),
    "CMYK JPEG": saved(Image.fromarray(WHITE).convert("CMYK"), "JPEG"),
    "a scanner's white is zero": as_tiff(~INSIDE, photometric="miniswhite", metadata=None),
    "booleans from tifffile": as_tiff(INSIDE),
    "ImageJ's inverting table in TIFF": as_tiff(
        WHITE, photometric="miniswhite", description="ImageJ=1.54f\n", metadata=None
    ),
    "ImageJ's inverting table in PNG": indexed(WHITE, np.arange(255, -1, -1).repeat(3)),
    "NaN": as_tiff(np.where(INSIDE, 0.5, np.nan)),
}


def counted(data, folder):
    (folder / "mask").write_bytes(data)
    return read(PHOTO, folder / "mask").valid


@pytest.mark.parametrize("kind", EXACT)
def test_a_mask_counts_where_it_was_drawn(kind, tmp_path):
    assert np.array_equal(counted(EXACT[kind], tmp_path), INSIDE)


@pytest.mark.parametrize("paint", [(128, 0, 0), (0, 100, 0), (255, 0, 0), (60, 60, 60)])
def test_dark_paint_survives_jpeg(paint, tmp_path):
    assert np.mean(counted(saved(painted(paint), "JPEG"), tmp_path) != INSIDE) < 0.005


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (painted((253, 231, 36), (68, 1, 84)), "neither is black"),  # as Matplotlib saves one
        (ONES + 1, "neither is black"),
        (painted((0, 0, 0, 255), (0, 0, 0, 0)), "black on a transparent ground"),
    ],
)
def test_a_mask_that_could_mean_either_part_is_refused(picture, cause, tmp_path):
    with pytest.raises(HuecutError, match=cause):
        counted(saved(picture, "PNG"), tmp_path)


def test_a_mask_may_be_all_white_or_all_black(tmp_path):
    assert counted(saved(WHITE | 255, "PNG"), tmp_path) is None
    assert not counted(saved(WHITE * 0, "PNG"), tmp_path).any()


def test_a_mask_that_ignored_the_rotation_names_the_option_that_fits_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PHOTO).save(path := tmp_path / "phone.jpg", exif=exif)
    assert np.array_equal(read(path, np.rot90(INSIDE, -1)).valid, np.rot90(INSIDE, -1))
    assert np.array_equal(read(path, INSIDE, orientation="stored").valid, INSIDE)
    with pytest.raises(HuecutError, match="--orientation stored"):
        read(path, INSIDE)
    with pytest.raises(HuecutError, match=r"the image's is \(96, 128\)$"):
        read(PHOTO, INSIDE.T)


def test_a_missing_mask_is_named(tmp_path):
    with pytest.raises(HuecutError, match=r"the mask .*absent\.png: no such file"):
        read(PHOTO, tmp_path / "absent.png")
