"""Other tools at the same jobs: array in, labels out, on all cores, with their usual settings."""

import cv2
import faiss
import numpy as np
from PIL import Image

K = 6


def faiss_kmeans(image: np.ndarray) -> np.ndarray:
    """Trains on faiss's own subsample, 256 points a centre, then assigns every pixel."""
    points = image.reshape(-1, 3).astype(np.float32)
    kmeans = faiss.Kmeans(3, K)
    kmeans.train(points)
    return kmeans.index.search(points, 1)[1]


def opencv_kmeans(image: np.ndarray) -> np.ndarray:
    criteria = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 10, 1.0)
    points = image.reshape(-1, 3).astype(np.float32)
    return cv2.kmeans(points, K, None, criteria, 1, cv2.KMEANS_PP_CENTERS)[1]


def pillow_octree(image: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(image).quantize(K, Image.Quantize.FASTOCTREE))


def opencv_graph(image: np.ndarray) -> np.ndarray:
    return cv2.ximgproc.segmentation.createGraphSegmentation(1.3, 300, 1000).processImage(image)
