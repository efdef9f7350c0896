"""Merging regions into a tree, and cutting it."""
