"""A model's document as checked operations, and the NumPy back end that runs them."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from bandpick._arrays import Floats, Indices, Mask
from bandpick.export._graph import MOST_COLUMNS, PREDICTION, SPECTRUM, Graph, Operation, in_buffers
from bandpick.export._range import N_MEASURES, Check, Range
from bandpick.export.steps import Fill, Step, Sums, Take, count, indices, numbers

FORMAT, VERSION = "bandpick-model", 3
RESULTS, DISTANCES = "all results", "all distances"  # with a space, unlike any name in a document
# A block should fit in the processor's cache, but a matrix product is efficient only with enough rows.
_BLOCK_VALUES, _BLOCK_ROWS, _MOST_BLOCK_VALUES = 2**18, 128, 2**22


class Results(NamedTuple):
    """What a program gives for some rows."""

    outputs: Floats  # all of them, end to end
    prediction: Floats  # their first columns
    check: Check | None

    @property
    def gross(self) -> Mask:
        """Which rows get no answer: those that are no spectra of the calibration's kind, or whose results overflow."""
        overflows: Any = ~np.isfinite(self.prediction).all(axis=1)
        return overflows if self.check is None else overflows | self.check.gross

    @property
    def outside(self) -> Mask:
        """Which rows lie outside the calibration. Without a check, none does."""
        return np.zeros(len(self.outputs), bool) if self.check is None else self.check.outside


