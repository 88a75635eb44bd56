"""What all spectral selectors share: checks, folds, the final model, and ways to look at the result."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import partial
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from bandpick._arrays import Floats, Indices, Mask, varies
from bandpick.data import Columns
from bandpick.models import check_count, check_spectra
from bandpick.scoring import NOT_SHARED, EngineScorer, settings_of, targets_for
from bandpick.selectors.base._interface import FitInputs, SearchResult
from bandpick.selectors.base._own_fit import OwnFit
from bandpick.selectors.base._set_up import scorer_for, splits_for
from bandpick.selectors.base._sizes import FeatureDescriptor
from bandpick.selectors.base._transformer import KeepsColumns, with_uniform_labels

T = TypeVar("T")


class SpectralSelector(OwnFit, KeepsColumns, ABC):
    """The base of all wavelength selectors. To add one, subclass `PointSelector` or `IntervalSelector`.

    Attributes
    ----------
    support_ : ndarray of bool, shape (n_features,)
    best_model_ : PLS, PLSDA or a copy of `estimator`
        Fitted to `transform(X)`.
    axis_ : ndarray of shape (n_features,)
        The positions that a frame's labels stand for, such as 1020 for `1020 nm`, and otherwise the column numbers.
        A named column beside the axis has NaN.
    bands_ : ndarray
        The chosen columns' positions on the axis, and the names of any chosen beside it.
    ranges_ : list of (first, last)
        Each run of neighbouring chosen columns, on the axis.
    history_ : DataFrame
        The steps of the search.
    """

    _shared_work = NOT_SHARED  # a study replaces it for the time of one fit

    def __init__(
        self, model_hyperparams: Any = None, n_cv_folds: int = 5, random_state: Any = None, n_jobs: int | None = 1
    ) -> None:
        self.model_hyperparams = model_hyperparams
        self.n_cv_folds = n_cv_folds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, mask: Any = None, groups: Any = None) -> Self:
        """Select columns, among those that `mask` marks. Rows with the same label in `groups` stay together."""
        self.__dict__.pop("best_model_", None)  # a fit that fails must not keep the previous fit's result
        options = self._options()
        settings = settings_of(options.pls, options.model_hyperparams)
        estimator = options._estimator_for_subsets()
        values = check_spectra(with_uniform_labels(X), self)
        targets = targets_for(options.pls if estimator is None else estimator, y, len(values))
        allowed = _checked_mask(mask, values.shape[1])
        usable = allowed & self._shared_work.once("varies", partial(varies, values))
        if not usable.any():
            raise ValueError("Every column that may be chosen is constant. Check X, and the mask if there is one.")
        cv = check_count("n_cv_folds", options.n_cv_folds, 2) if options.cv is None else options.cv
        splits = splits_for(cv, values, usable, targets, groups, self._shared_work)
        inputs = FitInputs(values, targets, groups, allowed, usable, splits)
        self.axis_ = np.arange(len(allowed)) if self._column_axis is None else self._column_axis

        seen = self._seen = self._columns_seen(inputs)
        scorer = scorer_for(inputs, seen, settings, options, self._shared_work)
        self._keep(self._search(inputs, scorer), seen, usable)
        chosen = np.flatnonzero(self.support_[seen])
        self._mean_spectrum = values.mean(axis=0)
        self.best_model_: Any = None  # `transform` needs the selector to count as fitted
        try:
            kept = self.transform(X)
        finally:
            del self.best_model_
        self.best_model_ = self._fit_best_model(scorer, chosen, kept)
        return self

    def get_best_estimator(self) -> Any:
        """The model on the chosen columns."""
        check_is_fitted(self)
        return self.best_model_

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The chosen columns' names. Wavelengths that label a frame come back as text."""
        check_is_fitted(self)
        labelled = not np.array_equal(self.axis_, np.arange(len(self.axis_)))
        if labelled and input_features is None and not hasattr(self, "feature_names_in_"):
            input_features = self.axis_.astype(str)
        return super().get_feature_names_out(input_features)

    @property
    def bands_(self) -> np.ndarray:
        return self._labels(self.get_support())

    @property
    def ranges_(self) -> list[tuple[Any, Any]]:
        chosen = self.get_support(indices=True)
        named = np.isnan(self.axis_[chosen])
        runs = np.split(self.bands_, np.flatnonzero((np.diff(chosen) > 1) | named[1:] | named[:-1]) + 1)
        return [tuple(run[[0, -1]].tolist()) for run in runs]

    @property
    def history_(self) -> pd.DataFrame:
        check_is_fitted(self)
        history = pd.DataFrame(self._history).rename_axis("step")
        if "column" in history:
            history["column"] = np.flatnonzero(self._seen)[history["column"]]
            history["band"] = self._labels(history["column"].to_numpy())
        return history

    def plot(self, *, unit: str | None = None, ax: Any = None, save_path: Any = None) -> Any:
        """Draw the chosen bands, and the method's scores if it has any, over the mean spectrum. Returns the figure."""
        from bandpick.drawing import draw_selector

        chosen, drawn = self.get_support(), ~np.isnan(self.axis_)  # a named column has no place along an axis
        scores = self._checked_scores()[drawn] if isinstance(self, Convertible) else None
        axis = None if self._column_axis is None else self.axis_[drawn].astype(float)
        names, title = getattr(self, "feature_names_in_", None), type(self).__name__
        if names is not None and axis is not None:
            unit = unit or Columns.of_labels(names[drawn]).unit
        if (chosen & ~drawn).any():
            title += f" (also chosen: {', '.join(self._labels(chosen & ~drawn))})"
        spectrum = self._mean_spectrum[drawn]
        return draw_selector(spectrum, np.flatnonzero(chosen[drawn]), scores, axis, unit, names, title, ax, save_path)

    def reseed(self, seed: Any) -> None:
        """Set the seed for one run of a benchmark."""
        self.random_state = seed

    def rethread(self, n_jobs: int) -> None:
        """Set the number of threads that a benchmark allows."""
        self.n_jobs = n_jobs

    @abstractmethod
    def reparameterize(self, feature_descriptor: FeatureDescriptor) -> None:
        """Set the size that a benchmark asks for."""

    @abstractmethod
    def _search(self, inputs: FitInputs, scorer: EngineScorer) -> SearchResult:
        """Resolve the size and run the method."""

    def _fit_best_model(self, scorer: EngineScorer, chosen: Indices, kept: Any) -> Any:
        """The model for `kept`, which is `transform(X)`. `chosen` numbers its columns as the scorer does."""
        return scorer.fitted_model(chosen, kept)

    def _columns_seen(self, inputs: FitInputs) -> Mask:
        """The columns that the scorer is given."""
        return np.ones_like(inputs.allowed)

    def _options(self) -> "SpectralSelector":
        """The selector that supplies the model, folds and thread count: this one, unless it wraps another."""
        return self

    def _estimator_for_subsets(self) -> Any:
        """The estimator that takes the place of PLS, if any. A user's own attribute `estimator` is not read."""
        return None

    def _labels(self, columns: Any) -> np.ndarray:
        """The positions of some columns on the axis. A named column beside the axis is given by its name."""
        labels = self.axis_[columns]
        if not np.isnan(labels).any():
            return labels
        return np.where(np.isnan(labels), self.feature_names_in_[columns], labels.astype(object))

    def _keep(self, result: SearchResult, seen: Mask, usable: Mask) -> None:
        """Set the fitted attributes, at the full width of the data."""
        self.__dict__.update(result.attributes)
        self._history = result.history
        scores = {} if result.scores is None else {"_scores": result.scores * usable[seen]}
        for name, values in (result.per_column | scores).items():
            widened = np.full((*values.shape[:-1], len(seen)), result.elsewhere.get(name, 0), dtype=values.dtype)
            widened[..., seen] = values
            setattr(self, name, widened)
        # Column numbers beyond the scorer's last one refer to the columns that it was not given.
        self.support_ = np.zeros(len(seen), dtype=bool)
        self.support_[np.argsort(~seen, kind="stable")[result.columns]] = True

    def _checked_scores(self: Any) -> Floats:
        """A `Convertible`'s scores at full width. A user's point selector has seen only the allowed columns."""
        scores = np.asarray(self.get_feature_scores(), float)
        if scores.shape == (self._seen.sum(),):
            scores = np.bincount(np.flatnonzero(self._seen), scores, len(self._seen))
        if scores.shape != self._seen.shape or not np.isfinite(scores).all():
            raise ValueError(f"{type(self).__name__}.get_feature_scores must give one finite number for each column.")
        return scores

    def _rng(self) -> np.random.Generator:
        if isinstance(self.random_state, Integral | np.random.Generator):
            return np.random.default_rng(self.random_state)  # type: ignore[arg-type]
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _progress(self, steps: Iterable[T], total: int | None = None) -> Iterable[T]:
        return tqdm(steps, type(self).__name__, total) if self.verbose else steps

    def __sklearn_is_fitted__(self) -> bool:
        return "best_model_" in vars(self)


class Convertible:
    """A selector with a score for each column, which `PseudoIntervalSelector` can turn into intervals."""

    _scores: Floats

    def get_feature_scores(self) -> Floats:
        """One score per column; the higher, the better. Masked and constant columns have 0."""
        check_is_fitted(self)
        return self._scores


def _checked_mask(mask: Any, n_columns: int) -> Mask:
    marks = np.ones(n_columns, dtype=bool) if mask is None else np.asarray(mask)
    if marks.shape != (n_columns,) or not (marks.dtype == bool or np.isin(marks, (0, 1)).all()) or not marks.any():
        raise ValueError(
            f"mask must hold True or False for each of the {n_columns} columns, at least one of them True."
        )
    return marks.astype(bool)
