"""Filters and texture: what is measured round each pixel."""
