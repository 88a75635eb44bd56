"""What every layer agrees on about arrays: their types, and which targets are classes."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Split: TypeAlias = tuple[Indices, Indices]


def holds_classes(y: Any) -> bool:
    """Whether `y` is text, boolean or categorical. Numbers are quantities, whole ones too."""
    dtypes = y.dtypes if isinstance(y, pd.DataFrame) else [getattr(y, "dtype", None)]
    if any(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        return True
    return pd.api.types.infer_dtype(np.asarray(y).ravel()) in ("string", "bytes", "boolean")
