"""Which method is better than which, and how sure that is."""

import math
import warnings
from dataclasses import dataclass
from itertools import combinations, permutations, product
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from bandpick._aliases import aliases
from bandpick._arrays import Floats
from bandpick.benchmarking.results._choose import choose_many, choose_one
from bandpick.benchmarking.results._runs import Runs, known, mean
from bandpick.benchmarking.results._tables import Tables
from bandpick.recipes import FULL_SPECTRUM

_DIGITS = 10  # scores that agree this far are tied: the rest is the order in which they were summed


@aliases(pod="result")
def mw_ranking(
    result: Tables, regression_metric: Any = None, greater_better: bool | None = None, significance: float = 0.05
) -> tuple[list[list[str]], pd.DataFrame]:
    """Sort the methods into tiers by one-sided Mann-Whitney tests on their runs.

    The test takes runs as independent, though they share rows, and nothing is corrected for the number of tests. Use
    the tiers as an overview, and `compare_methods` for a claim.

    Parameters
    ----------
    result : DataHandler
    regression_metric : str, optional
        By default the only one.
    greater_better : bool, optional
        By default as in `result.greater_is_better`, so False for errors.
    significance : float, default=0.05

    Returns
    -------
    tiers : list of list of str
        The best tier first. A tier holds the methods that the fewest of those left beat more often than they lose to.
        Methods without any result come last.
    wins : DataFrame
        At how many pairs of data set and size the row's method beat the column's.
    """
    metric = choose_one("regression_metric", regression_metric, result.reg_metrics)
    _check_level("significance", significance)
    alternative = "greater" if _greater_better(result, metric, greater_better) else "less"
    wins = pd.DataFrame(0, index=list(result.methods), columns=list(result.methods))
    tested: set[str] = set()
    all_runs = [Runs(result, name) for name in result.datasets]
    for runs in all_runs:
        _warn_of_one_test_set(runs)
    for runs, size in product(all_runs, result.feature_descriptors):
        scores = {name: known(runs.values(metric, name, size)) for name in result.methods}
        present = [name for name in scores if scores[name].size]
        tested.update(present)
        for first, second in () if runs.has_one_test_set() else permutations(present, 2):
            test = stats.mannwhitneyu(scores[first], scores[second], alternative=alternative)
            wins.loc[first, second] += int(test.pvalue < significance)

    tiers, left = [], [name for name in result.methods if name in tested]
    while left:
        defeats = (wins < wins.T).loc[left, left].sum(axis=1)
        tiers.append([name for name in left if defeats[name] == defeats.min()])
        left = [name for name in left if name not in tiers[-1]]
    untested = [name for name in result.methods if name not in tested]
    return [*tiers, untested] if untested else tiers, wins


def compare_methods(
    result: Tables,
    dataset: str | None = None,
    regression_metric: Any = None,
    *,
    reference: str = FULL_SPECTRUM,
    methods: Any = None,
    n_features: Any = None,
    confidence: float = 0.95,
    greater_better: bool | None = None,
) -> pd.DataFrame:
    """Compare each method with a reference, run by run, by the corrected resampled t-test (Nadeau and Bengio 2003).

    Runs share training rows, so their differences vary too little. The test multiplies their variance by
    1 / runs + test rows / training rows, where the plain paired test has 1 / runs.

    Parameters
    ----------
    result : DataHandler
    dataset, regression_metric : str, optional
        By default the only one.
    reference : str, default="full spectrum"
        A baseline or a method, taken at the same size.
    methods, n_features : optional
        One or a list; by default all. `methods` may name baselines too.
    confidence : float, default=0.95
    greater_better : bool, optional
        By default as in `result.greater_is_better`.

    Returns
    -------
    DataFrame
        One row per method and size, best first: `method`, `n_features`, the mean `score`, the mean `difference` from
        the reference with its interval `low` to `high`, `p_value`, `p_holm` (corrected for the number of rows),
        `verdict` ("better", "worse" or "unclear" by the interval, or "no result") and `n_runs`, the number of runs that
        both finished.
    """
    dataset = choose_one("dataset", dataset, result.datasets)
    runs = Runs(result, dataset)
    metric = choose_one("regression_metric", regression_metric, runs.metrics())
    reference = choose_one("reference", reference, [*result.methods, *result.baselines])
    names = [name for name in _with_baselines(result, methods) if name != reference]
    if not names:
        raise ValueError(f"There is no method to compare with the reference, {reference!r}.")
    cells = list(product(names, choose_many("n_features", n_features, result.feature_descriptors)))
    _check_level("confidence", confidence)
    _warn_of_one_test_set(runs)
    return paired_table(runs, metric, cells, reference, confidence, _greater_better(result, metric, greater_better))


