"""The minimum enclosing ball, Euclidean or in a Gaussian kernel's feature space."""

from huecut.clustering.kernel.ball.enclosing import SOLVERS, Ball, minimum_enclosing_ball

__all__ = ["SOLVERS", "Ball", "minimum_enclosing_ball"]
