"""Forward interval PLS (Zou, Zhao and Li 2007)."""

from itertools import islice

import numpy as np

from bandpick._arrays import Indices, Mask
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import AnyEstimator, IntervalMethod, SearchResult, Windows, beats, built_in
from bandpick.selectors.stepwise import Step, search


@built_in
class FiPLS(AnyEstimator, IntervalMethod):
    """Keep adding the window, at any offset, that lowers the cross-validated error most.

    Without a count, it stops when no window lowers the error.

    Examples
    --------
    >>> from bandpick import FiPLS, load_tecator
    >>> meat = load_tecator()
    >>> FiPLS(2, 5).fit_transform(meat.X, meat.y).shape
    (215, 10)
    """

    n_cv_folds: int = 10

    def _select(
        self, scorer: EngineScorer, count: int | None, windows: Windows, rng: np.random.Generator
    ) -> SearchResult:
        units = windows.columns(windows.starts)

        def movable(chosen: Indices) -> Mask:
            return windows.leaving_room(windows.starts[chosen], count - len(chosen) - 1 if count else 0)

        steps: list[Step] = []
        for step in self._progress(islice(search(scorer, units, movable=movable), count), count):
            if count is None and steps and not beats(step.merit, steps[-1].merit):
                break
            steps.append(step)
        history = [
            {"n_columns": units[step.chosen].size, "column": units[step.unit, 0], "rmse": -step.merit} for step in steps
        ]
        return SearchResult(units[steps[-1].chosen].ravel(), history)
