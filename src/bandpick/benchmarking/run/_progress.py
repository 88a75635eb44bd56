"""Tell the user how far a benchmark is, and how long it will take."""

import sys
import time

from tqdm.auto import tqdm

from bandpick.benchmarking.run._running import Running
from bandpick.engine import working_seconds

_LONG = 60  # seconds; a shorter study gets no estimate
_BETWEEN_LINES = 30  # seconds


class Progress:
    """A bar in a terminal or a notebook, and a line now and then where standard error is a file or a pipe."""

    def __init__(self, total: int, done: int, per_split: int, running: Running) -> None:
        verbose, self._on_progress = running.verbose, running.on_progress
        self._total, self._done, self._done_before, self._verbose = total, done, done, verbose
        self._estimate_after: float = per_split  # one split has tasks of every kind
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._bar = tqdm(total=total, initial=done, unit="task", smoothing=0) if verbose and is_watched else None
        self._start, self._last_line = working_seconds(), time.monotonic()  # compiling says nothing of the rate
        self._line(" A task is one method at one size on one split.")
        self._tell()

    def update(self, ended: int) -> None:
        self._done += ended
        self._tell()
        if self._bar is not None:
            self._bar.update(ended)
        if self._done - self._done_before >= self._estimate_after:
            self._estimate_after = float("inf")
            self._estimate()
        if self._done == self._total or time.monotonic() - self._last_line > _BETWEEN_LINES:
            self._line()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _tell(self) -> None:
        if self._on_progress is not None:
            self._on_progress({"done": self._done, "total": self._total})

    def _estimate(self) -> None:
        left = (working_seconds() - self._start) / (self._done - self._done_before) * (self._total - self._done)
        if self._verbose and left > _LONG:
            duration = f"{left / 3600:.1f} hours" if left > 2 * 3600 else f"{max(2, round(left / 60))} minutes"
            tqdm.write(f"At this rate, the study will take about {duration} more.", file=sys.stderr)

    def _line(self, remark: str = "") -> None:
        self._last_line = time.monotonic()
        if self._verbose and self._bar is None:
            print(f"{self._done}/{self._total} tasks finished.{remark}", file=sys.stderr)
