"""Judges of column subsets, behind one interface."""
