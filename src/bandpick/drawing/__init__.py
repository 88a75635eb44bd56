"""The plot style, and drawing on plain arrays. The only layer that imports matplotlib."""
