"""NumPy and MATLAB arrays of rows x columns x bands."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._labels import names_an_axis
from bandpick.data._matlab_parts import matlab_parts
from bandpick.data._messages import listed, reading_as

ARRAY_SUFFIXES = (".npy", ".mat")


def holds_cube(path: Path) -> bool:
    """Return whether the file's largest array has three dimensions. A damaged file is left to the reader of tables."""
    try:
        shapes = _shapes(path).values()
    except (ValueError, ImportError):
        return False
    return sum(length > 1 for length in max(shapes, key=np.prod, default=())) == 3


def open_array(path: Path, n_dimensions: int, variable: str | None, stack: ExitStack) -> tuple[Any, Floats | None]:
    """Return the file's array of that many dimensions, to be sliced, and the wavelengths that are stored with it.

    Only the slices are read, except from MATLAB files before version 7.3, whose variables are compressed as a whole.
    """
    shapes = _shapes(path)
    fitting = [name for name, shape in shapes.items() if len(shape) == n_dimensions and min(shape[:2]) > 1]
    if variable is not None and variable not in fitting:
        raise ValueError(f"{path.name} has no {n_dimensions}-D array {variable!r}. It has {listed(fitting) or 'none'}.")
    if variable is None and len(fitting) != 1:
        what, option = ("rows x columns x bands", "table") if n_dimensions == 3 else ("rows x columns", "target")
        remedy = f"Set `{option}` to one of {listed(fitting)}." if fitting else f"Its shapes are {[*shapes.values()]}."
        raise ValueError(f"{path.name} must hold one array of {what}, but holds {len(fitting)}. {remedy}")
    array = _load(path, variable or fitting[0], stack)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{path.name} must hold real numbers, not {array.dtype}.")
    vectors = [name for name, shape in shapes.items() if sorted(shape) == [1, *array.shape[2:]] and names_an_axis(name)]
    return array, np.ravel(_load(path, vectors[0], stack)[:, :]).astype(float) if vectors else None


def _shapes(path: Path) -> dict[str, tuple[int, ...]]:
    from scipy.io import matlab

    if path.suffix.lower() == ".npy":
        with reading_as("a NumPy array", path):
            return {path.stem: np.lib.format.open_memmap(path, mode="r").shape}
    with reading_as("a MATLAB file", path):
        if matlab.matfile_version(path)[0] < 2:
            found = (entry for _, _, listing in matlab_parts(path) for entry in listing)
            return {name: shape for name, shape, kind in found if kind not in ("char", "cell", "struct")}
        import h5py

        with h5py.File(path) as file:
            return {name: item.shape[::-1] for name, item in file.items() if isinstance(item, h5py.Dataset)}


def _load(path: Path, name: str, stack: ExitStack) -> Any:
    from scipy.io import matlab

    if path.suffix.lower() == ".npy":
        return _Mapped(path)
    with reading_as("a MATLAB file", path):
        if matlab.matfile_version(path)[0] < 2:
            return matlab.loadmat(path, variable_names=[name])[name]
        import h5py

        return _Transposed(stack.enter_context(h5py.File(path))[name])


class _Mapped:
    """A .npy file that is mapped anew for each slice, so that the pages already read do not stay in memory."""

    def __init__(self, path: Path) -> None:
        array = np.lib.format.open_memmap(path, mode="r")
        self._path, self.shape, self.dtype = path, array.shape, array.dtype

    def __getitem__(self, key: tuple[Any, ...]) -> Any:
        return np.array(np.lib.format.open_memmap(self._path, mode="r")[key])


class _Transposed:
    """An HDF5 data set with its axes in MATLAB's order, which is the reverse of the stored one."""

    def __init__(self, stored: Any) -> None:
        self._stored, self.shape, self.dtype = stored, stored.shape[::-1], stored.dtype

    def __getitem__(self, key: tuple[Any, ...]) -> Any:
        return self._stored[key[::-1]].T
