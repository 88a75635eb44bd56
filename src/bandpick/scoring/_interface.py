"""What a search needs from the object that scores its candidates."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bandpick._arrays import Floats, Indices

NO_COLUMNS: Indices = np.empty(0, dtype=np.intp)


class Merits(NamedTuple):
    """How well each candidate did. Higher is better, and NaN marks one that failed."""

    merit: Floats  # (n_candidates,): what the search compares
    fold_scores: Floats  # (n_candidates, n_folds)


class Scorer(Protocol):
    """Judges column subsets on folds that stay the same throughout its life."""

    def judge(self, base: Indices, units: Sequence[Indices], *, remove: bool = False) -> Merits:
        """Score `base` plus (or minus) each unit of columns. With `NO_COLUMNS` as either, the other is scored."""
