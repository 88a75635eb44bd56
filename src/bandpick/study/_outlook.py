"""The progress of a whole study, for programs. Its rounds are planned one at a time."""

from dataclasses import replace
from typing import Any

from bandpick.benchmarking.run import Running
from bandpick.engine import working_seconds

_FEWEST_TASKS = 5  # for a rate


class Outlook:
    """Tells `on_progress` the `stage`, the tasks `done`, their `total` and the `seconds_left`.

    The stages are "sizes", "splits" and "models". The last two figures count only what is planned so far, and the
    time is None until a rate is known.
    """

    def __init__(self, running: Running) -> None:
        self._running, self._tell = running, running.on_progress or (lambda progress: None)
        self._done, self._fitted, self._seconds = 0, 0, 0.0

    def of_round(self, stage: str, repeats: float = 1) -> Running:
        """How to run one round. The study has at least `repeats` times as many tasks as this round has."""
        last: float | None = None

        def count(progress: dict[str, Any]) -> None:
            nonlocal last
            now, done, total = working_seconds(), progress["done"], round(repeats * progress["total"])
            if last is not None:  # the first count is of tasks that were stored already
                self._fitted, self._seconds = self._fitted + done - self._done, self._seconds + now - last
            last, self._done = now, done
            left = (total - done) * self._seconds / self._fitted if self._fitted >= _FEWEST_TASKS else None
            self._tell({"stage": stage, "done": done, "total": total, "seconds_left": left})

        return replace(self._running, on_progress=count)

    def rounds_ended(self) -> None:
        """Only the last models remain to be fitted."""
        self._tell({"stage": "models", "done": self._done, "total": self._done, "seconds_left": None})
