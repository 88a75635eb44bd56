"""What every layer agrees on about arrays: their types, which targets are classes and which columns are constant."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Split: TypeAlias = tuple[Indices, Indices]

EPSILON = float(np.finfo(np.float64).eps)


def holds_classes(y: Any) -> bool:
    """Whether `y` is text, boolean or categorical. Numbers, including integers, count as quantities."""
    import pandas as pd  # the engine loads this module, and needs no pandas

    dtypes = y.dtypes if isinstance(y, pd.DataFrame) else [getattr(y, "dtype", None)]
    if any(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        return True
    return pd.api.types.infer_dtype(np.asarray(y).ravel()) in ("string", "bytes", "boolean")


def number_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The classes in sorted order, and each label's number among them. It is faster than sorting all labels."""
    import pandas as pd

    codes, found = pd.factorize(labels, use_na_sentinel=False)
    classes, numbers = np.unique(np.asarray(found, dtype=labels.dtype), return_inverse=True)
    return classes, numbers[codes]


def rounding_variance(mean_square: Floats, *, related: bool = True) -> Floats:
    """The variance up to which columns with these mean squares differ from a constant only by rounding.

    Among `related` columns, as in a spectrum, a column may also be the rounding error of a difference of others.
    """
    left_over = (4 * EPSILON) ** 2 * np.median(mean_square) if related else 0.0
    return np.maximum((1000 * EPSILON) ** 2 * mean_square, left_over)


def varies(X: Floats, *, related: bool = True) -> Mask:
    """Which columns vary by more than rounding."""
    mean = X.mean(axis=0)
    deviations = X - mean
    variance = np.einsum("ij,ij->j", deviations, deviations) / len(X) - deviations.mean(axis=0) ** 2
    return variance > rounding_variance(mean**2 + variance, related=related)


def middles(count: int, available: int) -> Indices:
    """The middles of `count` equal stretches of `available` places."""
    return (2 * np.arange(count) + 1) * available // (2 * count or 1)


def spread(places: Any, most: int) -> Indices:
    """At most `most` of `places`, at even distances from the first to the last."""
    places = np.asarray(places, dtype=np.intp)
    return places if len(places) <= most else places[np.linspace(0, len(places) - 1, most).astype(np.intp)]
