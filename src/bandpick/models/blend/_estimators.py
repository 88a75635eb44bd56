"""`BlendRegressor` and `BlendClassifier`."""

from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from bandpick._arrays import Floats, Indices, number_classes
from bandpick.models._components import principal_axes
from bandpick.models._largest_output import LargestOutputWins
from bandpick.models._protocols import exportable, whole_groups
from bandpick.models._validation import check_labels, check_spectra, check_targets
from bandpick.models.blend._members import Member, Targets, kernel_members, landmark_sets, linear_member
from bandpick.models.blend._regions import regional_members
from bandpick.models.blend._sum import Term
from bandpick.models.blend._views import Corrected, View, views_for
from bandpick.models.blend._weights import weights_for_classes, weights_for_quantity
from bandpick.models.kernel import (
    CLASS_GEOMETRIES,
    QUANTITY_GEOMETRIES,
    Fit,
    Geometries,
    Ridge,
    best_kernels,
    class_read_out,
    shuffled_rows,
    tuning_groups,
)

_ROWS_AT_A_TIME = 2048
_ROWS_FOR_TUNING = 200  # for each view that gets a tuned kernel too; with fewer, tuning its shape fits noise
_SCREENED_ROWS, _BEST_VIEWS = 400, 2  # with many rows, some of them show which views are worth their time
_MOST_LANDMARKS = 400


class _Fitted(NamedTuple):
    """The fits to the whole axis of one view. They take the `scores` on `axes`."""

    form: Corrected
    axes: Floats
    fits: list[Fit]
    scores: Floats


