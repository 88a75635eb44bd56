"""Load or compile the kernels ahead of time. Without this, each is compiled when it is first needed."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from bandpick import engine

_X, _ROWS = np.random.default_rng(0).random((1000, 22)), np.arange(8)
_SINGLES, _ONES = np.arange(8).reshape(8, 1), np.ones(8, np.intp)


@cache
def warm_up() -> None:
    """Run every kernel once, on tiny problems, so that timings do not include compiling."""
    for n_targets in 2, 1:
        _tiny(n_targets, len(_X)).fit(_SINGLES, _ONES, _X.T[:8, None] > 0.05)  # the Gram form, for draws of the rows
        _tiny(n_targets).press(_SINGLES, 1)  # the Gram form, for folds
        _run_data_form(n_targets)
    base = np.arange(8, 20)
    near = engine.Neighbourhood(base, _SINGLES, False)
    _tiny(1).press(np.hstack([np.tile(base, (8, 1)), _SINGLES]), 1, near)  # the kernel form
    engine.projection_chains(_X, 2, 1)
    _run_small_kernels()


@contextmanager
def warming_up() -> Iterator[None]:
    """Get ready for a default study of one quantity. Its longest kernel compiles on another core in the meantime."""
    code = f"from {__name__} import _run_data_form; _run_data_form(1)"
    with subprocess.Popen([sys.executable, "-P", "-c", code], stderr=subprocess.DEVNULL):
        yield
        _run_small_kernels()


def _tiny(n_targets: int, n_rows: int = 8) -> Any:
    X, Y, splits = _X[:n_rows, 2:], _X[:n_rows, :n_targets], [(_ROWS[:4], _ROWS[4:]), (_ROWS[4:], _ROWS[:4])]
    return engine.Engine(X, Y, scale=True, error_weights=np.ones(n_targets), splits=splits if n_rows == 8 else [])


def _run_data_form(n_targets: int) -> None:
    _tiny(n_targets).fit(_SINGLES, _ONES)


def _run_small_kernels() -> None:
    _tiny(1).press(_SINGLES[:0], 1)  # without subsets, it only measures the folds
    engine.swap_gains(_X[None, :1], _X[:1], np.ones((1, 1, 1)), np.ones((1, 1, 1)), 1.0)
