"""The primitive steps of an exported model. Each kind holds its checks, its NumPy code and its C code."""

from typing import Any

from bandpick.export.steps._affine import Linear, Scale, Sums, folded
from bandpick.export.steps._answers import Curves, Floor, Nearest, Softmax, Winner
from bandpick.export.steps._corrections import Detrend, Msc, SavitzkyGolay, Snv
from bandpick.export.steps._fill import Fill
from bandpick.export.steps._index import Index
from bandpick.export.steps._kernel import Kernel, Votes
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
_MODELLING = (Snv, Msc, Detrend, SavitzkyGolay, Take, Scale, Linear, Fill, Index, Kernel, Votes, Trees)
KINDS: dict[str, type[Step]] = {step.kind: step for step in (*_MODELLING, Floor, Curves, Softmax, Winner, Nearest)}


def read_step(entry: dict[str, Any], n_inputs: int) -> Step:
    """Return the step that an entry describes, checked against the length of its input."""
    settings = dict(entry)
    kind: Any = KINDS.get(name := settings.pop("step"))
    if kind is None:
        raise ValueError(f"there is no step {str(name)[:40]!r}")
    return kind(n_inputs, **settings)


def read_steps(entries: list[dict[str, Any]], n_inputs: int) -> list[Step]:
    """Return the steps of a chain, in which each reads the one before."""
    steps: list[Step] = []
    for entry in entries:
        steps.append(read_step(entry, steps[-1].n_outputs if steps else n_inputs))
    check_size(steps)
    return steps
