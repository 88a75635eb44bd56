"""Iteratively retaining informative variables (Yun et al. 2014)."""

from itertools import count

import numpy as np
from scipy.stats import mannwhitneyu, rankdata

from bandpick._arrays import Floats, Indices, Mask
from bandpick.models import check_count
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    TOLERANCE,
    AnyEstimator,
    Convertible,
    PointMethod,
    SearchResult,
    beats,
    binary_matrix,
    built_in,
    trim_or_fill,
)
from bandpick.selectors.stepwise import search

_SUBMODELS_FROM = {500: 500, 300: 300, 100: 200, 50: 100, 0: 50}  # the least number of columns: submodels
_FEWEST_TO_SAMPLE = 10


@built_in
class IRIV(AnyEstimator, Convertible, PointMethod):
    """Switch each column in and out of random submodels, drop those that do not help on average, and repeat.

    When all remaining columns help, backward elimination gives the final subset. With a size, that subset is trimmed
    or filled up by how many rounds the columns lasted, then by how much they helped.
    A round costs `n_submodels` cross-validations for each column.

    Parameters
    ----------
    n_submodels : int or None, default=None
        The number of submodels per round. None means 500 for at least 500 columns, 300 for at least 300, 200 for at
        least 100, 100 for at least 50, and otherwise 50.
    cap_components : bool, default=False
        Whether to limit each submodel to the number of PLS components that is best for the full spectrum.
    """

    n_submodels: int | None = None
    cap_components: bool = False

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        asked = None if self.n_submodels is None else check_count("n_submodels", self.n_submodels, 2)
        if self.cap_components and self.estimator is not None:
            raise ValueError("cap_components limits PLS, which estimator replaces. Give only one of the two.")
        scorer = scorer.capped() if self.cap_components else scorer
        alive, lasted, history = scorer.all_columns, np.zeros(scorer.n_columns), []
        for done in count():
            if len(alive) < _FEWEST_TO_SAMPLE:
                break
            n_rows = asked or next(rows for least, rows in _SUBMODELS_FROM.items() if len(alive) >= least)
            members = binary_matrix(np.full(len(alive), 0.5), n_rows, rng)
            members = members[members.any(axis=1)]
            errors = [with_and_without(scorer, alive, row) for row in self._progress(members)]
            included, excluded = np.array(errors).swapaxes(0, 1)
            gain = excluded.mean(axis=0) - included.mean(axis=0)
            helps, strong = gain > TOLERANCE * included.mean(), mannwhitneyu(included, excluded).pvalue < 0.05
            kinds = {
                "strong": helps & strong,
                "weak": helps & ~strong,
                "uninformative": ~helps & ~strong,
                "interfering": ~helps & strong,
            }
            history.append(
                {"n_columns": len(alive), "rmse": included.mean()}
                | {kind: is_so.sum() for kind, is_so in kinds.items()}
            )
            lasted[alive] = done + rankdata(gain) / (len(alive) + 1)
            if helps.all() or not helps.any():
                break
            alive = alive[helps]

        steps = search(scorer, alive[:, None], forward=False)
        last = next(steps)
        for step in steps:
            if not beats(step.merit, last.merit):
                break
            last = step
        history.append({"n_columns": len(last.chosen), "rmse": -last.merit})
        if len(history) == 1:  # too few columns to sample from: rank them by the cost of removing them
            included, excluded = with_and_without(scorer, alive, np.ones(len(alive), dtype=bool))
            lasted = rankdata(excluded - included)
        columns, scores = trim_or_fill(alive[last.chosen], lasted, size)
        return SearchResult(columns, history, scores)


def with_and_without(scorer: EngineScorer, columns: Indices, member: Mask) -> tuple[Floats, Floats]:
    """The error of one submodel with each of `columns` in it, and with each out of it."""
    base = columns[member]
    included, excluded = np.full((2, len(columns)), scorer.rmse([base])[0])
    if not member.all():
        included[~member] = -scorer.judge(base, columns[~member, None]).merit
    if len(base) > 1:
        excluded[member] = -scorer.judge(base, base[:, None], remove=True).merit
    return included, excluded
