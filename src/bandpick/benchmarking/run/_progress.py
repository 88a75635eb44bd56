"""Tell the user how far a benchmark is, and how long it will take."""

import sys
import time
from typing import Any

from tqdm.auto import tqdm

from bandpick.benchmarking.run._running import Running
from bandpick.engine import working_seconds

_LONG = 60  # seconds; a shorter study gets no estimate
_BETWEEN_LINES = 30  # seconds
_FEWEST_TASKS = 5  # for a rate


class Progress:
    """A bar in a terminal or a notebook, and a line now and then where standard error is a file or a pipe.

    For programs, `on_progress` gets the `stage`, the tasks `done`, their `total` and the `seconds_left`. The stages are
    "sizes", "splits" and "models". The total changes as a study plans its rounds, and the time is None until a rate
    is known.
    """

    def __init__(self, running: Running) -> None:
        self._verbose, self._on_progress = running.verbose, running.on_progress
        self._stage, self._done, self._total, self._fitted = "", 0, 0, 0
        self._bar: Any = None

    def plan(self, stage: str, done: int, total: int, n_splits: int) -> None:
        """Begin a round."""
        is_first, self._stage, self._done, self._total = not self._stage, stage, done, total
        if is_first:
            self._estimate_after = total / n_splits  # one split has tasks of every kind
            self._start = working_seconds()  # compiling says nothing of the rate
            if self._verbose and ("ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())):
                self._bar = tqdm(total=total, initial=done, unit="task", smoothing=0)
            growing = " The study adds more as it needs them." * (stage == "sizes")
            self._line(f" A task is one method at one size on one split.{growing}")
        self.update(0)

    def update(self, ended: int) -> None:
        self._done, self._fitted = self._done + ended, self._fitted + ended
        left = (working_seconds() - self._start) / max(self._fitted, 1) * (self._total - self._done)
        self._tell(left if self._fitted >= _FEWEST_TASKS else None)
        if self._bar is not None:
            self._bar.total = self._total
            self._bar.update(self._done - self._bar.n)
        if self._fitted >= self._estimate_after:
            self._estimate_after = float("inf")
            if self._verbose and left > _LONG:
                duration = f"{left / 3600:.1f} hours" if left > 2 * 3600 else f"{max(2, round(left / 60))} minutes"
                tqdm.write(f"At this rate, the study will take about {duration} more.", file=sys.stderr)
        if time.monotonic() - self._last_line > _BETWEEN_LINES:
            self._line()

    def finish(self) -> None:
        """Only a study's last models remain to be fitted."""
        self._total = self._done
        if self._stage:
            self.update(0)
            self._line()
        self._stage = "models"
        self._tell(None)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _tell(self, left: float | None) -> None:
        if self._on_progress is not None:
            self._on_progress({"stage": self._stage, "done": self._done, "total": self._total, "seconds_left": left})

    def _line(self, remark: str = "") -> None:
        self._last_line = time.monotonic()
        if self._verbose and self._bar is None:
            print(f"{self._done}/{self._total} tasks finished.{remark}", file=sys.stderr)
