"""What the selectors that test each column share."""

import numpy as np
from scipy import stats

from bandpick._arrays import Floats, Mask
from bandpick.models import check_count
from bandpick.scoring import EngineScorer
from bandpick.validation import InterleavedKFold


def jackknife_rows(scorer: EngineScorer, n_segments: int) -> Mask:
    """The rows (segments, samples) that are left when each segment of whole groups is left out in turn."""
    count = min(check_count("n_segments", n_segments, 2), scorer.n_groups)
    rows = np.ones((count, len(scorer.X)), dtype=bool)
    for segment, (_, left_out) in enumerate(InterleavedKFold(count).split(scorer.X, scorer.y, scorer.group)):
        rows[segment, left_out] = False
    return rows


def divided_by_spread(coefficients: Floats, spread: Floats) -> Floats:
    """Divide coefficients by their spread, with a floor, since in an exact fit both may be rounding error."""
    return coefficients / np.maximum(spread, 1e-10 * np.abs(coefficients).max() or 1.0)


def stability_of(coefficients: Floats) -> Floats:
    """Each column's mean over its standard deviation across fits; for several targets, the root mean square of that."""
    ratios = divided_by_spread(coefficients.mean(axis=0), coefficients.std(axis=0, ddof=1))
    return ratios[0] if len(ratios) == 1 else np.sqrt(np.mean(ratios**2, axis=0))


def p_values(f_values: Floats, n_targets: int, degrees_of_freedom: int) -> Floats:
    """The p-value of each column's largest F value, with Bonferroni's correction for the number of targets."""
    return np.minimum(1, n_targets * stats.f.sf(f_values, 1, max(1, degrees_of_freedom)))


def n_passing(passes: Mask) -> int:
    """How many columns a test keeps: those that pass, or the best one if none does."""
    return max(1, int(np.count_nonzero(passes)))
