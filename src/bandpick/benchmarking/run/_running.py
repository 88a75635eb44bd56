"""How tasks are run and kept. None of it changes a result."""

import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bandpick.benchmarking.store import store_path, stored_seed
from bandpick.models import check_count, check_number


@dataclass
class Running:
    """The arguments that `benchmark` and `recommend` have in common, checked before any work starts."""

    n_jobs: int | None = 1
    store: Any = None
    timeout: float | None = None
    verbose: bool = True
    error_log_file: Any = None
    on_progress: Callable[[dict[str, Any]], object] | None = None  # see `Progress`

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not np.issubdtype(type(self.n_jobs), np.integer) or not self.n_jobs):
            raise ValueError(f"n_jobs must be a number of processes, or -1 for one per core, not {self.n_jobs!r}.")
        self.timeout = None if self.timeout is None else check_number("timeout", self.timeout, 0)
        self.store = None if self.store is None else store_path(self.store).absolute()
        self.error_log_file = _log_path(self.error_log_file)
        if self.store is not None and self.store == self.error_log_file:
            raise ValueError("error_log_file and store must be two files.")

    def seed(self, random_state: Any) -> int:
        """The seed that was given, or else that of the results in the store, or else a new one."""
        if isinstance(random_state, np.random.RandomState):
            return int(random_state.randint(2**31 - 1))
        if random_state is None:
            stored = None if self.store is None else stored_seed(self.store)
            return secrets.randbelow(2**31) if stored is None else stored
        if check_count("random_state", random_state, 0) >= 2**32:
            raise ValueError(f"random_state must be None, a RandomState or from 0 to 2**32 - 1, not {random_state!r}.")
        return int(random_state)


def _log_path(given: Any) -> Path | None:
    """The absolute path of a file that can be written. Trying is the only sure test."""
    if given is None:
        return None
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"error_log_file must be a path or None, not {given!r}.")
    path = Path(given).expanduser().absolute()
    try:
        existed = path.exists()
        path.open("ab").close()
        if not existed:
            path.resolve().unlink()
    except OSError as error:
        raise type(error)(f"error_log_file cannot be written to {path}: {error.strerror}.") from None
    return path
