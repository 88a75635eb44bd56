"""The labels of samples, batches and groups of columns, as they are stored and shown."""

from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd


def plain(label: Any) -> Any:
    """A label as JSON can hold it: a number, or else text. A date has no time of day unless it was given one."""
    if isinstance(label, np.datetime64 | datetime):
        return str(pd.Timestamp(label)).removesuffix(" 00:00:00")
    if isinstance(label, np.number | np.str_ | np.bool_):
        return label.item()
    return label if isinstance(label, int | float | str) else str(label)


def id_text(name: Any) -> str:
    """The id of a sample or a batch with all its digits, as the verdict shows it and `exclude` takes it."""
    label = plain(name)
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)
