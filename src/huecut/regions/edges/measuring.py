"""From a photo's pixels to the graph of its superpixels. `region_graph` names the columns."""

import numpy as np

from huecut.connectivity.graphs import distinct_pairs
from huecut.connectivity.runs import encode
from huecut.features.codebook import color_words, spread_counts
from huecut.features.pixels import PixelFeatures, add_surroundings, find_edges
from huecut.regions.edges.region_graph import HISTOGRAMS, RegionGraph
from huecut.regions.superpixels.pyramid import PyramidLevel, filled
from huecut.regions.superpixels.watershed import superpixels
from huecut.runtime.jit import fast_kernel
from huecut.runtime.threads import both

_USUAL_PIXELS, _LEAST_SCALE = 481 * 321, 0.4
_CELL = 10
_BORDER_COLUMNS = 21


def superpixel_graph(level: PyramidLevel) -> tuple[np.ndarray, RegionGraph]:
    """(H, W) superpixels from 1, and their graph, in which each is its label less one."""
    scale = max(_LEAST_SCALE, (level.rgb.size / 3 / _USUAL_PIXELS) ** 0.5)
    cues, relief = find_edges(filled(level), scale)
    (labels, count), (words, centers) = both(
        lambda: superpixels(relief, level.valid, round(_CELL * scale)),
        lambda: color_words(add_surroundings(cues, scale)),
    )
    regions, sides = both(
        lambda: _region_sums(labels, count, cues, words, centers),
        lambda: _border_sums(labels, cues, scale),
    )
    # The picture's own contrast, colourfulness and size set the scale for every other cue.
    red, yellow, _, chroma2, contrast = regions[:, 5:10].sum(axis=0)
    overall = contrast, abs(chroma2 - red**2 - yellow**2) ** 0.5 / 10, scale
    graph = RegionGraph(regions, *sides)
    return labels, graph.with_cues([np.full(len(graph.pairs), cue, np.float32) for cue in overall])


@fast_kernel
def _sum_runs(
    starts: np.ndarray,
    stops: np.ndarray,
    labels: np.ndarray,
    cues: PixelFeatures,
    words: np.ndarray,
    bounds: np.ndarray,
    sums: np.ndarray,
) -> None:
    lab, _, edges, grains, ripples, textures, _, wide_edges, _ = cues
    height, width = grains.shape
    unit, y, zero = np.sqrt(height * width), 0, np.float32(0)
    first_word, first_ripple, first_pattern = bounds[0], bounds[3], bounds[4]
    for run in range(len(starts)):
        while starts[run] >= (y + 1) * width:
            y += 1
        left, right, r = starts[run] - y * width, stops[run] - y * width, np.uint32(labels[run] - 1)
        light = red = yellow = light2 = chroma2 = fine = level = slant = grain = tint = wide = zero
        for x in range(np.uint64(left), np.uint64(right)):
            half = x >> np.uint64(1)
            lightness, a, b = lab[0, y, x], lab[1, y, x], lab[2, y, x]
            light, red, yellow = light + lightness, red + a, yellow + b
            light2, chroma2 = light2 + lightness * lightness, chroma2 + a * a + b * b
            fine += ripples[0, y, x]
            level += ripples[1, y, x]
            slant += ripples[2, y, x]
            grain += grains[y, x]
            tint += edges[1, y, x]
            wide += wide_edges[0, y >> 1, half]
            sums[r, np.uint32(first_word + words[y >> 1, half])] += np.float32(1)
            sums[r, np.uint32(first_ripple + textures[0, y, x])] += np.float32(1)
            sums[r, np.uint32(first_pattern + textures[1, y, x])] += np.float32(1)
        area = right - left
        frame = area * ((y == 0) + (y == height - 1)) + (left == 0) + (right == width)
        sums[r, 0] += area
        sums[r, 1] += unit * frame
        sums[r, 2] += area * (left + right - width) / (2 * unit)
        sums[r, 3] += area * (y + 0.5 - height / 2) / unit
        totals = light, red, yellow, light2, chroma2, fine, level, slant, grain, tint, wide
        for k in range(len(totals)):
            sums[r, 4 + k] += totals[k]


