"""Members that trust some stretches of the axis more than others, since most analytes absorb in a few places."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bandpick._arrays import Floats
from bandpick.models._components import principal_axes
from bandpick.models.blend._members import Member, Targets, linear_member, most_probable_penalty
from bandpick.models.blend._views import Corrected
from bandpick.models.kernel import Fit

MOST_ROWS = 400  # more rows show a ridge fit by themselves where to look
_WINDOW_PRIOR, _RELEVANCE_PRIOR = 1.5, 10  # there are few of these, beside many similar members of the whole axis
_STRETCHES = 16  # of each view
_UPDATES = 10
_LEARNING_ROWS, _MOST_FOLDS = 100, 5
_LEAST_FREEDOM = 1e-3  # a stretch that is left fewer degrees of freedom never recovers


def window_members(form: Corrected, X: Floats, targets: Targets) -> Iterator[Member]:
    """Ridge regressions on five overlapping thirds of the axis, as in stacked interval PLS (Ni et al. 2009)."""
    Z, edges = form.scaled(X), np.linspace(0, len(form.mean), 7).astype(int)
    for start, stop in zip(edges, edges[2:], strict=False):
        lengths = np.zeros(len(form.mean))
        lengths[start:stop] = 1
        yield _member(_weighted_ridge(Z, lengths, targets), [form], _WINDOW_PRIOR)


def relevance_member(forms: Sequence[Corrected], X: Floats, targets: Targets) -> Member:
    """One ridge regression on all views together, in which each stretch of each view has a penalty of its own.

    A row's held-out residual comes from penalties that were learnt without its group. The fit takes their mean.
    """
    stretches = [part for form in forms for part in np.array_split(form.scaled(X), _STRETCHES, axis=1)]
    Z, widths = np.hstack(stretches), [part.shape[1] for part in stretches]
    n_folds = min(_MOST_FOLDS, targets.n_groups, max(2, math.ceil(len(X) / max(len(X) - _LEARNING_ROWS, 1))))
    fold = np.unique(targets.group, return_inverse=True)[1] % n_folds
    residuals, learnt = np.empty_like(targets.Y), []
    for left_out in fold == np.arange(n_folds)[:, None]:
        rows = np.flatnonzero(~left_out)[:_LEARNING_ROWS]
        learnt.append(np.repeat(_relevances([part[rows] for part in stretches], targets.plain[rows]), widths))
        residuals[left_out] = _weighted_ridge(Z, np.sqrt(learnt[-1]), targets).residuals[left_out]
    fit = _weighted_ridge(Z, np.sqrt(np.mean(learnt, axis=0)), targets)
    return _member(fit._replace(residuals=residuals), forms, _RELEVANCE_PRIOR)


def _relevances(stretches: Sequence[Floats], Y: Floats) -> Floats:
    """The prior variance of each stretch's coefficients, as a share of all, by MacKay's (1992) updates."""
    n_rows, Y = len(Y), (Y - Y.mean(axis=0))[:, np.ptp(Y, axis=0) > 0]
    products = np.array([(centred := part - part.mean(axis=0)) @ centred.T for part in stretches])
    alive, variances = np.arange(len(products)), np.full(len(products), 1 / len(products))
    if Y.size and products.any():
        noise, least_noise = most_probable_penalty(products.mean(axis=0), Y)
        products = products.reshape(len(products), -1)
        for _ in range(_UPDATES):
            inverse = np.linalg.inv((variances @ products).reshape(n_rows, -1) + noise * np.eye(n_rows))
            duals = inverse @ Y
            duals *= np.sqrt((n_rows - 1) / np.einsum("it,it->t", Y, duals) / Y.shape[1])
            # For each stretch, the squared length of its coefficients, and the number of them that the data determine.
            lengths, freedom = variances * (np.stack([duals @ duals.T, inverse]).reshape(2, -1) @ products.T)
            noise = max(noise**2 * np.sum(duals**2) / max(noise * inverse.trace() - 1, 0.5), least_noise)
            if not (kept := freedom > _LEAST_FREEDOM * min(1, freedom.max())).all():
                alive, products = alive[kept], products[kept]
            variances = variances[kept] * lengths[kept].clip(1e-12) / freedom[kept]
    return np.bincount(alive, variances / variances.sum(), minlength=len(stretches))


def _weighted_ridge(Z: Floats, lengths: Floats, targets: Targets) -> Fit:
    """A ridge fit to centred columns that are first multiplied by `lengths`. Its coefficients are those of `Z`."""
    used = np.flatnonzero(lengths)
    weighted = Z[:, used] * lengths[used]
    axes = principal_axes(weighted)[1]
    fit, coefficients = linear_member(weighted @ axes, targets), np.zeros((len(lengths), targets.Y.shape[1]))
    coefficients[used] = lengths[used, None] * (axes @ fit.coefficients)
    return fit._replace(coefficients=coefficients)


def _member(fit: Fit, forms: Sequence[Corrected], prior: float) -> Member:
    """The member whose coefficients are those of the scaled columns of `forms`, side by side."""
    parts = np.split(fit.coefficients, np.cumsum([len(form.mean) for form in forms])[:-1])
    return Member({form: form.factors[:, None] * part for form, part in zip(forms, parts, strict=True)}, fit, prior)
