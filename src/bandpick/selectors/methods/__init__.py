"""The spectral selection methods, one per file."""
