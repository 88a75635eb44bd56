"""Where tasks run: in this process, in supervised local processes, or on the Dask cluster of joblib's backend."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib.machinery import PathFinder
from types import FunctionType
from typing import Any, TypeAlias

import cloudpickle
from joblib import effective_n_jobs
from joblib.parallel import get_active_backend

from bandpick._fingerprint import is_installed
from bandpick.benchmarking.records import Task
from bandpick.benchmarking.run._job import Arrivals, Job
from bandpick.recipes import Candidate, Size

_WORKER_BYTES, _COPIES = 300_000_000, 20  # roughly what a worker needs: so much, and so many copies of the data

Runner: TypeAlias = Callable[[list[Task], Size], Arrivals]  # it takes the tasks, and the largest size of their plan


@contextmanager
def runner_for(job: Job, n_jobs: int | None, timeout: float | None, n_tasks: int) -> Iterator[Runner]:
    """A runner whose workers, and what they have prepared, last until the context ends."""
    backend, _ = get_active_backend()
    if type(backend).__name__ == "DaskDistributedBackend":
        if timeout is not None:
            raise ValueError("Dask cannot stop a running task, so it cannot enforce timeout. Leave out one of the two.")
        from bandpick.benchmarking.run._dask import on_dask

        with on_dask(backend.client, _packed(job)[0]) as runner:
            yield runner
    elif (n_workers := min(_n_workers(job, n_jobs), n_tasks)) > 1 or timeout is not None:
        from bandpick.benchmarking.run._supervisor import Supervisor

        with closing(Supervisor(*_packed(job), n_workers, timeout, job.n_revisited > 0)) as supervisor:
            yield supervisor.run
    else:
        yield partial(_in_process, job)


def _n_workers(job: Job, n_jobs: int | None) -> int:
    """Asked for all cores, it takes only as many as half of the memory has room for, where the system tells that."""
    count = effective_n_jobs(n_jobs)
    if n_jobs is None or n_jobs > 0 or sys.platform == "win32":
        return count
    each = _WORKER_BYTES + _COPIES * max(case.dataset.X.nbytes for case in job.cases.values())
    return min(count, max(1, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2 // each))


def _in_process(job: Job, tasks: list[Task], largest: Size) -> Arrivals:
    for task in tasks:
        yield [(task, job.run(task, largest))]


class _Packer(cloudpickle.Pickler):
    """Notes the packages of all classes and functions that it pickles."""

    packages: set[str]

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, type | FunctionType):
            self.packages.add(str(thing.__module__).partition(".")[0])
        return super().reducer_override(thing)


def _packed(job: Job) -> tuple[bytes, set[str]]:
    """The job as bytes, and the packages that it needs.

    Classes from a script, a notebook or a module that is not on the path travel by value.
    """
    parts = {
        label: part
        for recipes in job.recipes.values()
        for name, recipe in recipes.items()
        for label, part in _parts(name, recipe)
    }
    things = [thing for part in parts.values() for thing in part]
    names = {kind.__module__ for thing in things for kind in type(thing).__mro__}
    names -= {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    modules = [sys.modules[name] for name in names if name in sys.modules and not _is_importable(name)]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        for name, part in parts.items():
            try:
                cloudpickle.dumps(part)
            except Exception as error:
                raise TypeError(f"{name} cannot be sent to a worker process: {error}.") from error
        packer = _Packer(file := io.BytesIO())
        packer.packages = set()
        packer.dump(job)
        return file.getvalue(), packer.packages
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _parts(name: str, recipe: Candidate) -> Iterator[tuple[str, list[Any]]]:
    """The objects that a recipe is made of, under the names that a user knows them by."""
    options = recipe.options
    yield name, [option.selector for option in options]
    yield f"The model of {name}", [option.model for option in options]
    yield "preprocessing", [step for option in options for step in option.preprocessing]
    yield "device", [step for option in options for step in option.device]


def _is_importable(module_name: str) -> bool:
    return is_installed(module_name) or PathFinder.find_spec(module_name.partition(".")[0]) is not None
