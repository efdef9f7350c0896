"""Colour spaces, colour counts and colour tables."""
