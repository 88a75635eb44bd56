"""The test cases that a model carries, so that a damaged file or a faulty port is noticed."""

from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick.export._program import Program
from bandpick.export.steps import numbers

MOST_CASES = 100
_LINEAR_CASES, _OTHER_CASES, _FEWEST_SAMPLES = 3, 12, 3


def describe_cases(document: dict[str, Any], values: Floats, samples: Indices, *, linear: bool) -> dict[str, Any]:
    """Return the field "tests", from the calibration's values at the channels and the sample that each row is of.

    Each input is a mean of several samples with similar outputs. So the cases span the model, and give away none. The
    weights are uneven, or a mean of four samples less a kernel's centre of three would be the fourth.
    """
    program = Program(document)
    values = pd.DataFrame(values).groupby(samples).mean().drop_duplicates().to_numpy()
    outputs = program.run(values, are_inputs=False).prediction
    order = np.argsort(outputs.argmax(axis=1) if document["classes"] else outputs[:, 0], kind="stable")
    n_cases = np.clip(len(values) // _FEWEST_SAMPLES, 1, _LINEAR_CASES if linear else _OTHER_CASES)
    weights, known = np.random.default_rng(0).uniform(1, 2, len(values)), np.ma.masked_invalid(values)
    means = [np.ma.average(known[rows], axis=0, weights=weights[rows]) for rows in np.array_split(order, n_cases)]
    inputs = np.array([np.ma.filled(mean, np.nan) for mean in means])
    if program.accepts_gaps:
        with_gaps = np.where((np.arange(inputs.shape[1]) + np.arange(3)[:, None]) % 3 == 0, np.nan, inputs[0])
        inputs = np.vstack([inputs, with_gaps[~np.isnan(with_gaps).all(axis=1)]])
    return _results(inputs, program)


def retested(document: dict[str, Any]) -> dict[str, Any]:
    """Return a document whose steps or range were changed, with the new results of its test cases."""
    program = Program(document)
    return document | {"tests": _results(case_values(document["tests"], program), program)}


def _results(inputs: Floats, program: Program) -> dict[str, Any]:
    results, _, check = program.run(inputs, are_inputs=False, check=True)
    assert check is not None
    readings = {} if program.device is None else {"readings": program.inputs(inputs).tolist()}
    as_json = np.where(np.isnan(inputs), None, inputs).tolist()  # type: ignore[call-overload]
    return {"inputs": as_json, **readings, "outputs": results.tolist(), "distances": check.distances.tolist()}


def case_values(tests: dict[str, Any], program: Program) -> Floats:
    """Return the values of the test cases at the channels."""
    if len(tests["inputs"]) > MOST_CASES:
        raise ValueError(f"a model may hold at most {MOST_CASES} test cases")
    return numbers("the test inputs", tests["inputs"], (None, len(program.channels)), gaps=program.accepts_gaps)


def reproduces(tests: dict[str, Any], program: Program) -> bool:
    """Return whether the program gives all results that the test cases list."""
    values = case_values(tests, program)
    outputs, _, check = program.run(values, are_inputs=False, check=True)
    agrees = _agree(outputs, numbers("the test outputs", tests["outputs"], outputs.shape))
    if "readings" in tests:
        readings = program.inputs(values)
        agrees &= _agree(readings, numbers("the test readings", tests["readings"], readings.shape))
    if check is not None:
        expected = numbers("the test distances", tests["distances"], check.distances.shape)
        agrees &= _agree(check.distances, expected, check.known.limits)
    return agrees


def _agree(found: Floats, expected: Floats, least_size: Any = 1e-200) -> bool:
    return bool((np.abs(found - expected) <= 1e-6 * np.maximum(np.abs(expected).max(axis=0), least_size)).all())