def _region_sums(
    labels: np.ndarray, count: int, cues: PixelFeatures, words: np.ndarray, centers: np.ndarray
) -> np.ndarray:
    runs, values = encode(labels)
    sums = np.zeros((count, HISTOGRAMS[-1]), np.float32)
    _sum_runs(runs.starts, runs.stops, values, cues, words, HISTOGRAMS, sums)
    first, second, _, fourth = HISTOGRAMS[:4]
    sums[:, second:fourth] = spread_counts(sums[:, first:second], centers)
    sums *= np.float32(1 / labels.size)
    return sums


@fast_kernel
def _sum_borders(
    sides: np.ndarray, ends: np.ndarray, rows: np.ndarray, cues: PixelFeatures, sums: np.ndarray
) -> None:
    """Side 2p lies between pixel p and the next to its right, and side 2p + 1 below it."""
    _, smooth, edges, grains, ripples, _, wide_slopes, wide_edges, usual = cues
    width, one, half = np.uint32(grains.shape[1]), np.float32(1), np.float32(0.5)
    for i in range(len(sides)):
        pixel, down, row = np.uint32(sides[i] >> 1), np.uint32(sides[i] & 1), np.uint32(rows[i])
        y = np.uint32(pixel // width)
        x = np.uint32(pixel - y * width)
        v, u, j, k = np.uint32(y + down), np.uint32(x + 1 - down), y >> 1, x >> 1
        sign = one if ends[i, 0] < ends[i, 1] else -one
        sums[row, down] += sign
        for channel in range(3):
            sums[row, 2 + channel] += sign * (smooth[channel, v, u] - smooth[channel, y, x])
            sums[row, 5 + channel] += sign * wide_slopes[down, channel, j, k]
        edge, tint = max(edges[0, y, x], edges[0, v, u]), max(edges[1, y, x], edges[1, v, u])
        # Edges nearby that run the same way, as stripes do.
        parallel = ripples[1, y, x] * usual[2, j, k] + ripples[2, y, x] * usual[3, j, k]
        parallel /= ripples[0, y, x] + np.float32(0.05)
        along = (
            one,
            np.float32(down),
            max(ripples[0, y, x], ripples[0, v, u]),
            max(grains[y, x], grains[v, u]),
            edge,
            tint,
            wide_edges[0, j, k],
            wide_edges[1, j, k],
            usual[0, j, k],
            edge / (usual[0, j, k] + half),
            tint / (usual[1, j, k] + np.float32(0.3)),
            edge / max(usual[0, j, k] + parallel + half, half),
            one / (edge + tint + tint + np.float32(0.3)),  # high in a contour's gaps
        )
        for cue in range(len(along)):
            sums[row, 8 + cue] += along[cue]


def _border_sums(
    labels: np.ndarray, cues: PixelFeatures, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    flat, width = labels.ravel(), labels.shape[1]
    differs = np.zeros((len(flat), 2), np.bool_)
    differs[:-1, 0], differs[:-width, 1] = flat[:-1] != flat[1:], flat[:-width] != flat[width:]
    differs[width - 1 :: width, 0] = False
    sides = np.flatnonzero(differs)
    ends = np.empty((len(sides), 2), np.int32)
    ends[:, 0] = flat.take(sides >> 1)
    ends[:, 1] = flat.take((sides >> 1) + 1 + (sides & 1) * (width - 1))
    if not ends.all():
        inside = (ends[:, 0] > 0) & (ends[:, 1] > 0)
        sides, ends = sides[inside], ends[inside]
    pairs, rows = distinct_pairs(ends)
    borders = np.zeros((len(pairs), _BORDER_COLUMNS), np.float32)
    _sum_borders(sides, ends, rows, cues, borders)
    borders[:, 2:5] *= scale
    borders /= np.float32(labels.size**0.5)
    return pairs - 1, borders
