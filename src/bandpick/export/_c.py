"""The C back end: a model's steps as one C99 file."""

import re
import textwrap
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined
from numpy.typing import NDArray

from bandpick import __version__
from bandpick.data import label_text
from bandpick.export._graph import SPECTRUM
from bandpick.export._program import DISTANCES, RESULTS, end_to_end
from bandpick.export._range import N_MEASURES
from bandpick.export._self_test import SelfTest, self_tests
from bandpick.export.steps import Step

_TYPES = {"double": "double", "single": "float"}
_BYTES = {"double": 8, "float": 4, "int32_t": 4, "int16_t": 2}
_PLAIN = re.compile(rb"[\w .,:;+=()\[\]<>%-]")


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
    writer, steps = _Writer(prefix.upper(), real), [operation.step for operation in program.operations]
    double, single = self_tests(model)
    if precision == "single" and isinstance(single, str):
        raise ValueError(f"Single precision is not accurate enough for this model: {single}. Use double.")
    test = single if precision == "single" else double
    assert isinstance(test, SelfTest)
    functions = [writer.function(f"{prefix}_step_{n}_{step.kind}", step) for n, step in enumerate(steps, 1)]
    n_working = sum(program.buffers.values()) + program.n_results + program.n_inputs + N_MEASURES
    n_tested = test.inputs.size + test.outputs.size + test.tolerances.size
    return template.render(
        version=__version__,
        verdict=textwrap.wrap(model._verdict_words, 116),
        p=prefix,
        P=prefix.upper(),
        real=real,
        program=program,
        level=model.document.get("intervals") and float(model.document["intervals"]["level"]),
        arrays=arrays,
        parameters=parameters,
        stored=np.concatenate([[], *program.parameters.values()]),
        is_device=model.filters is not None,
        has_classes=model.classes is not None,
        input_names=_strings(_input_names(model)),
        output_names=_strings(_output_names(model)),
        test=test,
        narrow=single if isinstance(single, SelfTest) else None,
        functions=functions,
        sizes={"steps": writer.n_bytes, "tests": n_tested * _BYTES[real], "stack": n_working * _BYTES[real]},
        constant=writer.constant,
    )


class _Writer:
    """Writes constants and the functions of steps. Arrays stay in flash memory, so each read goes through a macro."""

    def __init__(self, prefix: str, real: str) -> None:
        self.prefix, self.real, self.n_bytes = prefix, real, 0

    def function(self, name: str, step: Step) -> str:
        suffix, constants = "f" if self.real == "float" else "", step.c_constants()
        words = {"real": self.real} | {word: word + suffix for word in ("exp", "sqrt", "log")}
        code = Template(step.c_code).substitute(words, n_inputs=step.n_inputs, n_outputs=step.n_outputs)
        for array, value in constants.items():
            if np.ndim(value):
                code = self._reading(code, array, self._type(np.asarray(value)))
        lines = [self.constant(*item) for item in constants.items()] + [textwrap.dedent(code).strip("\n")]
        body = textwrap.indent("\n".join(lines), "    ")
        inputs = ", ".join(f"const {self.real} *{pointer}" for pointer in step.c_inputs)
        return f"static void {name}({inputs}, {self.real} *out)\n{{\n{body}\n}}"

    def constant(self, name: str, value: Any) -> str:
        """Return the definition of a number or a flat array."""
        array = np.asarray(value)
        kind = self._type(array)
        flat = array.ravel() if array.size else np.zeros(1, array.dtype)  # C has no empty arrays
        with np.errstate(over="ignore"):
            texts = [_literal(str(number), "f") for number in flat.astype("f4")] if kind == "float" else None
        texts = texts or [_literal(repr(number), "") for number in flat.tolist()]
        if array.ndim == 0:
            return f"static const {kind} {name} = {texts[0]};"
        self.n_bytes += len(texts) * _BYTES[kind]
        return f"static const {kind} {name}[{len(texts)}] {self.prefix}_FLASH = {_braces(texts)};"

    def _type(self, array: NDArray[Any]) -> str:
        if array.dtype.kind in "iu":
            return "int16_t" if np.abs(array).max(initial=0) < 2**15 else "int32_t"
        return "float" if array.dtype == np.float32 else self.real

    def _reading(self, code: str, array: str, kind: str) -> str:
        """Wrap each `array[...]` in the macro, from the last to the first."""
        for found in reversed(list(re.finditer(rf"\b{array}\b", code))):
            start, depth = found.start(), np.cumsum([(c == "[") - (c == "]") for c in code[found.end() :]])
            assert depth[0] == 1, f"the C code of a step may use {array} only with an index"
            end = found.end() + int(np.argmax(depth == 0)) + 1
            code = f"{code[:start]}{self.prefix}_GET({kind}, {code[start:end]}){code[end:]}"
        return code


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
