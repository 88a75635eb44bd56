"""Local worker processes, each with one task at a time, so that a death or a timeout names its culprit.

A pool, joblib's included, fails all pending tasks when one worker dies, and cannot stop a single task.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, cast

from bandpick.benchmarking.records import WHILE_RUNNING, Outcome, Task, WorkerDied, describe
from bandpick.benchmarking.run._job import Arrivals
from bandpick.benchmarking.run._worker import READY

_WAKE_UP = 0.2  # seconds; on Windows, Ctrl-C does not end a wait
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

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


class _Worker:
    """A process, and a thread that puts `(worker, reply)` into the inbox; the last reply is None."""

    def __init__(self, job: bytes, inbox: SimpleQueue[Any]) -> None:
        self.task: Task | None = None
        self.since = 0.0
        self.alive = True
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_THREAD_COUNTS, "1"),
            start_new_session=True,  # Ctrl-C is for the parent, which then ends each worker with its children
        )
        self._orders, self._replies = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        self._listener = threading.Thread(target=self._listen, args=(job, inbox), daemon=True)
        self._listener.start()

    def assign(self, task: Task) -> None:
        self.task, self.since = task, time.monotonic()
        self._send(task)

    def kill(self) -> int:
        """End the process and whatever it started, and return its exit code."""
        if self.alive and sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.alive, self.task = False, None
        self.process.kill()
        code = self.process.wait()
        self._listener.join(1)
        with suppress(OSError):
            self._orders.close()
        return code

    def _send(self, message: Any) -> None:
        with suppress(OSError):  # it has died, which the listener reports
            pickle.dump(message, self._orders)
            self._orders.flush()

    def _listen(self, job: bytes, inbox: SimpleQueue[Any]) -> None:
        self._send(sys.path)
        self._send(job)
        with self._replies, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                inbox.put((self, pickle.load(self._replies)))
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)  # for its own exit code
        inbox.put((self, None))


def supervised(job: bytes, n_workers: int, timeout: float | None, tasks: list[Task]) -> Arrivals:
    waiting = deque(tasks)
    inbox: SimpleQueue[Any] = SimpleQueue()
    workers: list[_Worker] = []
    try:
        while waiting or any(worker.task for worker in workers):
            workers = [worker for worker in workers if worker.alive]
            while len(workers) < n_workers and sum(worker.task is None for worker in workers) < len(waiting):
                workers.append(_Worker(job, inbox))
            ended = []
            for worker, reply in _drain(inbox):
                if worker.alive:
                    ended += _handle_reply(worker, reply, waiting)
            for worker in workers:
                if timeout and worker.task and time.monotonic() - worker.since > timeout:
                    error = TimeoutError(f"The task was stopped after the timeout of {timeout:g} s.")
                    ended.append((worker.task, describe(error, WHILE_RUNNING)))
                    worker.kill()
            yield ended
    finally:
        for worker in workers:
            worker.kill()


def _handle_reply(worker: _Worker, reply: Any, waiting: deque[Task]) -> list[tuple[Task, Outcome]]:
    """Act on a reply: the worker gets its next task at once, and works while its last is scored and stored."""
    task = worker.task
    if task is None and reply != READY:
        raise RuntimeError(f"A worker process could not start. {reply or _cause_of_death(worker.kill())}")
    if reply is None:
        reply = describe(WorkerDied(_cause_of_death(worker.kill())), WHILE_RUNNING)
    elif waiting:
        worker.assign(waiting.popleft())
    else:
        worker.kill()
    return [] if task is None else [(task, reply)]


def _drain(inbox: SimpleQueue[Any]) -> list[Any]:
    messages = []
    with suppress(Empty):
        messages.append(inbox.get(timeout=_WAKE_UP))
        while True:
            messages.append(inbox.get_nowait())
    return messages


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"The worker process exited with code {code}."
    hint = " The usual cause is too little memory." if code == -9 else ""
    return f"The worker process was ended by signal {-code} ({signal.strsignal(-code)}).{hint}"