def paired_table(
    runs: Runs, metric: str, cells: list[tuple[str, Any]], reference: str, confidence: float, greater_better: bool
) -> pd.DataFrame:
    """The table of `compare_methods` for these pairs of method and size."""
    n_train, n_test = np.mean([(len(train), len(test)) for train, test in runs.splits], axis=0)
    overlap = math.nan if runs.has_one_test_set() else n_test / n_train
    rows = []
    for method, size in cells:
        scores, others = runs.values(metric, method, size), runs.values(metric, reference, size)
        differences = known(np.where(_tied(scores, others), 0, scores - others))
        test = _corrected_t_test(differences, overlap, confidence)
        rows.append((method, size, mean(scores), mean(differences), *test, len(differences)))
    columns = ["method", "n_features", "score", "difference", "low", "high", "p_value", "n_runs"]
    table = pd.DataFrame(rows, columns=columns)
    table.insert(7, "p_holm", holm(table["p_value"].to_numpy()))
    direction = np.where((table["difference"] > 0) == greater_better, "better", "worse")
    verdict = np.where(table["p_value"] < 1 - confidence, direction, "unclear")
    table.insert(8, "verdict", np.where(table["n_runs"] > 0, verdict, "no result"))
    return table.sort_values("score", ascending=not greater_better, kind="stable", ignore_index=True)


@dataclass(frozen=True)
class Ranking:
    """What `rank_across_datasets` returns.

    Attributes
    ----------
    mean_ranks : Series
        Each method's mean rank, best (1) first.
    friedman_p_value : float
        The p-value of the hypothesis that all methods are alike. For two methods it is that of Wilcoxon's test.
    p_values : DataFrame
        Wilcoxon's test for each pair, with Holm's correction.
    groups : list of list of str
        The longest stretches of `mean_ranks` within which no two methods differ significantly.
    scores : DataFrame
        The mean score of each method (columns) on each data set (rows).
    """

    mean_ranks: pd.Series
    friedman_p_value: float
    p_values: pd.DataFrame
    groups: list[list[str]]
    scores: pd.DataFrame

    def __repr__(self) -> str:
        lines = [f"Mean rank on {len(self.scores)} data sets (all alike: p = {self.friedman_p_value:.2g})"]
        lines += [f"{rank:6.2f}  {name}" for name, rank in self.mean_ranks.items()]
        return "\n".join(lines + [f"Not told apart: {', '.join(group)}" for group in self.groups])


