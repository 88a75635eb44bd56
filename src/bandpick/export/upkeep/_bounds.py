"""What a validation proves: the interval of an error, the test of the SEP, and the alarms of a control chart."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtri, fdtri

from bandpick._arrays import Floats, Indices, Mask
from bandpick.criteria import Loss
from bandpick.validation import standard_error

# For a quantity and for classes. Errors with heavy tails make the first too short, so that 98 % gives about 95.
CONFIDENCE = {False: 0.98, True: 0.95}
_RUN = 9  # errors of one sign in a row


def error_interval(criterion: Loss, measured: Floats, predicted: Floats, samples: Indices) -> tuple[float, ...]:
    """The error of one target, and the ends of its confidence interval.

    For normal errors of independent rows it is the chi-squared interval, and for classes that of Clopper and Pearson.
    Where a few samples hold most of the loss, they count as fewer (Satterthwaite 1946).
    """
    losses, counts = criterion.losses(measured, predicted), np.bincount(samples)
    mean, tails = losses.mean(), 0.5 + np.array([-0.5, 0.5]) * CONFIDENCE[criterion.for_classes]
    variance = standard_error((np.bincount(samples, losses) - mean * counts) / counts.mean()) ** 2
    if not criterion.for_classes:
        freedom = min(2 * len(counts) / getattr(criterion, "power", 2), 2 * mean**2 / variance if variance else np.inf)
        return tuple(criterion.pool(mean * np.r_[1, freedom / chdtri(freedom, tails)]).tolist())
    size = float(len(counts))
    if criterion.per_class:  # then the smallest classes decide
        members = pd.Series(samples).groupby(measured).nunique()
        size = min(size, len(members) ** 2 / (1 / members).sum())
    if 0 < mean < 1 and variance:
        size = min(size, mean * (1 - mean) / variance * len(counts) / (len(counts) - 1))
    wrong, right = size * mean, size * (1 - mean)
    low = betaincinv(wrong, right + 1, tails[0]) if wrong > 0 else 0
    return float(mean), float(low), float(betaincinv(wrong + 1, right, tails[1]) if right > 0 else 1)


def sep_limit(expected: float, n_known: int, n_samples: int) -> float:
    """The largest SEP that agrees with an error that was found on `n_known` samples: ISO 12099's F-test at 5 %."""
    return float(expected * np.sqrt(fdtri(n_samples - 1, max(n_known - 1, 1), 0.95)))


def alarms(errors: Floats, expected: float) -> Mask:
    """Which errors, in the order of time, break one of the usual rules of a Shewhart chart.

    These are one beyond three times the expected error, two of three beyond twice that error on one side, and nine in
    a row on one side.
    """
    found = np.abs(errors) > 3 * expected
    for signed in (pd.Series(errors), pd.Series(-errors)):
        warned = signed > 2 * expected
        found |= (
            warned & (warned.rolling(3, min_periods=1).sum() >= 2) | ((signed > 0).rolling(_RUN).sum() == _RUN)
        ).to_numpy()
    return found
