"""The primitive steps of an exported model. Each kind holds its checks, its NumPy code and its C code."""

from functools import reduce
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.export.steps._affine import Linear, Scale, Sums, folded
from bandpick.export.steps._answers import Curves, Floor, Nearest, Softmax, Winner
from bandpick.export.steps._corrections import Detrend, Msc, SavitzkyGolay, Snv
from bandpick.export.steps._fill import Fill
from bandpick.export.steps._index import Index
from bandpick.export.steps._kernel import Kernel, Votes
from bandpick.export.steps._nonlinear import Absorbance, Baseline, Square
from bandpick.export.steps._step import Join, Step, Take, check_size, count, indices, narrowed, numbers
from bandpick.export.steps._trees import Trees

__all__ = [
    "KINDS",
    "Fill",
    "Join",
    "Linear",
    "Scale",
    "Step",
    "Sums",
    "Take",
    "check_size",
    "count",
    "folded",
    "indices",
    "narrowed",
    "numbers",
    "read_step",
    "read_steps",
]

# The kinds that a file may name.
_CORRECTIONS = (Snv, Msc, Detrend, SavitzkyGolay, Absorbance, Baseline)
_MODELLING = (*_CORRECTIONS, Square, Take, Scale, Linear, Fill, Index, Kernel, Votes, Trees)
KINDS: dict[str, type[Step]] = {step.kind: step for step in (*_MODELLING, Floor, Curves, Softmax, Winner, Nearest)}


def read_step(entry: dict[str, Any], n_inputs: int) -> Step:
    """Return the step that an entry describes, checked against the length of its input."""
    settings = dict(entry)
    kind: Any = KINDS.get(name := settings.pop("step"))
    if kind is None:
        raise ValueError(f"there is no step {str(name)[:40]!r}")
    return kind(n_inputs, **settings)


class _Sum(Step):
    """The sum of the outputs of several chains that read the same input. No file holds it: `chained` spells it out."""

    kind = "sum"

    def __init__(self, n_inputs: int, branches: list[list[dict[str, Any]]]) -> None:
        self._branches = [folded(read_steps(branch, n_inputs)) for branch in branches]
        self.n_inputs, self.n_outputs = n_inputs, self._branches[0][-1].n_outputs

    def apply(self, Z: Floats) -> Floats:
        return np.sum([applied(branch, Z) for branch in self._branches], axis=0)

    def entry(self) -> dict[str, Any]:
        branches = [[step.entry() for step in branch] for branch in self._branches]
        return {"step": self.kind, "branches": branches, "width": self.n_outputs}


def applied(steps: list[Step], Z: Floats) -> Floats:
    """Return the outputs of a chain."""
    runnable, needed = narrowed(steps, np.arange(steps[-1].n_outputs))
    return reduce(lambda values, step: step.apply(values), runnable, Z[:, needed])


def read_steps(entries: list[dict[str, Any]], n_inputs: int) -> list[Step]:
    """Return the steps of a chain, in which each reads the one before."""
    steps: list[Step] = []
    for entry in entries:
        width = steps[-1].n_outputs if steps else n_inputs
        steps.append(_Sum(width, entry["branches"]) if entry["step"] == _Sum.kind else read_step(entry, width))
    check_size(steps)
    return steps
