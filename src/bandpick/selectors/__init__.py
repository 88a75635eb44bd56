"""One selection method a file, on the base classes."""
