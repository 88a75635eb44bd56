"""Steps that only multiply and add, and how neighbours among them are folded into one."""

from typing import Any

import numpy as np
from scipy import sparse

from bandpick._arrays import Floats, Indices
from bandpick.export.steps._kernel import Kernel
from bandpick.export.steps._step import Step, Take, numbers


class Scale(Step):
    """(z - means) * factors."""

    kind, fields, keeps_columns = "scale", ("means", "factors"), True
    c_code = "for (long i = 0; i < $n_outputs; i++) out[i] = (in[i] - means[i]) * factors[i];"

    def __init__(self, n_inputs: int, means: Any, factors: Any) -> None:
        super().__init__(n_inputs)
        self.means = numbers("means", means, (n_inputs,))
        self.factors = numbers("factors", factors, (n_inputs,))

    def apply(self, Z: Floats) -> Floats:
        return (Z - self.means) * self.factors

    def narrowed(self, wanted: Indices) -> tuple[list[Step], Indices]:
        return [Scale(len(wanted), self.means[wanted], self.factors[wanted])], wanted


class Linear(Step):
    """coefficients @ z + intercepts."""

    kind, fields = "linear", ("coefficients", "intercepts")
    c_code = """
    for (long i = 0; i < $n_outputs; i++) {
        $real sum = intercepts[i];
        for (long j = 0; j < $n_inputs; j++) sum += coefficients[i * $n_inputs + j] * in[j];
        out[i] = sum;
    }"""

    def __init__(self, n_inputs: int, coefficients: Any, intercepts: Any) -> None:
        self.coefficients = numbers("coefficients", coefficients, (None, n_inputs))
        self.n_outputs, self.n_inputs = self.coefficients.shape
        self.intercepts = numbers("intercepts", intercepts, (self.n_outputs,))

    def apply(self, Z: Floats) -> Floats:
        outputs = self.coefficients @ Z.T  # with one output per row, NumPy's inner loops run over the many samples
        outputs += self.intercepts[:, None]
        return outputs.T

    def narrowed(self, wanted: Indices) -> tuple[list[Step], Indices]:
        rows = self.coefficients[wanted]
        needed = np.flatnonzero(rows.any(axis=0)) if rows.any() else np.arange(1)
        return [Linear(len(needed), rows[:, needed], self.intercepts[wanted])], needed


class Sums(Step):
    """Weighted sums of a few inputs each. Filters and Savitzky-Golay windows are evaluated as this step."""

    kind = "sums"
    c_code = """
    for (long i = 0; i < $n_outputs; i++) {
        $real sum = 0;
        for (long j = starts[i]; j < starts[i + 1]; j++) sum += weights[j] * in[columns[j]];
        out[i] = sum;
    }"""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix = matrix
        self.n_outputs, self.n_inputs = matrix.shape

    def apply(self, Z: Floats) -> Floats:
        return (self.matrix @ Z.T).T

    def c_constants(self) -> dict[str, Any]:
        return {"starts": self.matrix.indptr, "columns": self.matrix.indices, "weights": self.matrix.data}


def folded(steps: list[Step]) -> list[Step]:
    """Return the same function, in which linear steps are merged with their neighbours where they can be."""
    result: list[Step] = []
    for step in steps:
        while result and (joined := _joined(result[-1], step)) is not None:
            result.pop()
            step = joined
        result.append(step)
    return result


def _joined(first: Step, second: Step) -> Step | None:
    match first, second:
        case Kernel(), Linear():
            weights, slopes = second.coefficients @ first.weights, second.coefficients @ first.coefficients
            intercepts = second.apply(first.intercepts[None])[0]
            return Kernel(first.n_inputs, first.centres, first.gamma, weights, slopes, intercepts)
        case Linear(), Linear():
            coefficients = second.coefficients @ first.coefficients
        case Scale(), Linear():
            coefficients = second.coefficients * first.factors
        case Take(), Linear():
            coefficients = np.zeros((second.n_outputs, first.n_inputs))
            np.add.at(coefficients.T, first.columns, second.coefficients.T)
        case Linear(), Scale():
            coefficients = second.factors[:, None] * first.coefficients
        case Linear(), Take():
            coefficients = first.coefficients[second.columns]
        case _:
            return None
    return Linear(first.n_inputs, coefficients, second.apply(first.apply(np.zeros((1, first.n_inputs))))[0])
