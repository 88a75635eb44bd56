"""What a selection method is given, and what it returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices, Mask, Split


class FitInputs(NamedTuple):
    """The checked arguments of one fit."""

    X: Floats
    y: Floats | pd.Categorical
    groups: Any
    allowed: Mask  # the columns that may be chosen
    usable: Mask  # those of them that vary
    splits: list[Split]


@dataclass
class SearchResult:
    """The result of a search, in the scorer's numbering of columns."""

    columns: Indices
    history: Any  # passed to `pd.DataFrame`; its field "column", if there is one, holds column numbers
    scores: Floats | None = None  # one per column, none negative, the higher the better
    per_column: dict[str, np.ndarray] = field(default_factory=dict)  # attributes whose last axis is the columns
    attributes: dict[str, Any] = field(default_factory=dict)
    elsewhere: dict[str, float] = field(default_factory=dict)  # the value of `per_column` in other columns, if not 0
