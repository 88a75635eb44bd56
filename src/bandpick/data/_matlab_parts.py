"""List the variables of a MATLAB file, which may hold tables or a scene."""

from contextlib import suppress
from pathlib import Path
from typing import Any


def matlab_parts(path: Path) -> list[tuple[str, Any, list[Any]]]:
    """Return each variable's name, its bytes as a file of their own, and what `whosmat` says of it.

    SciPy cannot list a string, a table or another object, and gives up on a whole file that holds one.
    """
    from scipy.io import matlab

    def listing(part: Any) -> list[Any]:
        with suppress(TypeError):
            return matlab.whosmat(part)
        return []

    with path.open("rb") as file:  # a last part without a name holds the contents of the objects
        return [(name, part, listing(part)) for name, part in matlab.varmats_from_mat(file) if name]
