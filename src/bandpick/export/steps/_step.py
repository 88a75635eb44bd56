"""What every step offers, and the checks of the numbers that a file gives it."""

import copy
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from bandpick._arrays import Floats, Indices

MOST_DERIVED = 10_000_000


class Step:
    """A function from `n_inputs` numbers to `n_outputs` numbers.

    The constructor takes the number of inputs and the `fields` of the step's entry in a file, and checks them. `c_code`
    is the body of a C function of `const $real *in` and `$real *out`. It may use each of `c_constants` by name, an
    array only with an index, and `$n_inputs`, `$n_outputs`, `$exp`, `$log` and `$sqrt`.
    """

    kind: ClassVar[str]
    fields: ClassVar[tuple[str, ...]] = ()
    keeps_columns: ClassVar[bool] = False  # whether each output stands at the same place on the axis as its input
    c_code: str
    c_inputs: tuple[str, ...] = ("in",)
    n_derived = 0  # the weights that are computed from the fields, so that the size of a file does not limit them
    n_temporaries = 0  # the numbers that `apply` holds for each row, besides inputs and outputs

    def __init__(self, n_inputs: int) -> None:
        self.n_inputs = self.n_outputs = n_inputs

    def apply(self, Z: Floats) -> Floats:
        """Return the outputs for each row of `Z`, which is left unchanged."""
        raise NotImplementedError

    def narrowed(self, wanted: Indices) -> tuple[list["Step"], Indices]:
        """Return steps that compute only the `wanted` outputs, and the inputs that they take. Both ascend."""
        return [self, *Take.unless_all(self.n_outputs, wanted)], np.arange(self.n_inputs)

    def c_constants(self) -> dict[str, Any]:
        """Return the numbers and arrays that `c_code` uses. Matrices are laid out row after row."""
        return {name: getattr(self, name) for name in self.fields}

    def entry(self) -> dict[str, Any]:
        """Return the step as a file holds it."""
        values = {name: getattr(self, name) for name in self.fields}
        return {"step": self.kind} | {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in values.items()}

    def in_single_precision(self) -> Self:
        """Return a copy whose `apply` computes in float32, if it is given float32."""
        single = copy.copy(self)
        for name, value in vars(self).items():
            if getattr(value, "dtype", None) == np.float64:
                setattr(single, name, value.astype(np.float32))
        return single


class Take(Step):
    """Some of the inputs, in the order given."""

    kind, fields = "take", ("columns",)
    c_code = "for (long i = 0; i < $n_outputs; i++) out[i] = in[columns[i]];"

    def __init__(self, n_inputs: int, columns: Any) -> None:
        self.columns = indices("columns", columns, (None,), n_inputs)
        self.n_inputs, self.n_outputs = n_inputs, len(self.columns)

    @classmethod
    def unless_all(cls, n_inputs: int, columns: Indices) -> list[Step]:
        """Return the step, or no step if it would change nothing."""
        return [] if np.array_equal(columns, np.arange(n_inputs)) else [cls(n_inputs, columns)]

    def apply(self, Z: Floats) -> Floats:
        return Z[:, self.columns]

    def narrowed(self, wanted: Indices) -> tuple[list[Step], Indices]:
        needed, places = np.unique(self.columns[wanted], return_inverse=True)
        return self.unless_all(len(needed), places), needed


class Join(Step):
    """Several vectors, end to end. It goes before a step that names several inputs, so each kind needs only one."""

    kind = "join"

    def __init__(self, widths: list[int]) -> None:
        super().__init__(sum(widths))
        self.c_inputs = tuple(f"in_{number}" for number in range(len(widths)))
        loops = zip(widths, self.c_inputs, strict=True)
        self.c_code = "\n".join(f"for (long i = 0; i < {width}; i++) *out++ = {name}[i];" for width, name in loops)

    def apply(self, Z: Floats, *others: Floats) -> Floats:
        return np.hstack([Z, *others])


def check_size(steps: Sequence[Step]) -> None:
    """Refuse steps whose few settings stand for very many weights, before those are computed."""
    if (total := sum(step.n_derived for step in steps)) > MOST_DERIVED:
        raise ValueError(f"the preprocessing needs {total:,} weights, and at most {MOST_DERIVED:,} are allowed")


def narrowed(steps: Sequence[Step], wanted: Indices) -> tuple[list[Step], Indices]:
    """Apply `Step.narrowed` to a list of steps."""
    result: list[Step] = []
    for step in reversed(steps):
        replacement, wanted = step.narrowed(wanted)
        result = replacement + result
    return result, wanted


def numbers(name: str, value: Any, shape: tuple[int | None, ...], *, gaps: bool = False) -> Floats:
    """Convert `value` to an array of finite floats. In `shape`, None stands for any length but 0."""
    array = np.array(value, dtype=float)
    if array.size == 0 and 0 in shape:  # JSON writes every empty matrix as []
        array = array.reshape([length or 0 for length in shape])
    fits = (actual > 0 if length is None else actual == length for actual, length in zip(array.shape, shape))  # noqa: B905
    if array.ndim != len(shape) or not all(fits):
        raise ValueError(f"{name} has the shape {array.shape}, not {shape}".replace("None", "any"))
    if not (np.isfinite(array) | (gaps & np.isnan(array))).all():
        raise ValueError(f"{name} holds a value that is not a finite number")
    return array


def indices(name: str, value: Any, shape: tuple[int | None, ...], stop: int, start: int = 0) -> Indices:
    """Convert `value` to an array of whole numbers from `start` to below `stop`."""
    array = numbers(name, value, shape)
    if (wrong := (array < start) | (array >= stop) | (array % 1 != 0)).any():
        what = "hold whole numbers" if shape else "be a whole number"
        raise ValueError(f"{name} must {what} from {start:,} to {stop - 1:,}, not {array[wrong][0]:,.12g}")
    return array.astype(np.intp)


def count(name: str, value: Any, least: int, most: int) -> int:
    """Convert `value` to a whole number from `least` to `most`."""
    return int(indices(name, value, (), most + 1, least))
