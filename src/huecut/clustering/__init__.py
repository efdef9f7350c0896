"""Weighted points in, a fitted assignment out. Nothing here knows of images."""
