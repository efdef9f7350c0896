"""The CPU time of reading ordinary files, beside that of the bare decoder.

    python -m benchmarks.reading

To compare two versions of huecut, run it with each one's src/ in PYTHONPATH.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from skimage import data

import huecut
from huecut.io.read.images import read_image

REPEATS = 9


def write_files(folder, size):
    photo = np.asarray(Image.fromarray(data.astronaut()).resize(size))
    fine = np.random.default_rng(0).integers(0, 256, photo.shape, np.uint16)
    opaque = np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])
    Image.fromarray(photo).save(folder / "photo.jpg", quality=90)
    Image.fromarray(photo).save(folder / "photo.png", compress_level=1)
    Image.fromarray(opaque).save(folder / "alpha.png", compress_level=1)
    tifffile.imwrite(folder / "plain.tif", photo)
    tifffile.imwrite(folder / "deflate.tif", photo, compression="zlib")
    tifffile.imwrite(folder / "jpeg.tif", photo, compression="jpeg", tile=(256, 256))
    tifffile.imwrite(folder / "16-bit.tif", photo * np.uint16(256) + fine)
    tifffile.imwrite(folder / "float.tif", photo / np.float32(255), photometric="rgb")


def milliseconds(call):
    start = time.process_time()
    call()
    return 1000 * (time.process_time() - start)


def main():
    print(f"{'ms':<24}{'huecut':>9}{'decoder':>9}")
    for size in (640, 480), (4000, 3000):
        with tempfile.TemporaryDirectory() as folder, huecut.limit_threads(1):
            write_files(Path(folder), size)
            for path in sorted(Path(folder).iterdir()):
                is_tiff = path.suffix == ".tif"
                decode = partial(tifffile.imread, maxworkers=1) if is_tiff else imagecodecs.imread
                calls = partial(read_image, path), partial(decode, path)
                ours, bare = np.min([list(map(milliseconds, calls)) for _ in range(REPEATS)], 0)
                print(f"{size[0]}x{size[1]} {path.name}".ljust(24) + f"{ours:9.2f}{bare:9.2f}")


if __name__ == "__main__":
    main()
