"""The labels of groups as numbers."""

from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Indices


def group_numbers(groups: Any, n_samples: int) -> Indices:
    """Number the groups from 0. Without groups, each row is its own."""
    if groups is None:
        return np.arange(n_samples)
    if np.shape(groups) != (n_samples,):
        raise ValueError(f"groups must hold one label for each of the {n_samples} rows, not shape {np.shape(groups)}.")
    numbers = pd.factorize(np.asarray(groups, dtype=object))[0]
    if (numbers < 0).any():
        raise ValueError(f"groups has no label in row {numbers.argmin()}. Give that row a group of its own.")
    return numbers
