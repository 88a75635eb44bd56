"""Searches that add or remove one unit of columns at a time."""
