"""Read every image under a folder, and compare it with an independent decoder's pixels.

    python -m benchmarks.formats FOLDER [--sheet sheet.png]

PNG is compared with OpenCV, TIFF with GDAL, and the rest with Pillow. The exit status is 1 if a
file differs, or is refused for any cause but signed data, whose range it is then given.
"""

import argparse
import io
import sys
import warnings
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import rasterio
import tifffile
from PIL import Image, ImageCms, ImageOps
from rasterio.enums import ColorInterp

from huecut import HuecutError
from huecut.io.read.images import IMAGE_SUFFIXES, read_image
from huecut.io.read.options import ReadOptions

TOLERANCE = 2  # levels: decoders round differently
THUMBNAIL = 96
JPEG = 7  # as a TIFF compression: GDAL's libjpeg spreads subsampled colour in another way


def half_opaque(alpha):
    return (alpha >= alpha.max() / 2) & (alpha > 0)


def by_opencv(path):
    image = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    levels = image / np.iinfo(image.dtype).max * 255
    valid = half_opaque(image[..., 3]) if image.shape[2] == 4 else None
    if image.shape[2] == 1:  # OpenCV drops a grey image's transparent level; GDAL keeps it.
        with rasterio.open(path) as dataset:
            valid = dataset.dataset_mask() > 0
    return levels[..., 2::-1] if image.shape[2] > 1 else levels, valid


def by_gdal(path, value_range):
    with rasterio.open(path) as dataset:
        values = np.moveaxis(dataset.read(), 0, -1).astype(float)
        kinds, valid = dataset.colorinterp, dataset.dataset_mask() > 0
        if kinds[0] == ColorInterp.palette:
            table = dataset.colormap(1)
            return np.array([table[i][:3] for i in range(len(table))])[dataset.read(1)], valid
        if dataset.dtypes[0] == "uint8":  # GDAL turns 8-bit CMYK into RGBA itself.
            value_range = 0, 255
    levels = (values - value_range[0]) / (value_range[1] - value_range[0]) * 255
    if kinds[0] == ColorInterp.cyan:
        return (255 - levels[..., :3]) * (255 - levels[..., 3:]) / 255, valid
    if kinds[-1] == ColorInterp.alpha:
        alpha, levels = levels[..., -1:], levels[..., :-1]
        valid = valid & half_opaque(alpha[..., 0])
        if 1 in first_page(path).extrasamples:  # premultiplied
            levels = np.minimum(levels * 255 / np.maximum(alpha, 1), 255)
    return levels, valid


def first_page(path):
    with tifffile.TiffFile(path) as tiff:
        return tiff.pages.first


def by_pillow(path):
    image = ImageOps.exif_transpose(Image.open(path))
    if profile := image.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
    rgba = np.asarray(image.convert("RGBA"))
    return rgba[..., :3], half_opaque(rgba[..., 3])


def read(path):
    """The raster, and whether its range had to be given."""
    try:
        return read_image(path), False
    except HuecutError as error:
        if "value_range" not in str(error):
            raise
        print(error)
    with rasterio.open(path) as dataset:
        values = dataset.read()
    return read_image(path, ReadOptions(value_range=(values.min(), values.max()))), True


def difference(path, raster):
    """What is wrong with `raster`, or None."""
    if path.suffix.lower() == ".png":
        expected, valid = by_opencv(path)
    elif path.suffix.lower() in (".tif", ".tiff") and first_page(path).compression != JPEG:
        expected, valid = by_gdal(path, raster.provenance.value_range)
    else:
        expected, valid = by_pillow(path)
    if expected.shape[:2] != raster.shape:
        return f"shape {raster.shape}, expected {expected.shape[:2]}"
    everything = np.ones(raster.shape, bool)
    valid, counted = (everything if flags is None else flags for flags in (valid, raster.valid))
    if (valid != counted).any():
        return f"{np.count_nonzero(valid != counted)} pixels differ in whether they count"
    error = np.abs(raster.provenance.true_colors(raster.pixels) - expected.astype(float))[
        valid
    ].max(initial=0)
    return f"off by up to {error:.0f} levels" if error > TOLERANCE else None


def contact_sheet(rasters, path, across=20):
    """Thumbnails, with left-out pixels in magenta."""
    sheet = Image.new("RGB", (across * THUMBNAIL, -(-len(rasters) // across) * THUMBNAIL), "gray")
    for place, raster in enumerate(rasters):
        pixels = raster.pixels[..., :3].copy()
        if raster.valid is not None:
            pixels[~raster.valid] = 255, 0, 255
        picture = ImageOps.contain(Image.fromarray(pixels), (THUMBNAIL - 4, THUMBNAIL - 4))
        sheet.paste(picture, (place % across * THUMBNAIL, place // across * THUMBNAIL))
    sheet.save(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sheet", type=Path, help="write thumbnails of what was read")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    outcomes, rasters = Counter(), []
    for path in sorted(arguments.folder.rglob("*")):
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            continue
        try:
            raster, asked = read(path)
        except HuecutError as error:
            print(f"REFUSED {error}")
            outcomes["wrong"] += 1
            continue
        rasters.append(raster)
        for note in raster.provenance.notes:
            print(f"{path}: {note}")
        if fault := difference(path, raster):
            print(f"WRONG {path}: {fault}")
        outcomes["wrong" if fault else "right once given a range" if asked else "right"] += 1
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    if arguments.sheet:
        contact_sheet(rasters, arguments.sheet)
    return 1 if outcomes["wrong"] or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