def rank_across_datasets(
    result: Tables,
    regression_metric: Any = None,
    *,
    methods: Any = None,
    n_features: Any = None,
    significance: float = 0.05,
    greater_better: bool | None = None,
) -> Ranking:
    """Rank the methods over several data sets: Friedman's test, then Wilcoxon's for each pair with Holm's correction.

    A data set counts once, with each method's mean over the sizes and runs that all methods finished. Errors are
    compared by their ratio, so that a target's unit does not weigh in; scores such as accuracy by their difference.

    Parameters
    ----------
    result : DataHandler
    regression_metric : str, optional
        By default the only one.
    methods, n_features : optional
        A list; by default all. `methods` may name baselines too.
    significance : float, default=0.05
    greater_better : bool, optional
        By default as in `result.greater_is_better`.

    Returns
    -------
    Ranking
        With `mean_ranks`, `friedman_p_value`, `p_values`, `groups` and `scores`.
    """
    metric = choose_one("regression_metric", regression_metric, result.reg_metrics)
    sizes = choose_many("n_features", n_features, result.feature_descriptors)
    _check_level("significance", significance)
    greater = _greater_better(result, metric, greater_better)
    scores = _common_means(result, metric, _with_baselines(result, methods), sizes)
    losses = _losses(scores, greater)
    mean_ranks = losses.rank(axis=1).mean().sort_values(kind="stable").rename("mean_rank")
    names = list(mean_ranks.index)

    pairs = list(combinations(names, 2))
    corrected = holm(np.array([_wilcoxon(losses[first] - losses[second]) for first, second in pairs]))
    p_values = pd.DataFrame(1.0, index=names, columns=names)
    for (first, second), p_value in zip(pairs, corrected, strict=True):
        p_values.loc[first, second] = p_values.loc[second, first] = p_value
    if len(names) == 2 or (losses.nunique(axis=1) == 1).all():
        overall = float(corrected[0])
    else:
        overall = float(stats.friedmanchisquare(*losses.to_numpy().T).pvalue)

    needed = math.floor(math.log2(2 * len(pairs) / significance)) + 1  # Wilcoxon's least p-value is 2 / 2 ** n
    if len(scores) < needed:
        message = f"{len(scores)} data sets are too few to tell any two of {len(names)} methods apart"
        warnings.warn(f"{message}: that takes {needed}. compare_methods() works within one data set.", stacklevel=2)
    differs = (p_values < significance) & (overall < significance)
    return Ranking(mean_ranks, overall, p_values, _groups(differs), scores[names])


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction. NaN stays NaN and is not counted as a test."""
    order = np.argsort(p_values, kind="stable")[: len(known(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return corrected


def _check_level(argument: str, level: Any) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"{argument} must be a number between 0 and 1, not {level!r}.")


def _warn_of_one_test_set(runs: Runs) -> None:
    if runs.has_one_test_set():
        message = (
            f"All runs on {runs.dataset!r} test on the same rows, so no difference there can be called significant."
        )
        warnings.warn(f"{message} Benchmark on several splits for that.", stacklevel=3)


def _greater_better(result: Tables, metric: str, given: bool | None) -> bool:
    return bool(result.greater_is_better[metric] if given is None else given)


def _with_baselines(result: Tables, methods: Any) -> list[str]:
    return choose_many("methods", result.methods if methods is None else methods, [*result.methods, *result.baselines])


def _tied(first: Floats, second: Floats) -> np.ndarray:
    return np.isclose(first, second, rtol=10.0**-_DIGITS, atol=0)


def _corrected_t_test(differences: Floats, overlap: float, confidence: float) -> tuple[float, float, float]:
    """The interval of the mean difference, and the two-sided p-value."""
    n_runs = len(differences)
    if n_runs < 2 or math.isnan(overlap):
        return math.nan, math.nan, math.nan
    centre, spread = differences.mean(), math.sqrt((1 / n_runs + overlap) * differences.var(ddof=1))
    reach = spread * stats.t.ppf((1 + confidence) / 2, n_runs - 1)
    p_value = 2 * stats.t.sf(abs(centre) / spread, n_runs - 1) if spread else float(centre == 0)
    return centre - reach, centre + reach, p_value


def _common_means(result: Tables, metric: str, names: list[str], sizes: list[Any]) -> pd.DataFrame:
    """One row per data set and one column per method. Methods without results are left out, then sets without runs."""
    tables = {}
    for dataset in result.datasets:
        runs = Runs(result, dataset)
        columns = {name: np.concatenate([runs.values(metric, name, size) for size in sizes]) for name in names}
        tables[dataset] = pd.DataFrame(columns)
    scores = pd.concat(tables).dropna(axis=1, how="all").dropna().groupby(level=0, sort=False).mean()
    left_out = [name for name in names if name not in scores.columns]
    left_out += [name for name in result.datasets if name not in scores.index]
    lacking = f"Left out for lack of results in {metric}: {', '.join(map(repr, left_out))}." if left_out else ""
    if min(scores.shape) < 2:
        message = "Ranking takes at least two methods with results on two data sets; for one, use compare_methods()."
        raise ValueError(f"{message} {lacking}".strip())
    if left_out:
        warnings.warn(lacking, stacklevel=3)
    return scores


def _losses(scores: pd.DataFrame, greater_better: bool) -> pd.DataFrame:
    """The scores on a scale that data sets share, where less is better."""
    if greater_better or (scores < 0).any(axis=None):
        return (-scores if greater_better else scores).round(_DIGITS)
    return np.log(scores.clip(lower=np.finfo(float).tiny)).round(_DIGITS)


def _wilcoxon(differences: pd.Series) -> float:
    untied = differences.round(_DIGITS - 1).loc[lambda values: values != 0]
    return float(stats.wilcoxon(untied).pvalue) if len(untied) else 1.0


def _groups(differs: pd.DataFrame) -> list[list[str]]:
    names = list(differs.index)
    groups, reached = [], 0
    for start in range(len(names)):
        stop = max(
            stop for stop in range(start, len(names) + 1) if not differs.iloc[start:stop, start:stop].any(axis=None)
        )
        if stop > reached and stop - start > 1:
            groups.append(names[start:stop])
        reached = stop
    return groups
