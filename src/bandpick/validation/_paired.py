"""Whether one model beats another on the same rows by more than chance."""

import numpy as np

from bandpick._arrays import Floats, Indices


def standard_error(values: Floats) -> Floats:
    """That of the mean along the last axis, whose entries are independent. It is NaN for a single entry."""
    count = values.shape[-1]
    return values.std(axis=-1, ddof=1) / np.sqrt(count) if count > 1 else np.full(values.shape[:-1], np.nan)


def clear_winner(losses: Floats, units: Indices, caution: float, least_gain: float = 0.0) -> int:
    """The best of the models that clearly beat the first, or else 0.

    Parameters
    ----------
    losses : ndarray of shape (n_models, n_rows)
        Held-out losses.
    units : ndarray of shape (n_rows,)
        The independent unit of each row, numbered from 0, as `ValidationDesign.units` gives them.
    caution : float
        By how many standard errors of the paired differences a model must win.
    least_gain : float
        By what share of the first model's loss it must win too.
    """
    totals = np.array([np.bincount(units, loss) for loss in losses])
    gains = totals[0] - totals
    needed = np.maximum(caution * standard_error(gains), least_gain * totals[0].mean())
    return int(np.where(gains.mean(axis=1) > needed, gains.mean(axis=1), 0).argmax())
