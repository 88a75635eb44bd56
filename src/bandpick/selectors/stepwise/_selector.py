"""Stepwise selection with any estimator, as scikit-learn selectors."""

import copy
import inspect
from collections.abc import Iterable, Sequence
from dataclasses import field
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from bandpick.criteria import Score
from bandpick.models import axis_of, check_count
from bandpick.scoring import Problem, RefitScorer, Scorer, ShortlistScorer, fastest_scorer, has_classes
from bandpick.selectors.base import KeepsColumns, NestedSizes, built_in
from bandpick.selectors.stepwise import _inputs
from bandpick.selectors.stepwise._checkpoint import Checkpoint
from bandpick.selectors.stepwise._layout import Layout
from bandpick.selectors.stepwise._metrics import Metrics, with_spread
from bandpick.selectors.stepwise._size import SizeRange
from bandpick.selectors.stepwise._stop import Rule, check_rule
from bandpick.selectors.stepwise._walk import Walk


@built_in
class StepwiseSelection(NestedSizes, MetaEstimatorMixin, KeepsColumns):
    """Add or remove one feature, or one group of features, at a time, by the cross-validated score of any estimator.

    Parameters
    ----------
    estimator : estimator
        A scikit-learn estimator or pipeline.
    k_features : int, (int, int), "best" or "parsimonious", default="best"
        A count of columns, at which the search ends; a range, from which the best subset is kept; the best of all
        steps; or the smallest subset within one standard error of the best.
    direction : {"forward", "backward"}, default="forward"
    floating : bool, default=False
        After each step, undo earlier steps for as long as that beats every subset of that size so far.
    k_groups : int, (int, int), "best" or "parsimonious", optional
        In place of `k_features`: the size as a number of groups, besides the fixed features.
    fgroups : list, mapping or callable, optional
        Each column's group: one label per column, or a mapping or function from a column's name to its label.
    fixed_features : list of int or str, optional
        Positions or names of columns that are always in.
    scoring : str or callable, optional
        As in scikit-learn. By default the estimator's `score`.
    cv : int, splitter or iterable of splits, default=5
        As in scikit-learn; with `groups`, a number of folds keeps groups whole. 0 or None scores the training rows.
    custom_early_stop : callable, optional
        Gets the metric dict after each step, and returns True to stop. See `Plateau`, `TargetScore`, `TimeBudget`.
    checkpoint : path, optional
        A file that holds the finished steps, and from which the same search resumes.
    verbose : int, default=0
        Whether to show the steps, a progress bar and an early stop on standard error.
    n_jobs, pre_dispatch
        As in joblib, over the candidates of a step.
    clone_estimator : bool, default=True
        False fits the estimator itself instead of copies, where there is no cross-validation.
    shortlist : int, optional
        At each step, rank the candidates with a fast linear model, and fit `estimator` to only this many of the best.

    Attributes
    ----------
    k_feature_idx_, k_feature_names_ : tuple
        The kept columns, ascending.
    k_group_labels_ : tuple
        The kept groups (without `fgroups`, the columns' names) in the order in which they came in.
    k_score_ : float
        Their mean score. It is optimistic, because the same folds chose them.
    subsets_ : dict
        For each number of columns: `feature_idx`, `feature_names`, `cv_scores` and `avg_score`.
    fgroups_ : list or None
        Each column's group.
    stop_reason_ : str
        Why the search ended, in words.
    stopped_early_, interrupted_ : bool
        Whether it ended before its last size; and whether by Ctrl-C.
    failures_ : dict
        The reason for each group whose move could not be scored at some step. None stands for the starting subset.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> StepwiseSelection(LinearRegression(), 3, direction="backward").fit(X, y).k_feature_names_
    ('bmi', 'bp', 's5')
    """

    estimator: Any = field(kw_only=False)
    k_features: Any = field(default="best", kw_only=False)
    direction: str = "forward"
    floating: bool = False
    k_groups: Any = None
    fgroups: Any = None
    fixed_features: Any = None
    scoring: Any = None
    cv: Any = 5
    custom_early_stop: Rule | None = None
    checkpoint: Any = None
    verbose: int = 0
    n_jobs: int | None = 1
    pre_dispatch: int | str = "2*n_jobs"
    clone_estimator: bool = True
    shortlist: int | None = None

    def fit(
        self,
        X: Any,
        y: Any = None,
        custom_feature_names: Sequence[Any] | None = None,
        groups: Any = None,
        fgroups: Any = None,
        custom_early_stop: Rule | None = None,
        **fit_params: Any,
    ) -> Self:
        """Search.

        Parameters
        ----------
        X : array, frame or sparse matrix of shape (n_samples, n_features)
        y : array of shape (n_samples,) or (n_samples, n_targets)
        custom_feature_names : list, optional
            Names for the columns, in place of a frame's.
        groups : array of shape (n_samples,), optional
            Each row's group, for the folds.
        fgroups, custom_early_stop : optional
            In place of the constructor's.
        **fit_params
            For the estimator's `fit`.
        """
        rule = self.custom_early_stop if custom_early_stop is None else custom_early_stop
        self._check_settings(rule)
        criterion = Score(self.scoring)
        criterion.scorer(self.estimator)  # an unknown score fails here, and not on each candidate
        table = _inputs.checked_features(X, self.estimator)
        y = _inputs.checked_target(y, table, self.estimator)
        names = _inputs.column_names(X, table.shape[1], custom_feature_names)
        layout = Layout.of(names, self.fgroups if fgroups is None else fgroups, self.fixed_features)
        in_groups = self.k_groups is not None
        size = SizeRange.of(self.k_groups if in_groups else self.k_features, layout, in_groups=in_groups)
        splitter = _inputs.splitter_for(self.cv, y, groups, self.estimator)
        in_place = not self.clone_estimator and splitter is None and self.n_jobs in (1, None)
        splits = _inputs.draw_splits(splitter, table, y, groups)
        problem = Problem(self.estimator, table, y, splits, criterion, fit_params, in_place)
        has_gaps = _inputs.check_gaps(problem)
        validate_data(BaseEstimator(), X, skip_check_array=True)  # labels that would be refused after the search

        search_options = {"forward": self.direction == "forward", "floating": bool(self.floating)}
        walk = Walk(size, verbose=bool(self.verbose), **search_options)
        checkpoint = None
        if self.checkpoint is not None:
            checkpoint = Checkpoint(
                self.checkpoint, problem, layout, splitter, groups, shortlist=self.shortlist, **search_options
            )
            problem = checkpoint.problem
        with RefitScorer(problem, self._watch, n_jobs=self.n_jobs, pre_dispatch=self.pre_dispatch) as general:
            walk.run(self._scorer(general), general, rule, checkpoint)

        validate_data(self, X, skip_check_array=True)
        self._column_axis, self._had_gaps = axis_of(X), has_gaps
        self._keep(walk)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the kept columns. Numeric labels, such as wavelengths, come back as text."""
        check_is_fitted(self)
        if input_features is None and self._column_axis is not None:
            return np.array([str(name) for name in self.k_feature_names_], dtype=object)
        return super().get_feature_names_out(input_features)

    def get_metric_dict(self, confidence_interval: float = 0.95) -> Metrics:
        """`subsets_`, with each entry's `std_dev`, `std_err` and `ci_bound`, the half-width of Student's interval."""
        check_is_fitted(self)
        if not 0 < confidence_interval < 1:
            raise ValueError(f"confidence_interval must lie between 0 and 1, as 0.95 does, not {confidence_interval}.")
        return {k: with_spread(subset, confidence_interval) for k, subset in self.subsets_.items()}

    @property
    def has_nested_sizes(self) -> bool:
        """Whether the first steps of this search are sure to be those of a search for fewer groups."""
        is_plain = self.direction == "forward" and not self.floating and self.custom_early_stop is None
        return is_plain and self.k_groups is not None

    def _at_size(self, size: int) -> Self:
        walk = self._walk.cut_at(SizeRange.of(size, self._walk.size.layout, in_groups=True))
        smaller = copy.copy(self).set_params(k_features=self._default_size(), k_groups=size)
        smaller._keep(walk)
        return smaller

    def _default_size(self) -> Any:
        return inspect.signature(type(self)).parameters["k_features"].default

    def _scorer(self, general: RefitScorer) -> Scorer:
        """An estimator with a fast path needs no shortlist, so its search stays exact."""
        fastest = fastest_scorer(general)
        if self.shortlist is None or fastest is not general:
            return fastest
        return ShortlistScorer(general, self.shortlist, classes=has_classes(self.estimator, general.problem.y))

    def _check_settings(self, rule: Rule | None) -> None:
        if not hasattr(self.estimator, "fit") or isinstance(self.estimator, type):
            raise ValueError(f"estimator must be an object with a fit method, such as Ridge(), not {self.estimator!r}.")
        if self.direction not in ("forward", "backward"):
            raise ValueError(f"direction must be 'forward' or 'backward', not {self.direction!r}.")
        if self.k_groups is not None and self.k_features not in (self._default_size(), None):
            raise ValueError("Give the size once: as k_features, in columns, or as k_groups, in groups.")
        if self.shortlist is not None:
            check_count("shortlist", self.shortlist)
        if rule is not None:
            check_rule(rule)

    def _watch(self, candidates: Sequence[Any]) -> Iterable[Any]:
        return tqdm(candidates, "Candidates", leave=False, delay=0.5) if self.verbose else candidates

    def _keep(self, walk: Walk) -> None:
        self._walk, size = walk, walk.size
        step = size.choose(walk.steps)
        kept = walk.subset(step)
        self.k_feature_idx_, self.k_feature_names_ = kept["feature_idx"], kept["feature_names"]
        self.support_ = np.isin(np.arange(self.n_features_in_), self.k_feature_idx_)
        self.k_score_, self.k_group_labels_ = step.merit, walk.labels_in_order(step)
        self.subsets_ = {k: {key: entry[key] for key in kept} for k, entry in walk.metrics().items()}
        self.fgroups_, self._column_names = size.layout.fgroups, size.layout.names
        self.stop_reason_, self.stopped_early_ = walk.stop_reason, walk.stopped_early
        self.interrupted_, self.failures_ = walk.interrupted, walk.failures

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), _inputs.tags_of(self.estimator)
        tags.input_tags.allow_nan = _inputs.may_take_nan(self.estimator) or vars(self).get("_had_gaps", False)
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.target_tags.required = inner.target_tags.required
        return tags


@built_in
class ForwardFeatureGroupSelection(StepwiseSelection):
    """Add the best feature, or the best group of features, at each step.

    This is `StepwiseSelection` going forward, with the same parameters and attributes. `k_features` is 1 by default.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> selector = ForwardFeatureGroupSelection(LinearDiscriminantAnalysis(), k_groups=1)
    >>> selector.fit(X, y, fgroups=["sepal", "sepal", "petal", "petal"]).k_group_labels_
    ('petal',)
    """

    def __init__(
        self,
        estimator: Any,
        k_features: Any = 1,
        verbose: int = 0,
        scoring: Any = None,
        cv: Any = 5,
        n_jobs: int | None = 1,
        pre_dispatch: int | str = "2*n_jobs",
        clone_estimator: bool = True,
        fixed_features: Any = None,
        *,
        k_groups: Any = None,
        fgroups: Any = None,
        custom_early_stop: Rule | None = None,
        checkpoint: Any = None,
        shortlist: int | None = None,
    ) -> None:
        self.estimator, self.k_features, self.k_groups = estimator, k_features, k_groups
        self.fgroups, self.fixed_features = fgroups, fixed_features
        self.scoring, self.cv, self.shortlist = scoring, cv, shortlist
        self.custom_early_stop, self.checkpoint, self.verbose = custom_early_stop, checkpoint, verbose
        self.n_jobs, self.pre_dispatch, self.clone_estimator = n_jobs, pre_dispatch, clone_estimator
