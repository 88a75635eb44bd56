"""The key under which a task's fit is stored: a digest of all that the fit depends on."""

from collections.abc import Iterable

from bandpick._fingerprint import environment, fingerprint
from bandpick.benchmarking.records import BenchmarkState, Task
from bandpick.recipes import Candidate


def task_keys(
    tasks: Iterable[Task], state: BenchmarkState, recipes: dict[str, dict[str, Candidate]]
) -> dict[Task, str]:
    """The key of each task. Large things are hashed once, not once per task."""
    splits, methods = {}, {}
    for name, case in state.cases.items():
        data = fingerprint(environment(), case.dataset.take(slice(None)))  # whole, since a fit can read any of it
        splits[name] = [fingerprint(data, *pair) for pair in zip(case.splits, state.seeds, strict=False)]
        methods[name] = {method: recipe.fingerprint for method, recipe in recipes[name].items()}
    return {
        task: fingerprint(ascii(task), splits[task.dataset][task.run], methods[task.dataset][task.method])[:32]
        for task in tasks
    }