class Program:
    """The steps of a document, narrowed so that each computes only what later ones need.

    Its inputs are what a device measures: the model's channels or, if it has filters, their readings.

    Attributes
    ----------
    channels : ndarray
        The numbers of the raw columns that are needed.
    width, places : int and ndarray
        The length of the vector `SPECTRUM` in the document, and where the inputs stand in it.
    device : Step or None
        Turns the light of the channels into that which passes the filters.
    parameters : dict of ndarray
        The values that can be set at run time, as the document gives them.
    outputs : dict of slice
        Where each output stands among the results. The prediction comes first, and has `n_outputs` values.
    operations : list of Operation
        They read `SPECTRUM` and the parameters, and write the `buffers`, `RESULTS` and, with a range, `DISTANCES`.
    filling : Step or None
        A fill step that acts on the inputs themselves. The range is checked after it.
    range : Range or None
    """

    _precision: type = np.float64

    def __init__(self, document: dict[str, Any]) -> None:
        width = count("n_columns", document["n_columns"], 1, MOST_COLUMNS)
        self.channels = inputs = _ascending("channels", document["channels"], width)
        self.device: Step | None = None
        if filters := document["filters"]:
            self.device = _device(filters, self.channels, width)
            width = count("n_filters", document["n_filters"], 1, MOST_COLUMNS)
            inputs = _ascending("the filters' columns", [entry["column"] for entry in filters], width)
        self.width, self.places, self._is_absorbance = width, inputs, document.get("absorbance") is True
        self.parameters = {name: numbers(name, value, (None,)) for name, value in dict(document["parameters"]).items()}
        lengths = {name: len(value) for name, value in self.parameters.items()}

        graph, names = Graph(document["steps"], [(SPECTRUM, width), *lengths.items()]), tuple(document["outputs"])
        if names[:1] != (PREDICTION,) or len(set(names)) < len(names):
            raise ValueError(f"outputs must start with {PREDICTION!r}, and name nothing twice")
        operations = graph.operations(names, {SPECTRUM: inputs} | {name: np.arange(n) for name, n in lengths.items()})
        self.outputs = end_to_end({name: graph.widths[name] for name in names})
        self.n_inputs, self.n_outputs = len(inputs), graph.widths[PREDICTION]
        self.n_results, kept = operations[-1].step.n_outputs, {operations[-1].output: RESULTS, DISTANCES: DISTANCES}
        self.accepts_gaps = any(isinstance(operation.step, Fill) for operation in operations)

        filling, operations = _split_filling(operations)
        self.filling, self.range = filling[0].step if filling else None, None
        if (entry := document.get("range")) is not None:
            self.range = Range(self.n_inputs, self.n_outputs, entry)
            operations.insert(0, Operation(self.range, (filling[0].output if filling else SPECTRUM,), DISTANCES))
        self.operations, self.buffers = in_buffers(filling + operations, kept)

    def inputs(self, values: NDArray[Any]) -> Floats:
        """Return the inputs for rows that hold the values of the channels."""
        if self.device is None:
            return values
        return -np.log10(self.device.apply(10.0**-values)) if self._is_absorbance else self.device.apply(values)

    def completed(self, inputs: Floats) -> Floats:
        """Return the inputs as the range sees them: with their gaps filled, or else at the calibration's means."""
        inputs = inputs if self.filling is None else self.filling.apply(inputs)
        return inputs if self.range is None else np.where(np.isnan(inputs), self.range.means, inputs)

    def run(
        self,
        values: NDArray[Any],
        *,
        are_inputs: bool = True,
        check: bool = False,
        parameters: Mapping[str, Any] | None = None,
    ) -> Results:
        """Evaluate each row and, with `check`, compare it with the range if there is one.

        The values are inputs, or else the channels. They may be of any numeric type, and are converted block by block.
        """
        known, settings = self.range if check else None, self._settings(parameters or {})
        operations = [operation for operation in self.operations if known or operation.output != DISTANCES]
        outputs: Floats = np.empty((len(values), self.n_results), self._precision, order="F")
        distances: Floats = np.empty((len(values), N_MEASURES), self._precision)
        blank = np.empty(len(values), bool)
        with np.errstate(all="ignore"):  # an overflow shows in the results
            for rows in self._blocks(*values.shape):
                # With one memory order, the last digits do not depend on how the caller's table was laid out.
                block: Floats = np.asfortranarray(values[rows], dtype=self._precision)
                vectors = {name: np.tile(value, (len(block), 1)) for name, value in settings.items()}
                vectors[SPECTRUM] = block if are_inputs else self.inputs(block)
                for step, inputs, output in operations:
                    vectors[output] = step.apply(*(vectors[name] for name in inputs))
                outputs[rows] = vectors[RESULTS]
                if known:
                    distances[rows], blank[rows] = vectors[DISTANCES], known.blank(vectors[SPECTRUM])
        prediction = outputs[:, : self.n_outputs]
        found = Check(distances, known, blank, known.beyond(prediction)) if known else None
        return Results(outputs, prediction, found)

    def in_single_precision(self) -> Self:
        """Return a copy that rounds its constants, its inputs and each result to float32."""
        single = copy.copy(self)
        with np.errstate(all="ignore"):
            single.operations = [one._replace(step=one.step.in_single_precision()) for one in self.operations]
            single.range = self.range and self.range.in_single_precision()
        single._precision = np.float32
        return single

    def _settings(self, given: Mapping[str, Any]) -> dict[str, Floats]:
        if unknown := [name for name in given if name not in self.parameters]:
            raise ValueError(f"The model has no parameter {unknown[0]!r}. It has {list(self.parameters) or 'none'}.")
        return {
            name: numbers(f"The parameter {name}", given.get(name, stored), stored.shape).astype(self._precision)
            for name, stored in self.parameters.items()
        }

    def _blocks(self, n_rows: int, n_columns: int) -> Iterator[slice]:
        held = sum(self.buffers.values()) + sum(map(len, self.parameters.values()))
        widest = max(n_columns, held // 2, *(step.n_outputs + step.n_temporaries for step, _, _ in self.operations))
        size = max(_BLOCK_VALUES // widest, min(_BLOCK_ROWS, _MOST_BLOCK_VALUES // widest), 1)
        return (slice(start, start + size) for start in range(0, n_rows, size))


def end_to_end(lengths: dict[str, int]) -> dict[str, slice]:
    """Return where each vector stands when they are laid end to end."""
    ends = np.cumsum(list(lengths.values()), dtype=int).tolist()
    return {name: slice(end - length, end) for (name, length), end in zip(lengths.items(), ends, strict=True)}


def _ascending(name: str, value: Any, stop: int) -> Indices:
    columns = indices(name, value, (None,), stop)
    if (np.diff(columns) <= 0).any():
        raise ValueError(f"{name} must ascend")
    return columns


def _device(filters: list[dict[str, Any]], channels: Indices, width: int) -> Sums:
    lengths = [len(entry["channels"]) for entry in filters]
    if lengths != [len(entry["weights"]) for entry in filters]:
        raise ValueError("a filter must have one weight for each of its channels")
    columns = indices("a filter's channels", [c for entry in filters for c in entry["channels"]], (None,), width)
    weights = numbers("a filter's weights", [w for entry in filters for w in entry["weights"]], (None,))
    used, rows = weights != 0, np.repeat(np.arange(len(filters)), lengths)
    if not np.isin(columns[used], channels).all():
        raise ValueError("the filters use channels that are not listed as needed")
    contents = weights[used], (rows[used], np.searchsorted(channels, columns[used]))
    return Sums(sparse.csr_array(contents, shape=(len(filters), len(channels))))


def _split_filling(operations: list[Operation]) -> tuple[list[Operation], list[Operation]]:
    """Set apart a first fill step that nothing precedes but a reordering of the inputs."""
    match operations:
        case [Operation(Fill(), [source]) as first, _, *_] if source == SPECTRUM:
            return [first], operations[1:]
        case [Operation(Take() as take, [source], taken) as first, Operation(Fill() as fill) as second, *rest] if (
            source == SPECTRUM
            and len(set(take.columns)) == take.n_outputs
            and not any(taken in operation.inputs for operation in rest)
            and taken in second.inputs
        ):
            return [first._replace(step=fill.moved(take.columns, take.n_inputs))], [second._replace(step=take), *rest]
    return [], operations
