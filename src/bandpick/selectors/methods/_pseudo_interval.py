"""Intervals from any selector's column scores."""

from dataclasses import fields
from typing import Any

from sklearn.base import clone

from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    Convertible,
    FeatureDescriptor,
    FitInputs,
    IntervalSelector,
    SearchResult,
    SharedKeywords,
    SpectralSelector,
    built_in,
    by_window_values,
)


@built_in
class PseudoIntervalSelector(Convertible, IntervalSelector):
    """Fit a `Convertible` selector, and keep the intervals that cover the highest total of its scores.

    Without a count, it keeps as many as cross-validate best. The model, folds, threads and seed are those of
    `selector`, unless they are given here.

    Attributes
    ----------
    selector_ : SpectralSelector
        The fitted copy of `selector`.
    """

    def __init__(
        self,
        selector: Any,
        n_intervals_to_select: float | None = None,
        interval_width: float | None = None,
        *,
        pls: Any = None,
        n_cv_folds: int = 5,
        cv: Any = None,
        model_hyperparams: Any = None,
        n_jobs: int | None = 1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.selector, self.pls, self.cv, self.verbose = selector, pls, cv, verbose
        super().__init__(n_intervals_to_select, interval_width, model_hyperparams, n_cv_folds, random_state, n_jobs)

    def rethread(self, n_jobs: int) -> None:
        """Set the number of threads that a benchmark allows, for the inner selector too."""
        self.n_jobs, self.selector = n_jobs, clone(self.selector)
        self.selector.rethread(n_jobs)

    def _options(self) -> SpectralSelector:
        if not (isinstance(self.selector, SpectralSelector) and isinstance(self.selector, Convertible)):
            raise ValueError(f"selector must be Convertible, with a score for each column, but is {self.selector!r}.")
        inner = clone(self.selector)
        for keyword in fields(SharedKeywords):
            given = getattr(self, keyword.name)
            if given is not None and (keyword.default is None or given != keyword.default):
                setattr(inner, keyword.name, given)
        if self.random_state is not None:
            inner.reseed(self.random_state)
        return inner

    def _search(self, inputs: FitInputs, scorer: EngineScorer) -> SearchResult:
        count, windows = self._size(inputs)
        inner = self._options()
        inner.cv = inputs.splits
        inner.reparameterize(FeatureDescriptor((count, windows.width) if count else "auto"))
        scores = inner.fit(inputs.X, inputs.y, inputs.allowed, inputs.groups)._checked_scores()
        result = by_window_values(scorer, count, windows, windows.sums(scores))
        result.scores, result.attributes = scores, {"selector_": inner}
        return result
