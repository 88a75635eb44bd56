"""Collect labelled pixels strip by strip, and keep a random sample if there are too many."""

from collections import Counter

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices

MAX_PIXELS = 20_000
FEWEST_PER_CLASS = 50


class PixelSample:
    """At most `size` pixels, drawn at random, among them up to `FEWEST_PER_CLASS` of each class if there is room.

    Each pixel draws a random key, and the smallest keys stay, so memory does not grow with the number of pixels.
    """

    def __init__(self, size: int | None, seed: int) -> None:
        self._size, self._rng = size, np.random.default_rng(seed)
        self._parts: list[pd.DataFrame] = []
        self._counts: Counter[float] = Counter()

    @property
    def n_offered(self) -> int:
        return self._counts.total()

    @property
    def per_class(self) -> int:
        """How many pixels of each class are sure to stay. These take at most half of the sample."""
        return min(FEWEST_PER_CLASS, (self._size or 0) // (2 * len(self._counts)))

    def add(self, pixels: Indices, values: Floats | Indices, classes: Floats | Indices | None) -> None:
        """Offer pixels by their number in the grid, each with a value to keep and, for classes, its class."""
        if not len(pixels):
            return
        keys = self._rng.random(len(pixels))
        part = pd.DataFrame({"pixel": pixels, "value": values, "kind": 0 if classes is None else classes, "key": keys})
        self._counts.update(part["kind"].value_counts().to_dict())
        self._parts.append(part)
        if self._size is not None and self.n_offered > self._size:
            held, rank = self._ranked()
            self._parts = [held[(rank < FEWEST_PER_CLASS) | (np.arange(len(held)) < self._size)]]

    def drawn(self) -> tuple[Indices, np.ndarray]:
        """Return the numbers of the pixels that stay, in increasing order, and their values."""
        held, rank = self._ranked()
        held = held.iloc[np.argsort(rank >= self.per_class, kind="stable")[: self._size]].sort_values(
            ["pixel", "value"]
        )
        return held["pixel"].to_numpy(), held["value"].to_numpy()

    def _ranked(self) -> tuple[pd.DataFrame, Indices]:
        held = pd.concat(self._parts).sort_values("key")
        return held, held.groupby("kind").cumcount().to_numpy()
