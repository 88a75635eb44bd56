"""Write the document of a fitted pipeline, as docs/model-format.md describes it."""

import warnings
from itertools import takewhile
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from bandpick import __version__
from bandpick._arrays import Floats, Indices, spread
from bandpick.data import Dataset
from bandpick.export._cases import describe_cases
from bandpick.export._graph import chained
from bandpick.export._program import FORMAT, VERSION, Program
from bandpick.export._range_fit import describe_range
from bandpick.export._season import describe_season
from bandpick.export._seen import describe_seen
from bandpick.export._translate import entries, parts, unexportable
from bandpick.export.answers import with_zero
from bandpick.export.steps import Linear, Scale, Step, Take, folded, narrowed, read_steps
from bandpick.models import FilterBank

_VERIFIED_ROWS = 500


def describe(pipeline: Any, dataset: Dataset, noise: float, varied: Floats | None, allow_rows: bool) -> dict[str, Any]:
    """Return the whole document, once it has been seen to predict what the pipeline does."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")  # it may have been fitted on a frame
        document = _model_fields(pipeline, dataset, allow_rows)
        linear = [entry["step"] for entry in document["steps"][-2:]] == [Take.kind, Linear.kind]
        if not document["classes"]:
            document = with_zero(document, Program(document).n_outputs, getattr(pipeline, "never_negative_", None))
        program = Program(document)
        gaps = np.isnan(dataset.X[:, program.channels])
        usable = ~(gaps.all(axis=1) if program.accepts_gaps else gaps.any(axis=1))
        if not usable.any():
            raise ValueError("Every row of the data set has a gap in the channels that the model needs.")
        dataset = dataset if usable.all() else dataset.take(usable)
        values = dataset.X[:, program.channels]
        outputs = program.run(values, are_inputs=False).prediction
        _verify(pipeline, dataset.X, program, outputs, document["classes"])

    inputs = program.inputs(values) if varied is None else varied[usable][:, program.places]
    if program.filling is not None:
        inputs = program.filling.apply(inputs)
    if noise:
        inputs = inputs + np.random.default_rng(0).normal(0, noise, inputs.shape)
    targets = None if document["classes"] else outputs
    if targets is not None and dataset.y is not None and not dataset.classes and dataset.y.size == outputs.size:
        targets = np.vstack([targets, dataset.y.reshape(outputs.shape)])
    document["range"] = describe_range(inputs, dataset.design.samples, targets)
    document["seen"] = describe_seen(program.inputs(values))
    if dataset.origin is not None:
        document["scene"] = dataset.origin.record | describe_season(document, dataset)
    return document | {"tests": describe_cases(document, values, dataset.design.samples, linear=linear)}


def _model_fields(pipeline: Any, dataset: Dataset, allow_rows: bool) -> dict[str, Any]:
    if refused := unexportable([pipeline], allow_rows=True):  # `entries` refuses rows, and names the remedy
        raise ValueError(
            f"{', '.join(refused)} cannot be exported. Filters, bandpick's own preprocessing and models, scalers, "
            "selectors, linear models, support vector machines with a linear kernel, and forests can."
        )
    *transformers, model = fitted = list(parts(pipeline))
    n_columns = dataset.X.shape[1]
    if not hasattr(model, "n_features_in_"):
        raise ValueError("The pipeline is not fitted. Call its fit first.")
    if (expected := getattr(fitted[0], "n_features_in_", n_columns)) != n_columns:
        raise ValueError(f"The pipeline was fitted on {expected} columns, but the data set has {n_columns}.")
    bank = transformers.pop(0) if isinstance(fitted[0], FilterBank) and transformers else None
    labels = dataset.columns.labels if bank is None else np.asarray(bank.centres_)
    found = [entry for step in transformers for entry in entries(step, predicts=False)]
    found += entries(model, predicts=True, allow_rows=allow_rows)
    try:
        steps = read_steps(found, len(labels))
    except ValueError as error:
        raise ValueError(f"The pipeline cannot be exported: {error}.") from None

    preprocessing, columns, equation = _arranged(steps)
    is_linear = len(equation) == 1 and isinstance(equation[0], Linear)
    shortened, used = narrowed(equation, np.arange(equation[-1].n_outputs))
    if is_linear and isinstance(steps[-2:][0], Take):  # each band that a selector chose stays a term of the equation
        used = np.arange(len(columns))
    elif is_linear:
        equation, columns, used = shortened, columns[used], np.arange(len(used))
    inputs = narrowed(preprocessing, np.unique(columns[used]))[1]
    filters = None if bank is None else _filters(bank, inputs)
    classes = model.classes_.tolist() if is_classifier(model) else None
    return {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"bandpick {__version__}",
        "targets": dataset.target_names,
        "classes": classes,
        "legend": _legend(dataset, classes),
        "n_columns": n_columns,
        "axis": None if dataset.axis is None else dataset.axis.tolist(),
        "unit": dataset.unit,
        "feature_names": dataset.feature_names,
        "channels": inputs.tolist() if filters is None else _channels(filters),
        "n_filters": None if bank is None else len(labels),
        "filters": filters,
        **({"absorbance": True} if bank is not None and bank.absorbance else {}),
        "bands": labels[columns[used]].tolist(),
        **chained([step.entry() for step in (*preprocessing, Take(len(labels), columns), *equation)]),
    }


def _arranged(steps: list[Step]) -> tuple[list[Step], Indices, list[Step]]:
    """Return the preprocessing, the chosen columns and the steps that act on those.

    Scaling is moved behind the choice of columns where it can be, so that a linear step absorbs it.
    """
    preprocessing = list(takewhile(lambda step: step.keeps_columns, steps))
    rest, columns = steps[len(preprocessing) :], np.arange(steps[0].n_inputs)
    while isinstance(rest[0], Take):
        columns = columns[rest[0].columns]
        rest.pop(0)
    while preprocessing and isinstance(scale := preprocessing[-1], Scale):
        rest.insert(0, Scale(len(columns), scale.means[columns], scale.factors[columns]))
        preprocessing.pop()
    return preprocessing, columns, folded(rest)


def _filters(bank: FilterBank, needed: Indices) -> list[dict[str, Any]]:
    weights, names = sparse.csr_array(bank.weights_), getattr(bank, "band_names", None)
    spans = (slice(weights.indptr[column], weights.indptr[column + 1]) for column in needed)
    return [
        {
            "column": int(column),
            **({} if names is None else {"name": str(names[column])}),
            "centre": float(bank.centres_[column]),
            "fwhm": float(bank.fwhm_[column]),
            "channels": weights.indices[span].tolist(),
            "weights": weights.data[span].tolist(),
        }
        for column, span in zip(needed, spans, strict=True)
    ]


def _channels(filters: list[dict[str, Any]]) -> list[int]:
    pairs = (pair for entry in filters for pair in zip(entry["channels"], entry["weights"], strict=True))
    return sorted({channel for channel, weight in pairs if weight})


def _legend(dataset: Dataset, classes: list[Any] | None) -> list[dict[str, Any]] | None:
    """Return a list in the order of the classes, since the keys of a JSON object can only be text."""
    legend = dataset.legend
    if not legend or not classes or any(label not in legend for label in classes):
        return None
    styles = ((legend[label]["code"], legend[label].get("colour")) for label in classes)
    return [{"code": int(code), "colour": None if rgb is None else [int(v) for v in rgb]} for code, rgb in styles]


def _verify(pipeline: Any, X: Floats, program: Program, outputs: Floats, classes: list[Any] | None) -> None:
    """The unneeded channels are left as they are, so that a wrong list of channels is found too."""
    rows = spread(np.arange(len(X)), _VERIFIED_ROWS)
    unneeded = ~np.isin(np.arange(X.shape[1]), program.channels)
    expected = np.asarray(pipeline.predict(np.where(np.isnan(X[rows]) & unneeded, 0, X[rows])))
    outputs = outputs[rows]
    if classes is None:
        expected = expected.reshape(len(rows), -1)
        tolerance = 1e-6 * np.ptp(expected, axis=0) + 1e-8 * np.abs(expected).max(axis=0)
        agrees = expected.shape == outputs.shape and (np.abs(outputs - expected) <= tolerance).all()
    else:  # rounding may settle a tie either way
        scores = np.where(expected.reshape(-1, 1) == np.array(classes), outputs, -np.inf).max(axis=1)
        agrees = (scores >= outputs.max(axis=1) - 1e-9 * np.abs(outputs).max()).all()
    if not agrees:
        raise ValueError("The pipeline cannot be exported: its steps, written as numbers, do not give its predictions.")
