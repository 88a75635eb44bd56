"""What every selector asks of PLS: errors of column subsets, and coefficients on given rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from bandpick._arrays import Floats, Indices, Mask, Split
from bandpick.models import PLS, PLSDA, first_minimum, indicators
from bandpick.scoring._interface import Merits
from bandpick.scoring._random_sets import random_sets
from bandpick.scoring._settings import Setting
from bandpick.scoring._shared_work import NOT_SHARED, SharedWork
from bandpick.scoring._subsets import table_of, table_of_members

if TYPE_CHECKING:
    from bandpick.engine import Neighbourhood

_MOST_ERRORS = 4_000_000  # the most errors held in memory at a time, over subsets, folds and components


class Scores(NamedTuple):
    """The cross-validated errors of some subsets, each with its best number of components."""

    rmse: Floats  # (n_subsets,), pooled over all held-out rows
    fold_mse: Floats  # (n_subsets, n_folds)
    n_components: Indices  # (n_subsets,)


class EngineScorer:
    """Owns the folds, the groups, the choice of components and the threads of one fit. Its inputs are checked already.

    `Y` holds what is regressed: the target, several standardised targets, or class indicators. Subsets come as the
    tables of `_subsets`. A method puts into `shared` what its next fit with this scorer would otherwise repeat.
    """

    shared = NOT_SHARED

    def __init__(
        self,
        X: Floats,
        y: Floats | pd.Categorical,
        settings: Sequence[Setting],
        splits: Sequence[Split],
        group: Indices,
        n_jobs: int | None,
    ) -> None:
        from bandpick.engine import Engine

        self.X, self.y, self.group, self.splits = X, y, group, splits
        self.n_columns, self.n_groups = X.shape[1], int(group.max()) + 1
        self._rows_are_groups = np.array_equal(group, np.arange(len(X)))
        self.all_columns = np.arange(self.n_columns)
        self._model = PLSDA if isinstance(y, pd.Categorical) else PLS
        self.Y = indicators(y.codes) if isinstance(y, pd.Categorical) else y.reshape(len(y), -1)
        self._units = self.Y.std(axis=0, ddof=1) if self._model is PLS and self.Y.shape[1] > 1 else 1.0
        self.Y = self.Y / self._units
        self._settings = settings
        self._counts = np.minimum([setting.n_components for setting in settings], min(X.shape))
        self.most_components = int(self._counts[-1])
        self._n_test = np.array([len(test) for _, test in splits])
        self._n_tested = int(self._n_test.sum())
        self.n_threads, weights = effective_n_jobs(n_jobs), np.full(self.Y.shape[1], 1 / self.Y.shape[1])
        self._engines = {
            scale: Engine(X, self.Y, scale=scale, error_weights=weights, splits=splits, n_threads=self.n_threads)
            for scale in sorted({setting.scale for setting in settings})
        }
        self._engine_of = np.array([list(self._engines).index(setting.scale) for setting in settings])
        self._places = list(zip(self._engine_of.tolist(), (self._counts - 1).tolist(), strict=True))

    def for_another_fit(self) -> Self:
        """This scorer, ready to serve one more of several fits. None of them affects the results of another."""
        if not self.shared.keeps:
            self.shared = SharedWork()
        for engine in self._engines.values():
            engine.forget_search()
        return self

    def score(self, table: Indices, near: "Neighbourhood | None" = None, *, searching: bool = True) -> Scores:
        """Cross-validate each subset. Without `searching`, this is a fit's only batch, and a small one."""
        step = max(1, _MOST_ERRORS // (len(self.splits) * self._counts[-1]))
        if len(table) <= step:
            return self._best(self._press(table, near, searching=searching))[0]
        pieces = [slice(start, start + step) for start in range(0, len(table), step)]
        parts = [self.score(table[piece], near and near._replace(changes=near.changes[piece])) for piece in pieces]
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))

    def rmse(self, subsets: Sequence[Indices] | Indices) -> Floats:
        """The error of each of some index arrays."""
        return self.score(table_of(subsets)).rmse

    def rmse_of_one(self, columns: Indices) -> float:
        """The error of one subset, with the least overhead, for searches that cannot work in batches."""
        totals = np.add.reduce(self._press(columns[None]), axis=2).tolist()
        return (min(totals[engine][0][last] for engine, last in self._places) / self._n_tested) ** 0.5

    def rmse_of_members(self, members: Mask, columns: Indices | None = None) -> Floats:
        """The error of each row of a boolean matrix over `columns`. An empty row loses to every other."""
        filled = members.any(axis=1)
        rmse = np.full(len(members), np.inf)
        if filled.any():
            rmse[filled] = self.score(table_of_members(members[filled], columns)).rmse
        return rmse

    def judge(self, base: Indices, units: Sequence[Indices] | Indices, *, remove: bool = False) -> Merits:
        """Score `base` plus (or minus) each unit of columns, as a stepwise search asks."""
        from bandpick.engine import Neighbourhood

        changes = table_of(units)
        if remove:
            members = np.ones((len(changes), len(base) + 1), dtype=bool)
            members[np.arange(len(changes))[:, None], np.where(changes < 0, -1, base.searchsorted(changes))] = False
            table = table_of_members(members[:, :-1], base)
        else:
            table = np.hstack([np.tile(base, (len(changes), 1)), changes])
        near = Neighbourhood(base, changes, remove)
        # Searches for different sizes begin with the same steps.
        is_repeatable = not any(engine.follows_search(near, self.most_components) for engine in self._engines.values())
        key = Neighbourhood, base.tobytes(), changes.shape, changes.tobytes(), remove
        scores = (self.shared if is_repeatable else NOT_SHARED).once(key, lambda: self.score(table, near))
        return Merits(-scores.rmse, -scores.fold_mse)

    def coefficients(self, table: Indices, rows: Mask | None = None, n_components: Indices | None = None) -> Floats:
        """Coefficients (subsets, row sets, targets, columns) for the columns as the model scales them.

        `rows` is (subsets or 1, row sets, samples), by default all rows. The components are by default as many as
        suit all columns.
        """
        count, scale = self.setting
        counts = np.array([count] * len(table)) if n_components is None else n_components
        return self._engines[scale].fit(table, counts, rows).coefficients

    def importance(self, table: Indices, rows: Mask | None = None, n_components: Indices | None = None) -> Floats:
        """The size of each column's coefficient (subsets, columns), each subset fitted to its own row of `rows`."""
        coefficients = self.coefficients(table, None if rows is None else rows[:, None], n_components)[:, 0]
        return np.abs(coefficients[:, 0]) if self.Y.shape[1] == 1 else np.linalg.norm(coefficients, axis=1)

    def components(self, columns: Indices) -> tuple[Floats, Floats]:
        """The unit weight vectors (components, columns) of the model on `columns`, and how much each explains."""
        count, scale = self.setting
        fits = self._engines[scale].fit(columns[None], np.array([count]), directions=True)
        extracted, inverse_scale = fits.explained[0, 0] >= 0, fits.inverse_scale[0, 0]
        weights = fits.directions[0, 0, extracted] / np.where(inverse_scale > 0, inverse_scale, np.inf)
        return weights / np.linalg.norm(weights, axis=1, keepdims=True), fits.explained[0, 0, extracted]

    def as_modelled(self) -> Floats:
        """A copy of the spectra, centred, and scaled if the model scales them."""
        centred = self.X - self.X.mean(axis=0)
        if self.setting.scale:
            centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred) / (len(centred) - 1))
        return centred

    def draw_rows(self, rng: np.random.Generator, n_draws: int, share: float) -> Mask:
        """Random sets of rows (n_draws, samples), each about `share` of all and made of whole groups."""
        drawn = random_sets(rng, n_draws, self.n_groups, min(self.n_groups, max(2, round(share * self.n_groups))))
        return drawn if self._rows_are_groups else drawn.take(self.group, axis=1)

    def best_model(self, columns: Indices) -> PLS | PLSDA:
        """The model that cross-validation chooses for `columns`, not yet fitted."""
        count, scale = self._setting_for(columns)
        return self._model(count, scale=scale)

    def fitted_model(self, columns: Indices, X: Any) -> Any:
        """That model, fitted to `X`, which holds all rows of `columns`."""
        return self.best_model(columns).fit(X, self.y)

    def of_unscaled(self, X: Floats) -> "EngineScorer":
        """A scorer of other columns for the same rows. It does not scale them, and has this one's best components."""
        y = self.Y if self.setting.scale else self.y  # passed as quantities, the indicators get standardised
        return EngineScorer(X, y, [self.setting._replace(scale=False)], self.splits, self.group, self.n_threads)

    def capped(self) -> "EngineScorer":
        """A scorer that gives no subset more components than suit all columns."""
        most = max(self.setting.n_components, self._settings[0].n_components)
        settings = [setting for setting in self._settings if setting.n_components <= most]
        return EngineScorer(self.X, self.y, settings, self.splits, self.group, self.n_threads)

    def seconds_per_subset(self, n_columns: int) -> float:
        """Roughly what PLS needs to score one subset of a large batch on one thread, from a count of operations."""
        n_rows, n_targets = self.Y.shape
        models = len(self._engines) * len(self.splits) * min(self.most_components, n_columns)
        cycles = models * n_rows * (0.3 * n_columns + 4 * n_targets)
        # The engine works on cross-products where that is cheaper.
        cycles = min(cycles, (n_columns + n_targets - 1) ** 2 * (0.1 * n_rows + 0.6 * models))
        return 2e-6 + cycles / 2e9

    @cached_property
    def setting(self) -> Setting:
        """The best setting for all columns."""
        return self._setting_for(self.all_columns)

    def _setting_for(self, columns: Indices) -> Setting:
        chosen = 0 if len(self._settings) == 1 else self._best(self._press(columns[None], searching=False))[1][0]
        return Setting(min(int(self._counts[chosen]), len(columns)), self._settings[chosen].scale)

    def _press(self, table: Indices, near: "Neighbourhood | None" = None, *, searching: bool = True) -> Floats:
        """Squared errors (engines, subsets, folds, components)."""
        press = [engine.press(table, self._counts[-1], near, searching=searching) for engine in self._engines.values()]
        return press[0][None] if len(press) == 1 else np.stack(press)

    def _best(self, press: Floats) -> tuple[Scores, Indices]:
        """The scores at each subset's best setting, and which setting that is."""
        total, subsets = np.einsum("esfc->sec", press), np.arange(press.shape[1])
        chosen = first_minimum(total[:, self._engine_of, self._counts - 1])
        engine, last = self._engine_of[chosen], self._counts[chosen] - 1
        least = total[subsets, engine, last]
        used = (total[subsets, engine] == least[:, None]).argmax(axis=1) + 1  # the error repeats from the rank on
        return Scores(np.sqrt(least / self._n_tested), press[engine, subsets, :, last] / self._n_test, used), chosen
