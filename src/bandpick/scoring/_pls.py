"""The public PLS scorer, which checks its inputs and passes them to `EngineScorer`."""

from typing import Any

from bandpick.models import check_spectra
from bandpick.scoring._engine_scorer import EngineScorer, Scores
from bandpick.scoring._settings import settings_of, targets_for
from bandpick.scoring._subsets import checked_table
from bandpick.validation import group_numbers, resolve_folds


class PLSScorer:
    """Cross-validate PLS on many column subsets, with centring and scaling refitted in each fold.

    For classes the error is that of the class indicators. Several targets are each divided by their standard
    deviation, and their squared errors averaged.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,) or (n_samples, n_targets)
    pls : PLS, PLSDA, PLSRegression or None, default=None
        Gives the scaling and the components; its own `cv` is not used. None is `PLS()`, or `PLSDA()` for classes.
    cv : int, splitter or iterable of splits, default=5
        A number means `InterleavedKFold`.
    groups : array-like of shape (n_samples,), default=None
        Rows with one label stay on one side of every split.
    n_jobs : int, default=1
        Threads. They never change a result.
    model_hyperparams : dict or list of dicts, default=None
        A parameter grid for `pls`. Each subset gets the best of it.

    Examples
    --------
    >>> from bandpick import PLSScorer, load_tecator
    >>> meat = load_tecator()
    >>> scores = PLSScorer(meat.X, meat.y, groups=meat.groups).score([[0, 1], range(30, 50)])
    >>> bool(scores.rmse[1] < scores.rmse[0])
    True
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        pls: Any = None,
        cv: Any = 5,
        groups: Any = None,
        n_jobs: int | None = 1,
        *,
        model_hyperparams: Any = None,
    ) -> None:
        settings = settings_of(pls, model_hyperparams)
        X = check_spectra(X)
        y = targets_for(pls, y, len(X))
        self._scorer = EngineScorer(
            X, y, settings, resolve_folds(cv, X, y, groups), group_numbers(groups, len(X)), n_jobs
        )

    def score(self, subsets: Any, *, searching: bool = True) -> Scores:
        """Score index arrays of any lengths, or the rows of a boolean matrix.

        The result has `rmse` (n_subsets,), which is sqrt(PRESS / n), `fold_mse` (n_subsets, n_folds) and
        `n_components` (n_subsets,). With only a few hundred subsets in all, `searching=False` saves set-up.
        """
        return self._scorer.score(checked_table(subsets, self._scorer.n_columns), searching=searching)
