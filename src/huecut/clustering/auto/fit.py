"""The stages of `auto`: find peaks, cut pieces, join the pieces, dissolve blends."""

from dataclasses import replace

import numpy as np

from huecut.clustering.assignment import Assignment, Clustering, ImageContext
from huecut.clustering.auto.blends import without_blends
from huecut.clustering.auto.cloud import Cloud, cloud_of, transformed
from huecut.clustering.auto.joining import join_pieces
from huecut.clustering.auto.line_art import is_line_art
from huecut.clustering.auto.peaks import find_peaks
from huecut.clustering.auto.pieces import cut_pieces
from huecut.clustering.edits import with_exactly
from huecut.clustering.gaussians import Gaussians
from huecut.clustering.grid import Masses

# Fixed, as any number that is chosen for each image changes with the slightest change in it.
_BROAD_PIECES = 5
_BROAD_PIECES_IN_STUDY = 6  # Its images differ, so each material takes up more colours.


def fit_auto(points: np.ndarray, weights: np.ndarray, *, image: ImageContext) -> Clustering:
    """The classes of (D, n) colours: `image.n_classes` of them, if that is given and can be met."""
    scale, scaled = 100 / image.span, points  # The constants are in Lab's units.
    if scale != 1:
        scaled, image = points * scale, image._replace(probes=image.probes * scale)
    cloud = cloud_of(Masses(scaled, weights), image)
    found = _classes_of(cloud, image)
    rule: Assignment = found
    if scale != 1:
        rule = replace(found, means=found.means / scale, covariances=found.covariances / scale**2)
    if image.n_classes and image.n_classes != rule.n_clusters:
        # Merge and cut by the cloud's weights and metric, so that an accent comes before a shade.
        before = Clustering(rule, found.predict(cloud.points))
        measured = transformed(cloud.metric, cloud.points)
        edited = with_exactly(before, measured, cloud.weights, image.n_classes).assignment
        rule = replace(edited, normals=edited.normals @ cloud.metric * scale)
    return Clustering(rule, rule.predict(points))


def _classes_of(cloud: Cloud, image: ImageContext) -> Gaussians:
    peaks = find_peaks(cloud, image)
    cloud = cloud._replace(is_line_art=is_line_art(cloud, peaks, image))
    pieces = cut_pieces(cloud, peaks, _BROAD_PIECES_IN_STUDY if image.is_study else _BROAD_PIECES)
    probed = pieces.gaussians.predict(image.probes.reshape(len(cloud.points), -1)).reshape(9, -1)
    classes = join_pieces(cloud, pieces, probed, image)
    return without_blends(cloud, peaks, pieces, classes, probed, image)
