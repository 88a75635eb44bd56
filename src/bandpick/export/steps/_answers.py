"""Steps that turn a model's estimate into its answer."""

from typing import Any

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.export.steps._step import Step, indices


class Floor(Step):
    """The inputs, with 0 in place of negative values in some `columns`."""

    kind, fields = "floor", ("columns",)
    c_code = "for (long i = 0; i < $n_outputs; i++) out[i] = floored[i] && in[i] < 0 ? 0 : in[i];"

    def __init__(self, n_inputs: int, columns: Any) -> None:
        super().__init__(n_inputs)
        self.columns = indices("columns", columns, (len(columns),), n_inputs)
        self._floored = np.isin(np.arange(n_inputs), self.columns)

    def apply(self, Z: Floats) -> Floats:
        return np.where(self._floored & (Z < 0), 0, Z)

    def narrowed(self, wanted: Indices) -> tuple[list[Step], Indices]:
        return [Floor(len(wanted), np.flatnonzero(self._floored[wanted]))], wanted

    def c_constants(self) -> dict[str, Any]:
        return {"floored": self._floored.astype(int)}
