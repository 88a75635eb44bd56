"""Two ways to start a worker: afresh, which takes seconds, or as a copy of this process, where that is safe."""

import gc
import os
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Set
from typing import Any

from bandpick.benchmarking.run._worker import serve

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Other packages may hold a graphics card or a pool of threads, with which a copy hangs.
_SAFE_IN_A_COPY = {"bandpick", "numpy", "pandas", "pyarrow", "scipy", "sklearn", *sys.stdlib_module_names}

# The pipes move off the standard streams before any import, so that nothing that a task prints can enter them.
_START = """
import os, pickle, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = pickle.load(orders)
from bandpick.benchmarking.run._worker import serve
serve(orders, replies)
"""


def fresh_process() -> subprocess.Popen[bytes]:
    """It first reads `sys.path` from its standard input."""
    return subprocess.Popen(
        [sys.executable, "-P", "-u", "-c", _START],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | dict.fromkeys(_THREAD_COUNTS, "1"),
        start_new_session=True,  # Ctrl-C is for the parent, which then ends each worker with its children
    )


def can_copy(packages: Set[str]) -> bool:
    """Whether a copy of this process can run the code of these packages. Another thread might hold a lock."""
    return sys.platform == "linux" and threading.active_count() == 1 and packages <= _SAFE_IN_A_COPY


class CopiedProcess:
    """A fork of this process, with as much of the interface of `Popen` as a worker needs."""

    def __init__(self) -> None:
        (orders, to_worker), (from_worker, replies) = os.pipe(), os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of the libraries' idle threads
            self.pid = os.fork()
        if not self.pid:
            try:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                os.setsid()
                os.close(to_worker)
                gc.freeze()  # a collection would copy the parent's memory
                serve(os.fdopen(orders, "rb"), os.fdopen(replies, "wb"))
            finally:
                os._exit(1)
        os.close(orders)
        os.close(replies)
        self.stdin, self.stdout = os.fdopen(to_worker, "wb"), os.fdopen(from_worker, "rb")
        self._code: int | None = None

    def kill(self) -> None:
        if self._code is None:
            os.kill(self.pid, signal.SIGKILL)

    def wait(self, timeout: float | None = None) -> Any:
        """The exit code. It is settled when the pipes close, so a wait for that, with a `timeout`, ends at once."""
        if self._code is None and timeout is None:
            self._code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return self._code
