"""Take a table of a time series whose dates are not the model's."""

import warnings

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick.data import Columns, Offered, dated, days_of, season_view


def at_own_times(columns: Columns, needed: Indices, table: pd.DataFrame) -> Floats | None:
    """Return the `needed` of a model's columns, by the time of the season; None if the table has no such series."""
    if not columns.are_named:
        return None
    labels = [str(label) for label in table.columns]
    if {name.casefold() for name in columns.labels[needed]} <= {label.casefold() for label in labels}:
        return None
    bands = (found.band if (found := dated(label)) else label for label in labels)
    try:
        offered = [Offered({band.casefold()}, day) for band, day in zip(bands, days_of(labels)[0], strict=True)]
        view, _ = season_view(columns.names or [], needed, offered, None)
        values = table.iloc[:, view.inputs].to_numpy(dtype=float, na_value=np.nan).T
    except (LookupError, TypeError, ValueError):
        return None
    view.require_served(values, columns.labels[needed].tolist())
    warnings.warn(
        "The data have other dates than the model, so they were interpolated to the model's times of the season. The "
        "validated error may not hold for them.",
        stacklevel=5,
    )
    return view.apply(values).T
