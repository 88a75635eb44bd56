"""The C back end: a model's steps as one C99 file."""

import re
import textwrap
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from bandpick import __version__
from bandpick._arrays import Floats
from bandpick.data import label_text
from bandpick.export._cases import case_values
from bandpick.export._graph import SPECTRUM
from bandpick.export._program import DISTANCES, RESULTS, Program, end_to_end
from bandpick.export.steps import Step

_TYPES = {"double": "double", "single": "float"}
_MADE_UP_CASES = 16
_DOUBLE_TOLERANCE = 1e-6  # of the size of the outputs
_SINGLE_TOLERANCE = 1e-3  # of their spread
_SAFETY = 4  # C adds in another order than NumPy, and so rounds differently
_PLAIN = re.compile(rb"[\w .,:;+=()\[\]<>%-]")


@dataclass(frozen=True)
class _SelfTest:
    inputs: Floats
    outputs: Floats
    outside: Any
    tolerances: Floats


def c_source(model: Any, prefix: str, precision: str) -> str:
    """Return the text of the C file for an `ExportedModel`.

    Users' names stand only in strings, and never in comments.
    """
    if not isinstance(prefix, str) or not re.fullmatch(r"[A-Za-z]\w{0,39}", prefix, re.ASCII):
        raise ValueError(f"`prefix` must be a letter and up to 39 more letters, digits or underscores, not {prefix!r}.")
    if precision not in _TYPES:
        raise ValueError(f"`precision` must be 'double' or 'single', not {precision!r}.")
    program, real = model._program, _TYPES[precision]
    parameters = end_to_end({name: len(value) for name, value in program.parameters.items()})
    arrays = {SPECTRUM: "inputs", RESULTS: "results", DISTANCES: "distances"}
    arrays |= {name: name.replace(" ", "_") for name in program.buffers}
    arrays |= {name: f"parameters + {place.start}" for name, place in parameters.items()}
    environment = Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    template = environment.from_string((files("bandpick.export") / "model.c.jinja").read_text(encoding="utf-8"))
    return template.render(
        version=__version__,
        verdict=textwrap.wrap(model._verdict_words, 116),
        p=prefix,
        P=prefix.upper(),
        real=real,
        program=program,
        arrays=arrays,
        parameters=parameters,
        stored=np.concatenate([[], *program.parameters.values()]),
        is_device=model.filters is not None,
        has_classes=model.classes is not None,
        input_names=_strings(_input_names(model)),
        output_names=_strings(_output_names(model)),
        test=_self_test(model, single=precision == "single"),
        function=lambda name, step: _function(name, step, real),
        constant=lambda name, value: _constant(name, value, real),
    )


def _self_test(model: Any, *, single: bool) -> _SelfTest:
    """Return the model's test cases, and made-up ones that vary in all the ways that its calibration did."""
    program: Program = model._program
    inputs = program.inputs(case_values(model.document["tests"], program))
    if program.range is not None:
        inputs = np.vstack([inputs, program.range.typical_inputs(_MADE_UP_CASES)])
    outputs, outside = _results(program, inputs)
    scores = slice(0 if model.classes is None else program.n_outputs)  # those of all classes share one scale
    if not single:
        sizes = np.abs(outputs).max(axis=0)
        sizes[scores] = sizes[scores].max(initial=0)
        return _SelfTest(inputs, outputs, outside, _DOUBLE_TOLERANCE * sizes)

    spread, predicted = np.ptp(outputs, axis=0), slice(program.n_outputs)
    spread[scores] = np.median(np.ptp(outputs[:, predicted], axis=1))
    if program.range is not None and program.range.bounds is not None:  # a wild made-up case must not relax the test
        spread[predicted] = np.minimum(spread[predicted], np.ptp(program.range.bounds, axis=0))
    tolerances = _SINGLE_TOLERANCE * spread
    rounded, rounded_outside = _results(program.in_single_precision(), inputs)
    errors = np.abs(rounded - outputs).max(axis=0)
    if not (errors <= tolerances / _SAFETY).all():
        worst = np.argmin(errors <= tolerances / _SAFETY)
        fault = f"an output changes by {errors[worst]:.2g}, where {tolerances[worst] / _SAFETY:.2g} is allowed"
    elif model.classes is not None and (rounded[:, scores].argmax(axis=1) != outputs[:, scores].argmax(axis=1)).any():
        fault = "a class changes"
    elif (rounded_outside != outside).any():
        fault = "the check of the range changes"
    else:
        return _SelfTest(inputs, outputs, outside, tolerances)
    raise ValueError(f"Single precision is not accurate enough for this model: in its test cases, {fault}. Use double.")


