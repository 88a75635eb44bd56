"""The cases with which a C file tests itself, and whether single precision is accurate enough for a model."""

from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats
from bandpick.export._cases import case_values
from bandpick.export._program import Program

_MADE_UP_CASES = 16
_DOUBLE_TOLERANCE = 1e-6  # of the size of the outputs
_SINGLE_TOLERANCE = 1e-3  # of the spread of the predictions
_FURTHER_TOLERANCE = 1e-2  # of the size of the other outputs, in single precision
_SAFETY = 4  # C adds in another order than NumPy, and so rounds differently


class SelfTest(NamedTuple):
    """Inputs, and what the C code must give for them."""

    inputs: Floats
    outputs: Floats
    outside: Any
    tolerances: Floats


def self_tests(model: Any) -> tuple[SelfTest, SelfTest | str]:
    """Return the test for double precision, and that for single precision or the reason why it will not do.

    They hold the model's test cases, and made-up ones that vary in all the ways that its calibration did.
    """
    program: Program = model._program
    inputs = program.inputs(case_values(model.document["tests"], program))
    if program.range is not None:
        inputs = np.vstack([inputs, program.range.typical_inputs(_MADE_UP_CASES)])
        inputs = inputs[~program.run(inputs, check=True).gross]
    outputs, outside = _results(program, inputs)
    sizes, predicted = np.abs(outputs).max(axis=0), slice(program.n_outputs)
    spread = np.ptp(outputs[:, predicted], axis=0)
    if model.classes is not None:  # the values for all classes share one scale
        spread[:] = np.median(np.ptp(outputs[:, predicted], axis=1))
        for place in program.outputs.values():
            sizes[place] = sizes[place].max()
    elif program.range is not None and program.range.bounds is not None:  # a wild case must not relax the test
        spread = np.minimum(spread, np.ptp(program.range.bounds, axis=0))
    double = SelfTest(inputs, outputs, outside, _DOUBLE_TOLERANCE * sizes)

    rounded, rounded_outside = _results(program.in_single_precision(), inputs)
    errors = np.abs(rounded - outputs).max(axis=0)
    tolerances = np.maximum(_FURTHER_TOLERANCE * sizes, _SAFETY * errors)
    tolerances[predicted] = _SINGLE_TOLERANCE * spread
    if not (accurate := errors <= tolerances / _SAFETY).all():
        worst = accurate.argmin()
        fault = f"an output changes by {errors[worst]:.2g}, where {tolerances[worst] / _SAFETY:.2g} is allowed"
    elif model.classes is not None and (rounded[:, predicted].argmax(1) != outputs[:, predicted].argmax(1)).any():
        fault = "a class changes"
    elif (rounded_outside != outside).any():
        fault = "the check of the range changes"
    else:
        return double, double._replace(tolerances=tolerances)
    return double, f"in its test cases, {fault}"


def _results(program: Program, inputs: Floats) -> tuple[Floats, Any]:
    results = program.run(inputs, check=True)
    return results.outputs, results.outside.astype(int)
