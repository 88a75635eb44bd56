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
from collections.abc import Iterator, Set
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from bandpick.benchmarking.records import WHILE_RUNNING, Outcome, SplitName, Task, WorkerDied, describe
from bandpick.benchmarking.run._job import Arrivals
from bandpick.benchmarking.run._processes import CopiedProcess, can_copy, fresh_process
from bandpick.benchmarking.run._worker import READY
from bandpick.recipes import Size

_WAKE_UP = 0.2  # seconds; on Windows, Ctrl-C does not end a wait


class _Worker:
    """A process, and a thread that puts `(worker, reply)` into the inbox; the last reply is None."""

    def __init__(self, process: Any, greetings: list[Any], inbox: SimpleQueue[Any]) -> None:
        self.task: Task | None = None
        self.since, self.splits = 0.0, list[SplitName]()  # those that it has worked on, the latest last
        self.alive, self.is_ready, self.process = True, False, process
        self._orders, self._replies = process.stdin, process.stdout
        self._listener = threading.Thread(target=self._listen, args=(greetings, inbox), daemon=True)
        self._listener.start()

    def assign(self, task: Task, largest: Size) -> None:
        self.task, self.since = task, time.monotonic()
        if self.splits[-1:] != [task.split]:
            self.splits.append(task.split)
        self._send((task, largest))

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

    def _listen(self, greetings: list[Any], inbox: SimpleQueue[Any]) -> None:
        for message in greetings:
            self._send(message)
        with self._replies, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                inbox.put((self, pickle.load(self._replies)))
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)  # for its own exit code
        inbox.put((self, None))


class _Waiting:
    """The tasks that no worker has yet. Where those of a split share their work, a worker stays with its split."""

    def __init__(self, tasks: list[Task], by_split: bool) -> None:
        self._queues: dict[Any, deque[Task]] = {}
        for task in tasks:
            self._queues.setdefault(task.split if by_split else None, deque()).append(task)
        self._halves = {split: by_split * len(queue) / 2 for split, queue in self._queues.items()}

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def take(self, worker: _Worker, workers: list[_Worker]) -> Task | None:
        """The next task for `worker`; None if it would take longer to prepare one than to leave it to another."""
        busy, known = [one.task.split for one in workers if one.task], {at for one in workers for at in one.splits}

        def effort(split: Any) -> tuple[int, ...]:
            return [split] != worker.splits[-1:], busy.count(split), split not in worker.splits, split in known

        worthwhile = [
            split
            for split, queue in self._queues.items()
            if queue and (split not in busy or split in worker.splits or len(queue) >= self._halves[split])
        ]
        return self._queues[min(worthwhile, key=effort)].popleft() if worthwhile else None


class Supervisor:
    """Keeps its workers until it is closed. `job` is pickled, and refers to the code of `packages`."""

    def __init__(self, job: bytes, packages: Set[str], n_workers: int, timeout: float | None, by_split: bool) -> None:
        self._job, self._n_workers, self._timeout, self._by_split = job, n_workers, timeout, by_split
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        copies = [CopiedProcess() for _ in range(n_workers * can_copy(packages))]  # all before the first thread
        self._workers = [_Worker(process, [job], self._inbox) for process in copies]

    def run(self, tasks: list[Task], largest: Size) -> Arrivals:
        waiting, ended = _Waiting(tasks, self._by_split), list[tuple[Task, Outcome]]()
        while True:
            self._hand_out(waiting, largest)  # first, so that the workers go on while their results are stored
            yield ended
            if not waiting and not any(worker.task for worker in self._workers):
                return
            replies = (_outcome(worker, reply) for worker, reply in _drain(self._inbox) if worker.alive)
            ended = [*filter(None, replies), *self._overdue()]

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()

    def _hand_out(self, waiting: _Waiting, largest: Size) -> None:
        self._workers = workers = [worker for worker in self._workers if worker.alive]
        while len(workers) < self._n_workers and sum(worker.task is None for worker in workers) < len(waiting):
            workers.append(_Worker(fresh_process(), [sys.path, self._job], self._inbox))
        for worker in workers:
            if worker.is_ready and worker.task is None and (task := waiting.take(worker, workers)):
                worker.assign(task, largest)

    def _overdue(self) -> Iterator[tuple[Task, Outcome]]:
        for worker in self._workers:
            if self._timeout and (task := worker.task) and time.monotonic() - worker.since > self._timeout:
                worker.kill()
                error = TimeoutError(f"The task was stopped after the timeout of {self._timeout:g} s.")
                yield task, describe(error, WHILE_RUNNING)


def _outcome(worker: _Worker, reply: Any) -> tuple[Task, Outcome] | None:
    """The task that a reply ends, if any."""
    if not worker.is_ready and reply != READY:
        raise RuntimeError(f"A worker process could not start. {reply or _cause_of_death(worker.kill())}")
    task, worker.task, worker.is_ready = worker.task, None, True
    if reply is None:
        reply = describe(WorkerDied(_cause_of_death(worker.kill())), WHILE_RUNNING)
    return None if task is None else (task, reply)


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
