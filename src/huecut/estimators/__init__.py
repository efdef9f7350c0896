"""The papers' six methods as scikit-learn clusterers, for any (n, D) data.

>>> from sklearn.datasets import make_moons
>>> from huecut.estimators import SupportVectorClustering
>>> X, _ = make_moons(1000, noise=0.05, random_state=0)
>>> SupportVectorClustering().fit(X).n_clusters_
2
"""

from huecut.estimators.density import MeanShift, SupportVectorClustering
from huecut.estimators.projective import EPCH, HCPC, REVBH, HillClimbing

__all__ = ["EPCH", "HCPC", "REVBH", "HillClimbing", "MeanShift", "SupportVectorClustering"]
