"""How each class runs through the season."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data import Dataset, bands_and_dates, series_of


class Profile(NamedTuple):
    """One band of a time series."""

    band: str
    columns: list[int]  # in order of time
    dates: list[str]
    times: Floats
    quartiles: Floats  # sorted classes x 3 x columns


def class_profiles(dataset: Dataset) -> list[Profile]:
    """One for each band; none unless the data set is a time series of classes."""
    names = dataset.feature_names or []
    if not dataset.classes or not names or (parts := bands_and_dates(names)) is None:
        return []
    by_class = pd.DataFrame(dataset.X).groupby(np.asarray(dataset.y))
    quartiles = np.stack([by_class.quantile(share) for share in (0.25, 0.5, 0.75)], axis=1)
    return [
        Profile(parts[0][own[0]], own, [parts[1][column] for column in own], np.array(times), quartiles[..., own])
        for own, times in zip(*series_of(names), strict=True)
    ]