def _results(program: Program, inputs: Floats) -> tuple[Floats, Any]:
    outputs, _, check = program.run(inputs, check=True)
    return outputs, (np.zeros(len(inputs)) if check is None else check.outside).astype(int)


def _input_names(model: Any) -> list[str]:
    if model.filters is not None and "name" in model.filters:
        return list(model.filters["name"])
    labels = model.channels if model.filters is None else model.filters["centre"]
    unit = f" {model.unit}" if model.unit and model._columns.axis is not None else ""
    return [label_text(label) + unit for label in labels]


def _output_names(model: Any) -> list[str]:
    if model.classes is not None:
        return [str(label) for label in model.classes]
    return model.target_names or [f"prediction_{number + 1}" for number in range(model._program.n_outputs)]


def _function(name: str, step: Step, real: str) -> str:
    suffix = "f" if real == "float" else ""
    words = {"real": real, "exp": f"exp{suffix}", "sqrt": f"sqrt{suffix}"}
    code = Template(step.c_code).substitute(words, n_inputs=step.n_inputs, n_outputs=step.n_outputs)
    lines = [_constant(*item, real) for item in step.c_constants().items()] + [textwrap.dedent(code).strip("\n")]
    body = textwrap.indent("\n".join(lines), "    ")
    inputs = ", ".join(f"const {real} *{pointer}" for pointer in step.c_inputs)
    return f"static void {name}({inputs}, {real} *out)\n{{\n{body}\n}}"


def _constant(name: str, value: Any, real: str) -> str:
    """Return the definition of a number or a flat array. Whole numbers get the smallest type that holds them."""
    array = np.asarray(value)
    flat = array.ravel() if array.size else np.zeros(1, array.dtype)  # C has no empty arrays
    if array.dtype.kind in "iu":
        kind, texts = "int16_t" if np.abs(flat).max() < 2**15 else "int32_t", [str(number) for number in flat.tolist()]
    elif real == "float" or array.dtype == np.float32:
        with np.errstate(over="ignore"):
            kind, texts = "float", [_literal(str(number), "f") for number in flat.astype(np.float32)]
    else:
        kind, texts = "double", [_literal(repr(number), "") for number in flat.tolist()]
    if array.ndim == 0:
        return f"static const {kind} {name} = {texts[0]};"
    return f"static const {kind} {name}[{len(texts)}] = {_braces(texts)};"


def _literal(number: str, suffix: str) -> str:
    return {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}.get(number, number + suffix)


def _strings(names: list[str]) -> str:
    """Write string literals. All but the plainest bytes are octal escapes, so that no name can end its string."""
    encoded = (name.encode(errors="backslashreplace") for name in names)
    escaped = ("".join(chr(b) if _PLAIN.match(bytes([b])) else f"\\{b:03o}" for b in name) for name in encoded)
    return _braces([f'"{text}"' for text in escaped])


def _braces(texts: list[str]) -> str:
    per_line = max(100 // (max(map(len, texts)) + 2), 1)
    lines = [", ".join(texts[start : start + per_line]) for start in range(0, len(texts), per_line)]
    return "{" + lines[0] + "}" if len(lines) == 1 and len(lines[0]) < 70 else "{\n    " + ",\n    ".join(lines) + "\n}"
