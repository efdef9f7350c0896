"""Superpixels, their graph, and the hierarchy of connected regions merged from them."""
