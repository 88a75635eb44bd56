"""How alike the selections of repeated runs are, and how alike random ones would be."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import combinations
from numbers import Real
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices
from bandpick.benchmarking.records import Stability

Selections: TypeAlias = Sequence[Indices] | NDArray[Any]

_CHANCE_PAIRS = 400  # pairs of random selections behind a chance level
_ROUNDING = 1e-9


class StabilityScore(ABC):
    """Base of the scores that say how alike the selections of repeated runs are. Higher is more stable.

    A subclass implements `evaluate_stability`, and inherits the estimate of its chance level.

    Parameters
    ----------
    metric_name : str
        The score's name in tables and plots.
    """

    def __init__(self, metric_name: str) -> None:
        self.metric_name = metric_name

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in vars(self).items() if not name.startswith("_"))
        return f"{type(self).__name__}({settings})"

    @abstractmethod
    def evaluate_stability(self, meta_data: dict[str, Any], selections: Selections, features: Any) -> float:
        """Score the selections of one method at one size.

        Parameters
        ----------
        meta_data : dict
            The data set, as `DataHandler.get_meta` gives it.
        selections : ndarray
            The column indices that each successful run chose: a matrix with one row per run, or an array of arrays
            where the sizes differ.
        features : FeatureDescriptor
            The size that was asked for.
        """

    def chance_level(self, meta_data: dict[str, Any], selections: Selections, features: Any = None) -> float:
        """The mean score of random selections of the same sizes, made of whole intervals if these are."""
        width = _interval_width(selections, features)
        rng = np.random.default_rng(0)

        def draw() -> Selections:
            return _stacked([_random_windows(meta_data["n_features"], len(s) // width, width, rng) for s in selections])

        n_draws = math.ceil(_CHANCE_PAIRS / max(1, math.comb(len(selections), 2)))
        return float(np.mean([self.evaluate_stability(meta_data, draw(), features) for _ in range(n_draws)]))


class PairwiseStabilityScore(StabilityScore):
    """Base of the scores that average a similarity over all pairs of runs. A subclass implements `pairwise_sim_func`.

    Parameters
    ----------
    metric_name : str
        The score's name in tables and plots.
    """

    def evaluate_stability(self, meta_data: dict[str, Any], selections: Selections, features: Any = None) -> float:
        """The mean similarity of all pairs of selections; NaN for fewer than two."""
        pairs = combinations([np.asarray(selection) for selection in selections], 2)
        similarities = [self.pairwise_sim_func(meta_data, *pair) for pair in pairs]
        return float(np.mean(similarities)) if similarities else math.nan

    @abstractmethod
    def pairwise_sim_func(self, meta_data: dict[str, Any], set_1: Indices, set_2: Indices) -> float:
        """The similarity of two arrays of column indices, the same in either order."""


class DengScore(PairwiseStabilityScore):
    """Overlap beyond chance (Deng et al. 2015): 1 for equal selections, 0 for random ones, never below -1.

    For sizes a and b out of p columns it is (shared - e) / ((a + b) / 2 - e), with e = ab / p. That is Deng's score
    where a = b, and Cohen's kappa in general. It is NaN if both selections hold every column.

    Parameters
    ----------
    metric_name : str, default="deng_score"

    Examples
    --------
    >>> round(DengScore().evaluate_stability({"n_features": 6}, [[0, 1], [0, 2]]), 2)
    0.25
    """

    def __init__(self, metric_name: str = "deng_score") -> None:
        super().__init__(metric_name)

    def pairwise_sim_func(self, meta_data: dict[str, Any], set_1: Indices, set_2: Indices) -> float:
        expected = len(set_1) * len(set_2) / meta_data["n_features"]
        room = (len(set_1) + len(set_2)) / 2 - expected
        return (len(set(set_1) & set(set_2)) - expected) / room if room else math.nan

    def chance_level(self, meta_data: dict[str, Any], selections: Selections, features: Any = None) -> float:
        """0, since the score subtracts the overlap of random selections."""
        return 0.0


class JaccardScore(PairwiseStabilityScore):
    """The columns in both selections as a share of those in either: from 0 to 1.

    Parameters
    ----------
    metric_name : str, default="jaccard_score"
    """

    def __init__(self, metric_name: str = "jaccard_score") -> None:
        super().__init__(metric_name)

    def pairwise_sim_func(self, meta_data: dict[str, Any], set_1: Indices, set_2: Indices) -> float:
        first, second = set(set_1), set(set_2)
        return len(first & second) / len(first | second)


class ZucknickScore(PairwiseStabilityScore):
    """Jaccard's score with credit for columns that differ but correlate (Zucknick et al. 2008): from 0 to 1.

    Spectra are so collinear that random selections often score above 0.7: read it beside its chance level.

    Parameters
    ----------
    correlation_threshold : float, default=0.8
        The least absolute correlation that earns credit.
    metric_name : str, default="zucknick_score"
    """

    def __init__(self, correlation_threshold: float = 0.8, metric_name: str = "zucknick_score") -> None:
        if not (isinstance(correlation_threshold, Real) and 0 <= correlation_threshold <= 1):
            raise ValueError(f"correlation_threshold must be a number from 0 to 1, not {correlation_threshold!r}.")
        super().__init__(metric_name)
        self.correlation_threshold: float = float(correlation_threshold)

    def pairwise_sim_func(self, meta_data: dict[str, Any], set_1: Indices, set_2: Indices) -> float:
        X = np.asarray(meta_data["x"])
        similarity = np.minimum(np.abs(_unit_columns(X[:, set_1]).T @ _unit_columns(X[:, set_2])), 1)
        similarity[similarity < self.correlation_threshold - _ROUNDING] = 0
        same = np.equal.outer(set_1, set_2)
        credit = similarity[:, ~same.any(axis=0)].sum() / len(set_2) + similarity[~same.any(axis=1)].sum() / len(set_1)
        return float((same.sum() + credit) / (len(set_1) + len(set_2) - same.sum()))


class ToleranceScore(PairwiseStabilityScore):
    """The share of two selections' bands that have a band of the other selection nearby: from 0 to 1.

    Parameters
    ----------
    tolerance : float
        The greatest distance at which two bands count as the same: in the unit of the axis, or in columns if the data
        set has no axis.
    metric_name : str, default="tolerance_score"

    Examples
    --------
    >>> meta = {"n_features": 4, "axis": [1100, 1102, 1500, 1900]}
    >>> ToleranceScore(5).evaluate_stability(meta, [[0, 2], [1, 3]])
    0.5
    """

    def __init__(self, tolerance: float, metric_name: str = "tolerance_score") -> None:
        if not (isinstance(tolerance, Real) and 0 <= tolerance < math.inf):
            raise ValueError(f"tolerance must be a distance on the axis, 0 or more, not {tolerance!r}.")
        super().__init__(metric_name)
        self.tolerance: float = float(tolerance)

    def evaluate_stability(self, meta_data: dict[str, Any], selections: Selections, features: Any = None) -> float:
        """The mean over all pairs of selections; NaN for fewer than two."""
        if len(selections) < 2:
            return math.nan
        axis, columns = meta_data.get("axis"), np.concatenate([*selections]).astype(np.intp)
        bands = columns if axis is None else np.asarray(axis, dtype=float)[columns]
        sizes = np.array([len(selection) for selection in selections])
        starts, reach = sizes.cumsum() - sizes, self.tolerance * (1 + _ROUNDING)
        is_near = [(np.abs(bands - own[:, None]) <= reach).any(axis=0) for own in np.split(bands, starts[1:])]
        matched = np.add.reduceat(np.array(is_near, dtype=np.intp), starts, axis=1)
        return float(((matched + matched.T) / (sizes + sizes[:, None]))[np.tri(len(sizes), k=-1, dtype=bool)].mean())

    def pairwise_sim_func(self, meta_data: dict[str, Any], set_1: Indices, set_2: Indices) -> float:
        return self.evaluate_stability(meta_data, [set_1, set_2])


class NogueiraScore(StabilityScore):
    """One minus the variance of being selected, relative to that under random selection (Nogueira et al. 2018).

    It is 1 for equal selections and 0 for random ones, takes any mix of sizes, and has a confidence interval.

    Parameters
    ----------
    confidence : float, default=0.95
        The level of `confidence_interval`.
    metric_name : str, default="nogueira_score"
    """

    def __init__(self, confidence: float = 0.95, metric_name: str = "nogueira_score") -> None:
        if not (isinstance(confidence, Real) and 0 < confidence < 1):
            raise ValueError(f"confidence must be a number between 0 and 1, such as 0.95, not {confidence!r}.")
        super().__init__(metric_name)
        self.confidence: float = float(confidence)

    def evaluate_stability(self, meta_data: dict[str, Any], selections: Selections, features: Any = None) -> float:
        """The score; NaN for fewer than two selections, or if all hold every column."""
        return _nogueira(selections, meta_data["n_features"])[0]

    def confidence_interval(self, meta_data: dict[str, Any], selections: Selections) -> tuple[float, float]:
        """The paper's large-sample interval, which says how far more runs on these same data could move the score."""
        score, standard_error = _nogueira(selections, meta_data["n_features"])
        reach = NormalDist().inv_cdf((1 + self.confidence) / 2) * standard_error
        low, high = np.clip([score - reach, score + reach], -1, 1)
        return float(low), float(high)

    def chance_level(self, meta_data: dict[str, Any], selections: Selections, features: Any = None) -> float:
        """0, since the score is relative to random selection."""
        return 0.0


