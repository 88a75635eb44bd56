"""The Dataset, one reader a format, and the bundled example."""
