"""Tasks on a Dask cluster.

This talks to the client of joblib's backend directly, since `joblib.Parallel` gives up at the first task that kills
its workers, and loses scattered data with the worker that held it.
"""

import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from bandpick.benchmarking.records import WHILE_RUNNING, Outcome, Task, WorkerDied, describe
from bandpick.benchmarking.run._job import Arrivals
from bandpick.recipes import Size

_WAKE_UP = 0.2  # seconds
_TASKS_PER_THREAD = 3  # submitted ahead, to hide the round trip


class _JobPlugin(WorkerPlugin):
    """The scheduler hands a plugin once to every worker, also to those that restart or join later."""

    def __init__(self, job: bytes) -> None:
        self.packed = job

    def setup(self, worker: Any) -> None:
        self.job: Any = None
        self.lock, self.stack = threading.Lock(), ExitStack()

    def run(self, task: Task, largest: Size) -> Outcome:
        with self.lock:  # not in `setup`, where compiling would hold up the worker's heartbeat
            if self.job is None:
                job = pickle.loads(self.packed)
                self.stack.enter_context(job.ready())
                self.job, self.packed = job, b""
        return self.job.run(task, largest)

    def teardown(self, worker: Any) -> None:
        self.stack.close()


def _run(plugin: str, largest: Size, *task: Any) -> Outcome:
    return get_worker().plugins[plugin].run(Task(*task), largest)  # type: ignore[attr-defined]


@contextmanager
def on_dask(client: Client, job: bytes) -> Iterator[Callable[[list[Task], Size], Arrivals]]:
    plugin = f"bandpick-{uuid.uuid4().hex}"
    try:
        client.register_plugin(_JobPlugin(job), name=plugin)
        yield partial(_arrivals, client, plugin)
    finally:
        if client.status == "running":
            with suppress(Exception):  # the error that ended the run is the one to show
                client.unregister_worker_plugin(plugin)


def _arrivals(client: Client, plugin: str, tasks: list[Task], largest: Size) -> Arrivals:
    lost: list[Task] = []
    yield from _submit(client, plugin, largest, tasks, lost)
    # Dask blames every task that it had sent to a dead worker. Only one that kills a worker on its own has failed.
    for task in lost:
        guilty: list[Task] = []
        yield from _submit(client, plugin, largest, [task], guilty)
        if guilty:
            yield [(task, describe(WorkerDied("Every Dask worker that ran this task died."), WHILE_RUNNING))]


def _submit(client: Client, plugin: str, largest: Size, tasks: list[Task], lost: list[Task]) -> Arrivals:
    """Run the tasks a few at a time, and put those whose workers died into `lost`."""
    waiting, flying = deque(tasks), dict[Any, Any]()
    inbox: SimpleQueue[Any] = SimpleQueue()
    room, counted = 0, -1.0
    try:
        while waiting or flying:
            if not room or time.monotonic() - counted > 2:  # clusters grow and shrink
                room, counted = _TASKS_PER_THREAD * max(1, sum(client.nthreads().values())), time.monotonic()
            while waiting and len(flying) < room:
                future = client.submit(_run, plugin, largest, *waiting[0], key=f"bandpick-{uuid.uuid4().hex}")
                flying[future] = waiting.popleft()
                future.add_done_callback(inbox.put)
            try:
                future = inbox.get(timeout=_WAKE_UP)
            except Empty:
                yield []
                continue
            try:
                outcome = future.result()
            except KilledWorker:
                lost.append(flying.pop(future))
                continue
            except Exception as error:
                raise RuntimeError(
                    f"The Dask cluster could not run a task: {error!r}. Check that it is up, and that its workers "
                    "can import bandpick and the modules that define your methods."
                ) from error
            yield [(flying.pop(future), outcome)]
    finally:
        if flying and client.status == "running":
            client.cancel(list(flying))
