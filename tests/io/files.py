"""Pictures, and files as other programs write them."""

import io
import struct
import zlib
from functools import cache

import numpy as np
import rasterio
import tifffile
from PIL import Image
from skimage import data

from huecut.io.read.images import read_image
from huecut.io.read.options import ReadOptions

TRANSFORM = rasterio.Affine(0.5, 0, 400_000, 0, -0.5, 5_600_000)


@cache
def photo(height=96, width=128):
    picture = np.asarray(Image.fromarray(data.astronaut()).resize((width, height)))
    picture.flags.writeable = False
    return picture


def read(source, mask=None, **options):
    return read_image(source, ReadOptions(**options), mask)


def saved(image, format, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def as_tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def as_heic(picture, **options):
    import pillow_heif

    file = io.BytesIO()
    pillow_heif.from_pillow(picture).save(file, quality=90, **options)
    return file.getvalue()


def write_geotiff(path, array, mask=None, overviews=(), **options):
    height, width, count = array.shape
    layout = {"height": height, "width": width, "count": count, "dtype": array.dtype}
    place = {"crs": "EPSG:32632", "transform": TRANSFORM}
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
        rasterio.open(path, "w", driver="GTiff", **layout, **place, **options) as dataset,
    ):
        dataset.write(np.moveaxis(array, -1, 0))
        if mask is not None:
            dataset.write_mask(mask)
        if overviews:
            dataset.build_overviews(overviews)
    return path


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def distance(first, second):
    return np.abs(first.astype(float) - second).mean()
