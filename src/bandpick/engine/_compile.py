"""How kernels are compiled.

No `fastmath`: sums keep their written order, and NaN keeps its meaning. No `parallel`: it is unsafe under fork.
Kernels pass `np.intp(1)` for `1`, since numba compiles a function anew for each literal that it is given.
"""

from collections.abc import Callable
from typing import Any

from numba import njit, types
from numba.extending import intrinsic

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


@intrinsic
def no_unrolling(typing: Any) -> Any:
    """Leave the calling kernel's loops as written. Unrolling short vector loops slows compiling, and gains nothing."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.none(), lower
