"""Steps with named inputs and outputs, and how they become a list of operations that both back ends run."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Indices
from bandpick.export.steps import Join, Step, Take, check_size, count, read_step

SPECTRUM, PREDICTION = "spectrum", "prediction"
MOST_COLUMNS, MOST_STEPS, MOST_VALUES = 1_000_000, 1_000, 100_000_000


class Operation(NamedTuple):
    """A step, the names of the vectors that it reads, and the name of the vector that it writes."""

    step: Step
    inputs: tuple[str, ...]
    output: str


def chained(entries: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the fields of a program in which each step reads the one before, from the spectrum to the prediction."""
    steps: list[dict[str, Any]] = []

    def chain(entries: list[dict[str, Any]], source: str) -> str:
        for entry in entries:
            inputs = [source]
            if entry["step"] == "sum":  # its branches read the same vector, and a linear step adds them up
                inputs, width = [chain(branch, source) for branch in entry["branches"]], entry["width"]
                adding = np.tile(np.eye(width), len(inputs)).tolist()
                entry = {"step": "linear", "coefficients": adding, "intercepts": [0.0] * width}
            source = f"step_{len(steps) + 1}"
            steps.append({"inputs": inputs, "output": source, **entry})
        return source

    chain(entries, SPECTRUM)
    steps[-1]["output"] = PREDICTION
    return {"parameters": {}, "steps": steps, "outputs": [PREDICTION]}


class Graph:
    """The checked steps of a document. `widths` holds the length of each named vector."""

    def __init__(self, entries: list[dict[str, Any]], given: Iterable[tuple[str, int]]) -> None:
        if len(entries) > MOST_STEPS:
            raise ValueError(f"a model may hold at most {MOST_STEPS:,} steps")
        self.widths: dict[str, int] = {}
        self._nodes: list[Operation] = []
        self._n_values = 0
        for name, width in given:
            self._define(name, width)
        for entry in entries:
            settings = dict(entry)
            inputs, output = tuple(settings.pop("inputs")), settings.pop("output")
            step = read_step(settings, self._width(inputs))
            self._define(output, step.n_outputs)
            self._nodes.append(Operation(step, inputs, output))
        check_size([node.step for node in self._nodes])

    def operations(self, outputs: tuple[str, ...], offered: dict[str, Indices]) -> list[Operation]:
        """Return operations that compute no more than the `outputs` need. The last one gives those, end to end.

        Of each vector that no step writes, only the `offered` columns are at hand.
        """
        total = self._width(outputs)
        held = offered | {"": np.arange(total)}  # the columns of each vector that are computed
        narrowed = []
        for step, inputs, output in reversed([*self._nodes, Operation(Take(total, held[""]), outputs, "")]):
            if output in held:
                steps, needed = step.narrowed(held[output])
                reads = self._columns_of(inputs, needed)
                for name, columns in reads:
                    held[name] = np.union1d(held.get(name, columns), columns)
                narrowed.append((reads, steps, output))
        if any(len(held[name]) > len(columns) for name, columns in offered.items()):
            raise ValueError("the steps use columns that are not listed as needed")

        operations: list[Operation] = []
        kept_in = {name: name for name in offered}  # a step that is narrowed to nothing leaves its input in place
        for reads, steps, output in reversed(narrowed):
            sources = tuple(kept_in[name] for name, _ in reads)
            for step in _gathering([(held[name], columns) for name, columns in reads]) + steps:
                operations.append(Operation(step, sources, str(len(operations))))
                sources = (operations[-1].output,)
            kept_in[output] = sources[0]
        if not operations:
            raise ValueError("no step computes the outputs")
        return operations

    def _define(self, name: Any, width: int) -> None:
        """Names become part of names in C, so only the plainest are allowed."""
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or name in self.widths:
            raise ValueError(f"{name!r:.50} must be a new name of up to 40 small letters, digits and underscores")
        self.widths[name] = width

    def _width(self, names: tuple[str, ...]) -> int:
        if unknown := [name for name in names if name not in self.widths]:
            raise ValueError(f"no earlier step gives {unknown[0]!r:.50}")
        width = count("the length of a step's input", sum(self.widths[name] for name in names), 1, MOST_COLUMNS)
        self._n_values += width
        if self._n_values > MOST_VALUES or len(names) > MOST_STEPS:
            raise ValueError(f"the steps may read at most {MOST_VALUES:,} values, from {MOST_STEPS:,} vectors each")
        return width

    def _columns_of(self, names: tuple[str, ...], places: Indices) -> list[tuple[str, Indices]]:
        """Return which columns of which vectors stand at ascending `places`, when the vectors lie end to end."""
        starts = np.cumsum([0, *(self.widths[name] for name in names)])[:-1]
        parts = np.split(places, np.searchsorted(places, starts[1:]))
        return [(name, part - start) for name, part, start in zip(names, parts, starts, strict=True) if len(part)]


def _gathering(vectors: list[tuple[Indices, Indices]]) -> list[Step]:
    """Return the steps that make one vector of several, each given as the columns that it holds and those to read."""
    widths = [len(held) for held, _ in vectors]
    starts = np.cumsum(widths) - widths
    places = [start + np.searchsorted(held, read) for start, (held, read) in zip(starts, vectors, strict=True)]
    joining: list[Step] = [Join(widths)] if len(vectors) > 1 else []
    return joining + Take.unless_all(sum(widths), np.concatenate(places))


def in_buffers(operations: list[Operation], kept: dict[str, str]) -> tuple[list[Operation], dict[str, int]]:
    """Rename the outputs so that a buffer is used again once it has been read, and return each buffer's length.

    `kept` gives the new names of the outputs that must outlast the program.
    """
    last_read = {name: number for number, operation in enumerate(operations) for name in operation.inputs}
    names, renamed = dict(kept), []
    lengths: dict[str, int] = {}
    free: list[str] = []
    for number, (step, inputs, output) in enumerate(operations):
        if output not in kept:
            buffer = names[output] = free.pop() if free else f"buffer {len(lengths)}"
            lengths[buffer] = max(lengths.get(buffer, 0), step.n_outputs)
        renamed.append(Operation(step, tuple(names.get(name, name) for name in inputs), names[output]))
        free += [
            names[name] for name in dict.fromkeys(inputs) if last_read[name] == number and names.get(name) in lengths
        ]
    return renamed, lengths