class _Blend(BaseEstimator):
    _GEOMETRIES: Geometries
    description_: str

    def __init__(self, corrections: Any = "auto") -> None:
        self.corrections = corrections

    def _members(self, X: Floats, y: Any, targets: Targets) -> list[Member]:
        is_spectrum = self._column_axis is not None or not hasattr(self, "feature_names_in_")  # type: ignore[attr-defined]
        self.n_samples_ = targets.n_groups
        views = views_for(self.corrections, X, is_spectrum=is_spectrum)
        if len(X) > 1.5 * _SCREENED_ROWS and np.ptp(targets.group[:_SCREENED_ROWS]):
            views = _best_views(views, X, y, targets)
        fitted, sets = _with_kernel_members([_with_linear_member(view, X, y, targets) for view in views], targets)
        for _, axes, fits, scores in fitted[: min(len(X) // _ROWS_FOR_TUNING, _BEST_VIEWS)]:
            if axes.size:
                ridge = Ridge(scores, targets.Y, targets.group, sets)
                fit = best_kernels(ridge, scores, targets.Y, targets.group, self._GEOMETRIES, _MOST_LANDMARKS)
                to_points = ridge.axes @ np.asarray(fit.to_points)
                fits.append(fit._replace(coefficients=ridge.axes @ fit.coefficients, to_points=to_points))
        members = [Member.of(form, axes, fit) for form, axes, fits, _ in fitted for fit in fits]
        forms = [one.form for one in fitted if one.form.view.is_scaled and one.scores.size]
        return members + regional_members(forms, X, targets)

    def _keep(self, members: list[Member], weights: Floats) -> None:
        """Keep the members that have a weight (members, outputs)."""
        forms = dict.fromkeys(form for member in compress(members, map(np.any, weights)) for form in member.slopes)
        self._terms = [Term.of(form, members, weights) for form in forms]
        self.description_ = "a blend of linear and kernel models"

    def _sum(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = check_spectra(X, self, reset=False)
        return np.vstack([sum(term(X[rows]) for term in self._terms) for rows in gen_batches(len(X), _ROWS_AT_A_TIME)])

    def _sum_step(self) -> dict[str, Any]:
        return {"step": "sum", "branches": [term.steps() for term in self._terms]}


def _best_views(views: list[View], X: Floats, y: Any, targets: Targets) -> list[View]:
    """Those that fit the first rows best. Their axes are dropped at once, since each set is as large as the rows."""
    some = slice(_SCREENED_ROWS)
    few = Targets.of(targets.Y[some], targets.group[some], are_alike=targets.are_alike)
    fitted = [_with_linear_member(view, X[some], y[some], few)._replace(axes=np.empty(0)) for view in views]
    return [one.form.view for one in _with_kernel_members(fitted, few)[0][:_BEST_VIEWS]]


def _with_kernel_members(fitted: list[_Fitted], targets: Targets) -> tuple[list[_Fitted], Indices]:
    """The views with their kernels, the best first, and the sets of rows that those are centred on."""
    sets = landmark_sets(min(fitted, key=_loss).scores, targets, _MOST_LANDMARKS)
    for one in fitted:
        if one.form.view.is_scaled and one.scores.size:
            one.fits.extend(kernel_members(one.scores, targets, sets))
    return sorted(fitted, key=_loss), sets


def _loss(fitted: _Fitted) -> float:
    return min(fit.loss for fit in fitted.fits)


def _with_linear_member(view: View, X: Floats, y: Any, targets: Targets) -> _Fitted:
    form, scaled = Corrected.of(view, X, y)
    variances, axes = principal_axes(scaled)
    axes /= np.sqrt(variances.sum())
    scores = scaled @ axes
    return _Fitted(form, form.factors[:, None] * axes, [linear_member(scores, targets)], scores)


def _in_own_order(X: Floats, groups: Any) -> tuple[Indices, Indices]:
    order = shuffled_rows(X)
    return order, tuning_groups(groups, len(X))[order]


@exportable
class BlendRegressor(MultiOutputMixin, RegressorMixin, _Blend):
    """A weighted mean of linear and kernel ridge regressions on several corrected forms of the full spectrum.

    A member's weight falls with its leave-one-out error. A target that is never negative is also fitted by its square
    root, which suits skewed contents. Each target has its own weights. Nothing is random.

    Parameters
    ----------
    corrections : "auto", list or None, default="auto"
        The forms of the spectra to try besides the spectra themselves. Each entry is a step, the name of one, or a
        list of those. "auto", which may be an entry too, stands for derivatives, SNV, a baseline correction and
        log(1/R). It adds nothing for named features, or for fewer than 20 columns.

    Attributes
    ----------
    held_out_predictions_, held_out_residuals_ : ndarray
        Each training row's prediction while its group was left out, and its error in standard deviations of each
        target. The weights were chosen on these, so they are a little too good.
    n_samples_ : int
        The number of groups.
    description_ : str

    Examples
    --------
    >>> from bandpick import BlendRegressor, load_tecator
    >>> meat = load_tecator()
    >>> blend = BlendRegressor().fit(meat.X[:170], meat.y[:170], groups=meat.groups[:170])
    >>> round(blend.score(meat.X[170:215], meat.y[170:215]), 2)
    1.0
    """

    _GEOMETRIES = QUANTITY_GEOMETRIES

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to one or several targets. Rows with one label in `groups` are left out together in tuning."""
        X = check_spectra(X, self)
        y = check_targets(y, len(X), classes=False)
        order, group = _in_own_order(X, groups)
        Y, self._flat = y.reshape(len(X), -1)[order], y.ndim == 1
        has_root = Y.min(axis=0) >= 0
        forms = np.hstack([Y, np.sqrt(np.abs(Y))])
        scale = forms.std(axis=0) + (np.ptp(forms, axis=0) == 0)
        targets = Targets.of(forms / scale, group, are_alike=False)
        members = self._members(X[order], y[order], targets)

        held_out = forms - scale * np.array([member.fit.residuals for member in members])
        plain, roots = np.split(held_out, 2, axis=2)
        residuals = np.vstack([Y - plain, Y - roots.clip(0) ** 2])
        priors = np.array(
            [member.prior * allowed for allowed in (np.ones_like(has_root), has_root) for member in members]
        )
        by_target = [weights_for_quantity(residuals[..., i], priors[:, i], self.n_samples_) for i in range(Y.shape[1])]
        of_plain, of_roots = np.split(np.transpose(by_target), 2)
        # The roots are averaged and then squared. So that their share is right after that, they get its square root.
        weights = np.hstack([of_plain, of_roots / np.sqrt(of_roots.sum(axis=0) + 1e-300)])
        self._keep(members, weights * scale)
        held_out = _combined(np.einsum("fit,ft->it", held_out, weights))[order.argsort()]
        self.held_out_predictions_ = held_out.reshape(y.shape)
        self.held_out_residuals_ = (y.reshape(Y.shape) - held_out) / Y.std(axis=0)
        return self

    def predict(self, X: Any) -> Floats:
        """Predict, in the shape that `y` had."""
        outputs = _combined(self._sum(X))
        return outputs[:, 0] if self._flat else outputs

    def _as_steps(self) -> list[Any]:
        plain, roots = np.split(np.arange(len(self._terms[0].intercepts)), 2)
        branches = [[{"step": "take", "columns": plain}], [{"step": "take", "columns": roots}, {"step": "square"}]]
        return [self._sum_step(), {"step": "sum", "branches": branches}]


def _combined(outputs: Floats) -> Floats:
    plain, roots = np.split(outputs, 2, axis=1)
    return plain + roots.clip(0) ** 2


@exportable
class BlendClassifier(LargestOutputWins, _Blend):
    """The blend of `BlendRegressor`, fitted to one indicator per class, and then a discriminant analysis of those.

    Parameters
    ----------
    corrections : "auto", list or None, default="auto"
        As for `BlendRegressor`.
    metric : {"error_rate", "balanced_error", "f1_macro"} or None, default=None
        What the predictions will be judged by. With the last two, all classes get the same prior probability.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    held_out_predictions_, held_out_residuals_, n_samples_, description_
        As for `BlendRegressor`. The residuals are those of the indicators.
    """

    _GEOMETRIES = CLASS_GEOMETRIES

    def __init__(self, corrections: Any = "auto", metric: str | None = None) -> None:
        super().__init__(corrections)
        self.metric = metric

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to two or more classes. Rows with one label in `groups` are left out together in tuning."""
        X = check_spectra(X, self)
        labels = check_labels(y, len(X))
        self.classes_, codes = number_classes(labels)
        order, group = _in_own_order(X, groups)
        targets = Targets.of(np.eye(len(self.classes_))[codes[order]], group, are_alike=True)
        members = self._members(X[order], labels[order], targets)

        fits, priors = [member.fit for member in members], np.array([member.prior for member in members])
        weights = weights_for_classes(np.array([fit.residuals for fit in fits]), priors)
        self._keep(members, np.outer(weights, np.ones(len(self.classes_))))
        fitted = sum(fit.fitted * weight for fit, weight in zip(fits, weights, strict=True))
        held_out = targets.Y - sum(fit.residuals * weight for fit, weight in zip(fits, weights, strict=True))
        self._matrix, self._offsets, _ = class_read_out(np.asarray(fitted), held_out, targets.Y, self.metric)
        held_out = held_out[order.argsort()]
        self.held_out_predictions_ = self.classes_[(held_out @ self._matrix + self._offsets).argmax(axis=1)]
        self.held_out_residuals_ = np.eye(len(self.classes_))[codes] - held_out
        return self

    def _outputs(self, X: Any) -> Floats:
        return self._sum(X) @ self._matrix + self._offsets

    def _as_steps(self) -> list[Any]:
        return [self._sum_step(), {"step": "linear", "coefficients": self._matrix.T, "intercepts": self._offsets}]
