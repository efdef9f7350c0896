"""Label a large tiled TIFF, beside the bare cost of decoding it and encoding its labels.

    python -m benchmarks.gigapixel [--megapixels 1000] [--compression jpeg] [--folder DIR]

The input is made here: a mosaic of enlarged, tinted photos with sensor-like noise. The bare costs
are tifffile's decoding of every tile and huecut's own writer on finished labels, both on every
core. Each step runs in a fresh process, warmed on a small raster, so its peak memory is its own.
"""

import argparse
import math
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

import huecut
from huecut.io.write.tiled_tiff import encode_tiles, write_tiles
from huecut.raster import Window
from huecut.runtime.threads import parallel_map, thread_count

TILE = 512
CELL = 4 * TILE  # one photo of the mosaic
BUFFER = 16 << 20


def make_input(path, side, compression):
    from skimage import data

    photos = [data.astronaut(), data.immunohistochemistry(), data.coffee(), data.chelsea()]
    photos = [np.asarray(Image.fromarray(photo).resize((CELL, CELL))) for photo in photos]
    rng = np.random.default_rng(0)
    noise = rng.normal(0.5, 2, (2 * TILE, 2 * TILE, 3)).astype(np.float32)

    @lru_cache(maxsize=256)
    def cell(row, column):
        return photos[rng.integers(len(photos))], rng.uniform(0.85, 1.1, 3).astype(np.float32)

    def tiles():
        for top in range(0, side, TILE):
            for left in range(0, side, TILE):
                photo, tint = cell(top // CELL, left // CELL)
                y, x = rng.integers(TILE, size=2)
                tile = photo[top % CELL :, left % CELL :][:TILE, :TILE] * tint
                yield (tile + noise[y : y + TILE, x : x + TILE]).clip(0, 255).astype(np.uint8)

    layout = {"shape": (side, side, 3), "dtype": np.uint8, "tile": (TILE, TILE), "bigtiff": True}
    level = {"jpeg": {"level": 90}, "zlib": {"level": 1}}.get(compression)
    tifffile.imwrite(
        path, tiles(), **layout, compression=compression, compressionargs=level, buffersize=BUFFER
    )


def decode(source, target):
    with tifffile.TiffFile(source) as tiff:
        for _ in tiff.pages.first.segments(maxworkers=thread_count(), buffersize=BUFFER):
            pass


def encode(labels, target):
    height, width = labels.shape
    windows = [Window(top, 0, TILE, width) for top in range(0, height, TILE)]
    tiles = parallel_map(lambda at: encode_tiles(labels[at.top :][:TILE], (TILE, TILE)), windows)
    blocks = zip(windows, tiles, strict=True)
    write_tiles(target, blocks, labels.shape, labels.dtype, (TILE, TILE), None)


def cluster(source, target):
    from huecut import cluster_to_file

    cluster_to_file(source, target)


def apply(source, target):
    from huecut import apply_to_file, load_model

    apply_to_file(load_model(source.with_name("model.json")), source, target)


def peak_megabytes():
    """Linux's own figure for this program; `getrusage` would include the parent's."""
    status = Path("/proc/self/status")
    if not status.exists():
        return math.nan
    return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024


def timed(step, folder):
    """Wall seconds, processor seconds and peak megabytes of `step` on the large raster."""
    for name in ("small", "large"):
        source, target = folder / f"{name}.tif", folder / f"{name}.{step.__name__}.tif"
        if step is encode:
            source = tifffile.imread(folder / f"{name}.cluster.tif")
        wall, processor = time.perf_counter(), time.process_time()
        step(source, target)
    return np.array([time.perf_counter() - wall, time.process_time() - processor, peak_megabytes()])


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megapixels", type=float, default=1000)
    parser.add_argument("--compression", default="jpeg", choices=["jpeg", "zlib", "lzw", "zstd"])
    parser.add_argument("--folder", type=Path, help="where the temporary files go")
    arguments = parser.parse_args()
    side = math.ceil(math.sqrt(arguments.megapixels * 1e6))
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        folder = Path(name)
        for size, path in (CELL, folder / "small.tif"), (side, folder / "large.tif"):
            make_input(path, size, arguments.compression)
        huecut.fit(folder / "large.tif").save(folder / "model.json")
        steps = decode, cluster, apply, encode
        costs = {step: in_fresh_process(timed, step, folder) for step in steps}
    print(f"{side:,} x {side:,} pixels, {arguments.compression} tiles, {thread_count()} threads\n")
    print("| step | wall s | processor s | wall / bare | processor / bare | peak MB |")
    print("|---|---|---|---|---|---|")
    for step, decodes in (decode, 0), (encode, 0), (apply, 1), (cluster, 2):
        wall, processor, peak = costs[step]
        ratios = costs[step] / (decodes * costs[decode] + costs[encode])
        rest = f"{ratios[0]:.2f} | {ratios[1]:.2f} | {peak:.0f}" if decodes else " |  | "
        print(f"| {step.__name__} | {wall:.2f} | {processor:.2f} | {rest} |")


if __name__ == "__main__":
    main()
