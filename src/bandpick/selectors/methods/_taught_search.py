"""The exchange search, on measured rows and on spectra whose targets a blend of the full spectrum has predicted."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.models import check_count, check_spectra
from bandpick.models.blend import BlendClassifier, BlendRegressor, Lesson, lesson_from
from bandpick.scoring import EngineScorer, GroupFits, TaughtProblem
from bandpick.selectors.base import (
    Anchors,
    Optima,
    PointMethod,
    SearchResult,
    best,
    best_first,
    best_size,
    built_in,
    crossed_optima,
    group_optima,
    local_optima,
    rules_for,
    spread_optimum,
)

_MOST_FINALISTS = 12
_LEAST_GAIN = 0.005  # the share of the squared error that a swap must save
_CLEAR_GAIN = 0.1  # the same from evenly spaced columns, which fit no noise until they are swapped
_LEAST_SPREAD = 10  # fewer evenly spaced columns miss too much
_FULL_EFFORT = 5  # the size that gets all starts


@built_in
class TaughtSearch(PointMethod):
    """Choose the columns on which a small kernel model best reproduces a blend of full-spectrum models.

    The blend predicts the targets of 400 mixes of the training spectra, and of any unlabelled ones. The search of
    `Exchange` runs on those and the measured rows together, so it fits far less noise. Nothing is random. Without a
    size, it takes the size, up to 30 columns, with the lowest extended BIC.

    Parameters
    ----------
    n_starts : int, default=100
        The number of searches for 5 columns. Other sizes need fewer.
    keep : list of int, default=None
    min_spacing : int, default=1
        As for `Exchange`.
    fgroups : list, default=None
        The group of each column, such as its date. Whole groups are then selected, and the size counts them.

    Examples
    --------
    >>> from bandpick import TaughtSearch, load_tecator
    >>> meat = load_tecator()
    >>> search = TaughtSearch(5).fit(meat.X[:60], meat.y[:60], unlabelled=meat.X[60:])
    >>> search.transform(meat.X).shape
    (215, 5)
    """

    n_starts: int = 100
    keep: Any = None
    min_spacing: int = 1
    fgroups: Any = None

    def fit(
        self, X: Any, y: Any, mask: Any = None, groups: Any = None, unlabelled: Any = None, lesson: Lesson | None = None
    ) -> Self:
        """Select columns, as any selector does.

        `unlabelled` holds further spectra that have no target. A study gives its `lesson`, in place of a new blend.
        """
        self._given = unlabelled, lesson
        try:
            return super().fit(X, y, mask, groups)
        finally:
            del self._given  # a fitted selector holds no spectra

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        n_starts = check_count("n_starts", self.n_starts)
        rules = rules_for(self._seen, self.keep, self.min_spacing, size)
        problem = scorer.shared.once(TaughtProblem, lambda: TaughtProblem(scorer, self._lesson(scorer)))
        if self.fgroups is not None:
            return self._select_groups(problem, size, n_starts)
        ridge = problem.ridge
        anchors = Anchors.shared(scorer, ridge, rules)

        def search(k: int) -> Optima:
            count = _starts_for(k, n_starts)
            optima = best_first(ridge, local_optima(ridge, rules, anchors.of_regions(count), k, _LEAST_GAIN))
            if k > _FULL_EFFORT and len(optima) > 1:
                crossed = crossed_optima(ridge, rules, optima[:_MOST_FINALISTS], _LEAST_GAIN)
                optima = best_first(ridge, np.vstack([optima, crossed]))
            finalists = optima[: _n_finalists(count)]
            if k >= _LEAST_SPREAD:
                finalists = np.unique(np.vstack([finalists, spread_optimum(ridge, rules, k, _CLEAR_GAIN)]), axis=0)
            rmse = np.array([problem.rmse(subset) for subset in finalists])
            return Optima(finalists, rmse, best(-rmse))

        (optima, _, winner), history = best_size(search, scorer, rules, size, self._progress)
        return SearchResult(optima[winner], history)

    def _select_groups(self, problem: TaughtProblem, size: int | None, n_starts: int) -> SearchResult:
        if self.keep is not None or self.min_spacing != 1:
            raise ValueError("`keep` and `min_spacing` count columns, so they do not go with `fgroups`.")
        if np.shape(self.fgroups) != self._seen.shape:
            raise ValueError(f"`fgroups` must hold one label for each of the {len(self._seen)} columns.")
        group = pd.factorize(pd.Series(list(self.fgroups)), use_na_sentinel=False)[0]
        if not size or size > group.max() + 1:
            raise ValueError(f"With `fgroups`, give the number of groups to select, from 1 to {group.max() + 1}.")
        varying = pd.unique(group[self._seen])
        members = [np.flatnonzero(group[self._seen] == number) for number in varying]
        fits, count = GroupFits(problem.ridge, members, wilks=problem.classes), min(size, len(varying))
        n_starts = _starts_for(4 * count, n_starts)
        finalists = group_optima(fits, count, n_starts)[: _n_finalists(n_starts)]
        subsets = [np.concatenate([members[number] for number in chosen]) for chosen in finalists]
        rmse = np.array([problem.rmse(subset) for subset in subsets])
        winner, places = best(-rmse), np.flatnonzero(self._seen)
        history = [
            {"n_columns": len(subset), "columns": places[subset].tolist(), "fit_rmse": rmse[i], "best": i == winner}
            for i, subset in enumerate(subsets)
        ]
        chosen = [*varying[finalists[winner]], *np.setdiff1d(group, varying)[: size - count]]
        # A group stays whole, with its constant columns. Those are numbered after the scorer's.
        in_order = group[np.argsort(~self._seen, kind="stable")]
        return SearchResult(np.flatnonzero(np.isin(in_order, chosen)), history)

    def _lesson(self, scorer: EngineScorer) -> Lesson:
        unlabelled, lesson = self._given
        if lesson is not None:
            return lesson._replace(X=lesson.X[:, self._seen])
        unlabelled = None if unlabelled is None or not len(unlabelled) else self._checked(unlabelled)
        are_named = self._column_axis is None and hasattr(self, "feature_names_in_")
        kind = BlendClassifier if isinstance(scorer.y, pd.Categorical) else BlendRegressor
        y = scorer.y.codes if isinstance(scorer.y, pd.Categorical) else scorer.y
        teacher = kind(None if are_named else "auto").fit(scorer.X, y, scorer.group if scorer.n_groups > 1 else None)
        return lesson_from(teacher, scorer.X, unlabelled)

    def _checked(self, unlabelled: Any) -> Floats:
        try:
            return check_spectra(unlabelled, self, reset=False)[:, self._seen]
        except ValueError as error:
            raise ValueError(f"`unlabelled` must hold spectra with the columns of `X`. {error}") from None


def _starts_for(size: int, most: int) -> int:
    """Smaller subsets have fewer local optima. Those of larger ones differ less, and each takes far longer to find."""
    return math.ceil(most * min(size / _FULL_EFFORT, _FULL_EFFORT / size) ** (2 if size < _FULL_EFFORT else 3))


def _n_finalists(n_starts: int) -> int:
    """How many of the best optima a kernel model compares."""
    return min(1 + n_starts // 3, _MOST_FINALISTS)
