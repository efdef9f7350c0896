"""Selecting a thing by clicks."""
