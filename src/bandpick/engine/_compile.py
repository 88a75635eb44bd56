"""How kernels are compiled.

No `fastmath`: sums keep their written order, and NaN keeps its meaning. No `parallel`: it is unsafe under fork.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

_HELPER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

allocating: Callable[[Callable[..., Any]], Any] = njit(**_HELPER)
# Without reference counts a row view costs nothing; in return, these functions cannot allocate.
inner: Callable[[Callable[..., Any]], Any] = njit(**_HELPER, _nrt=False)
inlined: Callable[[Callable[..., Any]], Any] = njit(**_HELPER, _nrt=False, forceinline=True)


def entry(function: Callable[..., Any]) -> Any:
    """Compile a kernel that Python calls: it releases the GIL, and is cached on disk where that is possible."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # numba found no folder that it may write to
        return njit(function, **options)
