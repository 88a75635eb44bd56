"""Members that trust some stretches of the axis more than others, since most analytes absorb in a few places."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from bandpick._arrays import Floats
from bandpick.models._components import principal_axes
from bandpick.models.blend._members import Member, Targets, linear_member, most_probable_penalty
from bandpick.models.blend._views import Corrected
from bandpick.models.kernel import Fit

_MOST_ROWS = 400  # more rows show a ridge fit by themselves where to look
_WINDOW_PRIOR, _RELEVANCE_PRIOR = 1.5, 10  # there are few of these, beside many similar members of the whole axis
_STRETCHES = 16  # of each view
_UPDATES = 10
_LEARNING_ROWS, _MOST_FOLDS = 80, 5
_LEAST_FREEDOM = 1e-3  # a stretch that is left fewer degrees of freedom never recovers
_LEAST_NOISE = 1e-12  # as a share of the signal; with less, the fit is exact and rounding would steer the updates


def regional_members(forms: Sequence[Corrected], X: Floats, targets: Targets) -> list[Member]:
    """There are none unless some of the autoscaled `forms` have windows, which only those of spectra do."""
    if len(X) > _MOST_ROWS or not any(form.view.has_windows for form in forms):
        return []
    scaled = {form: form.scaled(X) for form in forms}
    windows = [_window_members(form, Z, targets) for form, Z in scaled.items() if form.view.has_windows]
    return [*chain(*windows, _relevance_members(scaled, targets))]


def _window_members(form: Corrected, Z: Floats, targets: Targets) -> Iterator[Member]:
    """Ridge regressions on five overlapping thirds of the axis, as in stacked interval PLS (Ni et al. 2009)."""
    edges, places = np.linspace(0, Z.shape[1], 7).astype(int), np.arange(Z.shape[1])
    for start, stop in zip(edges, edges[2:], strict=False):
        yield _member(_weighted_ridge(Z, 1.0 * ((start <= places) & (places < stop)), targets), [form], _WINDOW_PRIOR)


def _relevance_members(scaled: dict[Corrected, Floats], targets: Targets) -> Iterator[Member]:
    """One for the classes, or one for each quantity, which absorbs in its own places."""
    if targets.are_alike:
        yield _member(_relevance_fit([*scaled.values()], targets.Y, targets), [*scaled], _RELEVANCE_PRIOR)
        return
    for target, is_own in enumerate(np.eye(targets.Y.shape[1] // 2)):
        fit = _relevance_fit([*scaled.values()], targets.Y[:, [target]], targets)
        yield _member(fit, [*scaled], _RELEVANCE_PRIOR * is_own)


def _relevance_fit(views: list[Floats], guide: Floats, targets: Targets) -> Fit:
    """One ridge regression on all views together, in which each stretch of each view has a penalty of its own.

    The penalties are learnt from the targets in `guide`. A row's held-out residual comes from those that were learnt
    without its group, and the fit takes their mean.
    """
    stretches = [part for Z in views for part in np.array_split(Z, _STRETCHES, axis=1)]
    Z, widths, n_rows = np.hstack(stretches), [part.shape[1] for part in stretches], len(targets.Y)
    n_folds = min(_MOST_FOLDS, targets.n_groups, max(2, math.ceil(n_rows / max(n_rows - _LEARNING_ROWS, 1))))
    fold = np.unique(targets.group, return_inverse=True)[1] % n_folds
    residuals, learnt = np.empty_like(targets.Y), []
    for left_out in fold == np.arange(n_folds)[:, None]:
        rows = np.flatnonzero(~left_out)[:_LEARNING_ROWS]
        centred = Z[rows] - Z[rows].mean(axis=0)
        products = np.array([part @ part.T for part in np.split(centred, np.cumsum(widths)[:-1], axis=1)])
        learnt.append(np.repeat(_relevances(products, guide[rows]), widths))
        residuals[left_out] = _weighted_ridge(Z, learnt[-1], targets).residuals[left_out]
    return _weighted_ridge(Z, np.mean(learnt, axis=0), targets)._replace(residuals=residuals)


def _relevances(products: Floats, Y: Floats) -> Floats:
    """The prior variance of each stretch's coefficients, as a share of all, by MacKay's (1992) updates."""
    n_rows, Y = len(Y), (Y - Y.mean(axis=0))[:, np.ptp(Y, axis=0) > 0]
    alive, variances = np.arange(count := len(products)), np.full(count, 1 / count)
    if Y.size and products.any():
        noise, least_noise = most_probable_penalty(products.mean(axis=0), Y)
        products = products.reshape(len(products), -1)
        for _ in range(_UPDATES):
            signal = (variances @ products).reshape(n_rows, -1)
            if noise < _LEAST_NOISE * signal.trace():
                break
            inverse = np.linalg.inv(signal + noise * np.eye(n_rows))
            duals = inverse @ Y
            duals *= np.sqrt((n_rows - 1) / np.einsum("it,it->t", Y, duals) / Y.shape[1])
            # For each stretch, the squared length of its coefficients, and the number of them that the data determine.
            lengths, freedom = variances * (np.stack([duals @ duals.T, inverse]).reshape(2, -1) @ products.T)
            noise = max(noise**2 * np.sum(duals**2) / max(noise * inverse.trace() - 1, 0.5), least_noise)
            if not (kept := freedom > _LEAST_FREEDOM * min(1, freedom.max())).all():
                alive, products = alive[kept], products[kept]
            variances = variances[kept] * lengths[kept].clip(1e-12) / freedom[kept]
    return np.bincount(alive, variances / variances.sum(), minlength=count).astype(float)


def _weighted_ridge(Z: Floats, variances: Floats, targets: Targets) -> Fit:
    """A ridge fit to centred columns whose coefficients have these prior variances."""
    used = np.flatnonzero(variances)
    squares, basis = principal_axes((Z[:, used] * np.sqrt(variances[used])).T)
    lengths = np.sqrt(squares * len(used))
    fit = linear_member(basis * lengths, targets)
    return fit._replace(coefficients=variances[:, None] * (Z.T @ (basis / lengths @ fit.coefficients)))


def _member(fit: Fit, forms: Sequence[Corrected], prior: float | Floats) -> Member:
    """The member whose coefficients are those of the scaled columns of `forms`, side by side."""
    parts = np.split(fit.coefficients, np.cumsum([len(form.mean) for form in forms])[:-1])
    slopes = {form: form.factors[:, None] * part for form, part in zip(forms, parts, strict=True)}
    return Member({form: own for form, own in slopes.items() if own.any()} or slopes, fit, prior)
