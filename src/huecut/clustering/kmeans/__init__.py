"""Weighted k-means, exact and by bisection."""
