"""Blind comparison of segmentations, as in section 4 of Gao, Zhang and Chen (2012)."""
