"""The general scorer: it fits any estimator on every fold of every candidate."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.utils.parallel import Parallel, delayed

from bandpick._arrays import Floats, Indices, Split
from bandpick._shared_data import SharedData, shared
from bandpick.criteria import Score
from bandpick.models import groups_keyword
from bandpick.scoring._interface import Merits


@dataclass(frozen=True, repr=False, eq=False)
class Problem:
    """Everything that the score of a subset depends on."""

    estimator: Any
    X: Any  # an array, a sparse matrix or a frame
    y: Any
    splits: Sequence[Split]
    criterion: Score
    fit_params: dict[str, Any] = field(default_factory=dict)
    in_place: bool = False  # fit the estimator itself, not a copy
    groups: Indices | None = None  # for an estimator that tunes itself, so that it can keep them whole too

    def fold_scores(self, columns: Indices) -> Floats:
        X = self.X.iloc[:, columns] if isinstance(self.X, pd.DataFrame) else self.X[:, columns]
        if self.fit_params and hasattr(self.estimator, "get_params"):
            # scikit-learn knows which parameters to cut to a fold's rows, and where to route them.
            options = {"cv": self.splits, "params": self.fit_params, "error_score": "raise", "n_jobs": 1}
            return cross_val_score(self.estimator, X, self.y, scoring=self.criterion.scoring, **options)
        score, scores = self.criterion.scorer(self.estimator), []
        for train, test in self.splits:
            model = self.fitted(_rows(X, train), train)
            scores.append(float(score(model, _rows(X, test), _rows(self.y, test))))
        return np.array(scores)

    def fitted(self, X: Any, rows: Indices) -> Any:
        """The estimator, fitted to `X`, which holds some columns of `rows`."""
        model, params = self.estimator if self.in_place else clone(self.estimator, safe=False), self.fit_params
        if self.groups is not None and (keyword := groups_keyword(model)):
            params = params | {keyword: self.groups[rows]}
        model.fit(X, _rows(self.y, rows), **params)
        return model


def moved(base: Indices, unit: Indices, *, remove: bool) -> Indices:
    """The columns of `base` plus or minus those of `unit`, ascending."""
    return np.setdiff1d(base, unit) if remove else np.union1d(base, unit)


class RefitScorer:
    """Judges candidates through joblib. In a `with` block, Dask workers hold the data until the block ends.

    `errors` maps the columns of each unit whose move failed to the latest reason. `watch` wraps each batch, to show
    progress.
    """

    def __init__(self, problem: Problem, watch: Callable[[Sequence[Any]], Iterable[Any]] = iter, **joblib: Any) -> None:
        self.problem = problem
        self.errors: dict[tuple[int, ...], str] = {}
        self._watch, self._joblib = watch, joblib
        self._cleanup: ExitStack | None = None

    def __enter__(self) -> Self:
        self._cleanup = ExitStack()
        return self

    def __exit__(self, *_: object) -> None:
        if self._cleanup is not None:
            self._cleanup.close()

    def judge(self, base: Indices, units: Sequence[Indices], *, remove: bool = False) -> Merits:
        """Score `base` plus (or minus) each unit by the mean over folds."""
        scores = np.full((len(units), len(self.problem.splits)), np.nan)
        for position, outcome in enumerate(self._outcomes(base, units, remove)):
            if isinstance(outcome, str):
                self.errors[tuple(units[position].tolist())] = outcome
            else:
                scores[position] = outcome
        return Merits(scores.mean(axis=1), scores)

    def _outcomes(self, base: Indices, units: Sequence[Indices], remove: bool) -> list[Floats | str]:
        subsets = (moved(base, unit, remove=remove) for unit in self._watch(units))
        if len(units) == 1:  # a fast path usually leaves one candidate, which is not worth starting workers for
            return [_attempt(SharedData(self.problem), columns) for columns in subsets]
        return Parallel(**self._joblib)(delayed(_attempt)(self._shared, columns) for columns in subsets)

    @cached_property
    def _shared(self) -> SharedData:
        return SharedData(self.problem) if self._cleanup is None else self._cleanup.enter_context(shared(self.problem))


def _attempt(data: SharedData, columns: Indices) -> Floats | str:
    """The fold scores, or why there are none."""
    problem = data.open()
    try:
        scores = problem.fold_scores(columns)
    except MemoryError:  # says nothing about the candidate, so it must not decide the search
        raise
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    bad = np.flatnonzero(~np.isfinite(scores))
    return f"the score on fold {bad[0]} is {scores[bad[0]]}" if len(bad) else scores


def _rows(table: Any, rows: Indices) -> Any:
    return None if table is None else getattr(table, "iloc", table)[rows]