def measure_stability(
    score: StabilityScore, meta_data: dict[str, Any], selections: Selections, features: Any
) -> Stability:
    """Apply a score to the selections of the successful runs."""
    if len(selections) < 2:
        return Stability()
    stacked = _stacked(selections)
    value = float(score.evaluate_stability(meta_data, stacked, features))
    interval = score.confidence_interval(meta_data, stacked) if isinstance(score, NogueiraScore) else ()
    return Stability(value, float(score.chance_level(meta_data, stacked, features)), *interval)


def _stacked(selections: Selections) -> NDArray[Any]:
    rows = [np.array(selection, dtype=np.intp) for selection in selections]
    return np.array(rows, dtype=np.intp if len({len(row) for row in rows}) == 1 else object)


def _interval_width(selections: Selections, features: Any) -> int:
    """The width asked for if the selections are made of such intervals, which a point selector's are not; else 1."""
    key = getattr(features, "key", features)
    width = key[1] if isinstance(key, tuple) else 1
    whole = all(
        len(selection) % width == 0 and (np.diff(np.sort(selection).reshape(-1, width)) == 1).all()
        for selection in selections
    )
    return width if whole else 1


def _random_windows(n_columns: int, count: int, width: int, rng: np.random.Generator) -> Indices:
    """The columns of `count` windows that do not overlap, every placement being equally likely."""
    slots = np.sort(rng.choice(n_columns - count * (width - 1), count, replace=False))
    starts = slots + np.arange(count) * (width - 1)
    return np.add.outer(starts, np.arange(width)).ravel()


def _unit_columns(block: Floats) -> Floats:
    """Columns centred and of length 1, so that their products are correlations; constant ones become 0."""
    mean = block.mean(axis=0)
    centred = block - mean
    length = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    return centred / np.where(length > 1e-13 * math.sqrt(len(block)) * np.abs(mean), length, np.inf)


def _nogueira(selections: Selections, n_columns: int) -> tuple[float, float]:
    """The score and its standard error."""
    n_runs = len(selections)
    chosen = np.zeros((n_runs, n_columns))
    for row, selection in zip(chosen, selections, strict=True):
        row[np.asarray(selection, dtype=np.intp)] = 1
    if n_runs < 2 or chosen.min() == chosen.max():
        return math.nan, math.nan
    shares, share = chosen.mean(axis=1), chosen.mean()
    by_chance = share * (1 - share)
    score = 1 - chosen.var(axis=0, ddof=1).mean() / by_chance
    agreement = chosen @ chosen.mean(axis=0) / n_columns - shares * share
    influence = (agreement + score / 2 * (2 * shares * share - shares - share + 1)) / by_chance
    return float(score), float(2 * influence.std() / math.sqrt(n_runs))
