"""Few bands and the blend against tuned PLS, on 26 real tasks. It takes about 5 minutes of one core.

Each finished fit is kept in `results/leaderboard/`, so a later call does only the rest; delete that folder after a
change to the code. To run only some entries, name them: `python benchmarks/leaderboard.py TaughtSearch VIP`. The entry
"abess" is left out unless that package is installed.
"""

import argparse
import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import report, tidy
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import bandpick as bp
from bandpick._files import write_whole
from bandpick.criteria import CRITERIA
from bandpick.engine import Engine
from bandpick.models import first_minimum
from bandpick.recipes import EVENLY_SPACED, FULL_SPECTRUM, Lineup, Recipe, inner_splits, models_of, prepare

RESULTS = Path(__file__).parent / "results" / "leaderboard"
ROWS = {60: 8, 300: 4}  # the most training rows, and the number of splits
SIZES, RMSE = (5, 10), CRITERIA["rmse"]

# Tasks on typical small calibrations: one scan per sample, and at most 500 channels.
SMALL = {
    "barley": "protein", "cannabis": "thca", "emulsions_nir": "pufa_fat", "emulsions_raman": "pufa_total",
    "ethiopia_soil": "clay", "fescue": "N C", "forages": "dm ndf", "mash": "glucose ethanol",
    "wheat_instruments": "protein",
}  # fmt: skip
# Tasks on the field's usual benchmarks, with all their channels.
USUAL = {
    "beer": "extract", "cassava": "tbc", "challenge2021": "y", "corn_m5": "protein oil", "corn_mp5": "starch",
    "diesel": "cn", "gasoline": "octane", "leaf_ely": "LMA N", "nirsoil": "Nt", "tablets": "assay", "tecator": "fat",
    "wheat_kernels": "protein",
}  # fmt: skip
# The blend and the taught search were developed on these data sets, which were fixed beforehand.
DEVELOPMENT = "barley beer corn_m5 corn_mp5 diesel emulsions_nir emulsions_raman ethiopia_soil mash nirsoil tecator"
TASKS = sorted(f"{table} {target}" for table, targets in (SMALL | USUAL).items() for target in targets.split())


class Entry(NamedTuple):
    """A selector, or a baseline, and the `model` that goes with it."""

    method: str
    model: str | None = None
    sizes: tuple = SIZES
    is_quick: bool = False  # whether it runs only on the first split of 60 rows


RECIPES = {
    "tuned PLS": Entry("tuned PLS", sizes=(0,)),
    "blend": Entry(FULL_SPECTRUM, "auto", sizes=(0,)),
    "TaughtSearch": Entry("TaughtSearch", "auto"),
    "Exchange, kernel": Entry("Exchange", "kernel"),
    "CARS, auto": Entry("CARS", "auto"),
    "CARS, PLS": Entry("CARS"),
    "abess, PLS": Entry("abess"),
}
QUICK = "CARS CovSel Exchange FiPLS IPLS Jackknife LassoSelector MCUVE MRMR SelectivityRatio SiPLS SMC SPA SparsePLS"
QUICK += " UVE VIP VIP_SPA"
SELECTORS = {name: Entry(name, sizes=(10,), is_quick=True) for name in [*QUICK.split(), EVENLY_SPACED]}
ENTRIES = RECIPES | {"TaughtSearch, PLS": SELECTORS["VIP"]._replace(method="TaughtSearch")} | SELECTORS


class Abess(SelectorMixin, BaseEstimator):
    """The best-subset regression of Zhu et al. (2020), on autoscaled columns."""

    def __init__(self, k=1):
        self.k = k

    def fit(self, X, y):
        from abess import LinearRegression

        self.n_features_in_ = X.shape[1]
        self.support_ = LinearRegression(support_size=[self.k]).fit(scale(X), y).coef_ != 0
        return self

    def _get_support_mask(self):
        return self.support_


def tuned_pls(train):
    """As an expert would: the best of six corrections, with or without scaling, and up to 25 components."""
    splits, tried = inner_splits(train), []
    for scatter in [], [bp.SNV()]:
        for derivative in [], [bp.SavitzkyGolay(deriv=1)], [bp.SavitzkyGolay(deriv=2)]:
            X = prepare(steps := (*scatter, *derivative), train, 0).rows.X
            for is_scaled in True, False:
                engine = Engine(X, train.y[:, None], scale=is_scaled, error_weights=np.ones(1), splits=splits)
                errors = engine.press(np.arange(X.shape[1])[None], min(25, *X.shape))[0].sum(axis=0)
                model = bp.PLS(int(first_minimum(errors)) + 1, scale=is_scaled)
                tried.append((errors.min(), Recipe(model=model, preprocessing=steps)))
    return min(tried, key=lambda pair: pair[0])[1]


@cache
def load(task):
    table, target = task.split()
    spectra, others = tidy(table)
    others = others[others[target].notna()]
    if "instrument" in others:
        others = others[others["instrument"] == "A1"]
    if "sample" in others:
        others = others.drop_duplicates("sample")
    spectra = spectra.loc[others.index].drop_duplicates()
    step = -(-spectra.shape[1] // 500) if table in SMALL else 1
    return bp.Dataset(spectra.iloc[:, ::step], others.loc[spectra.index, target].to_numpy(), task)


@cache
def selector_of(method):
    """One object for all entries, so that they share its selections."""
    return Abess() if method == "abess" else getattr(bp, method)()


@cache
def lineup_of(task, model):
    dataset = load(task)
    return Lineup(dataset, RMSE, models_of(model, dataset, RMSE), tunes_reference=True)


def recipe_of(entry, task, train):
    """The recipe that `recommend` would validate."""
    if entry.method == "tuned PLS":
        return tuned_pls(train)
    selectors = {} if entry.method in (FULL_SPECTRUM, EVENLY_SPACED) else {entry.method: selector_of(entry.method)}
    return lineup_of(task, entry.model).recipes(selectors, max(entry.sizes))[entry.method]


def errors(entry, task, n_train, split, memo):
    """The test RMSE at each size."""
    dataset = load(task)
    train, test = map(dataset.take, np.split(np.random.default_rng(split).permutation(len(dataset.X)), [n_train]))
    fits = (recipe_of(entry, task, train).with_size(size or None).fit(train, split, memo) for size in entry.sizes)
    return [RMSE.error(test.y, fit.predict(test.X)) for fit in fits]


def run(names):
    """The logarithm of each RMSE over that of tuned PLS, by rows, task and split, and by entry and size."""
    found = {}
    for task in TASKS:
        for rows in ROWS:
            n_train = min(int(0.75 * len(load(task).X)), rows)
            for split in range(ROWS[rows]):
                memo = {}
                for name in names:
                    if not (entry := ENTRIES[name]).is_quick or (rows, split) == (60, 0):
                        path = RESULTS / f"{name}-{task}-{n_train}-{split}.json"
                        if not path.exists():
                            write_whole(path, json.dumps(errors(entry, task, n_train, split, memo)))
                        for size, rmse in zip(entry.sizes, json.loads(path.read_text()), strict=True):
                            found[rows, task, split, name, size] = rmse
    logs = np.log(pd.Series(found).rename_axis(["rows", "task", "split", "name", "size"]).unstack(["name", "size"]))
    return logs.sub(logs["tuned PLS", 0], axis=0)


def of_tables(logs, tables):
    return logs[logs.index.get_level_values("task").str.split().str[0].isin(list(tables))]


def print_table(title, logs_by_column):
    """Geometric means, and the largest of their standard errors, which treat the tasks as fixed."""
    means = pd.DataFrame({column: np.exp(logs.mean()) for column, logs in logs_by_column.items()})
    by_task = [logs.groupby("task") for logs in logs_by_column.values()]
    spread = max(np.sqrt((one.var() / one.count()).sum()).max() / one.ngroups for one in by_task)
    print(f"\n{title} (standard errors up to {spread:.1%})\n\n{means.round(3).to_string()}")


def print_tables(logs):
    recipes, other = logs[[name for name in RECIPES if name in logs]], {*SMALL, *USUAL} - {*DEVELOPMENT.split()}
    halves = {"all": {*SMALL, *USUAL}, "development": DEVELOPMENT.split(), "other": other}
    print_table("By half", {(n, half): of_tables(recipes.loc[n], halves[half]) for n in ROWS for half in halves})
    kinds = {"small": SMALL, "usual": USUAL}
    print_table("By kind", {(n, kind): of_tables(recipes.loc[n], kinds[kind]) for n in ROWS for kind in kinds})
    if selectors := [name for name in ENTRIES if name not in RECIPES and name in logs]:
        print_table("Selectors with PLS", {"10 bands": logs.loc[60, selectors].dropna()})
    if {"blend", "TaughtSearch"} <= {*logs.columns.get_level_values("name")}:
        ours = logs[[("blend", 0), ("TaughtSearch", 5), ("TaughtSearch", 10)]]
        ours = ours.join(logs[["Exchange, kernel"]]) if "Exchange, kernel" in logs else ours
        print(f"\nBy task\n\n{np.exp(ours.groupby(['task', 'rows']).mean()).unstack().round(2).to_string()}\n")
        small = np.exp(of_tables(ours.loc[60], SMALL).mean())
        for (name, size), most in zip(small.index[:3], (0.85, 0.92, 0.87), strict=True):
            report(f"{name}, {size or 'all'} bands, small tasks with 60 rows", small[name, size], at_most=most)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    names = parser.parse_args().names or [name for name in ENTRIES if "abess" not in name or find_spec("abess")]
    if unknown := set(names) - set(ENTRIES):
        parser.error(f"no entry {'; '.join(unknown)}. Choose among: {'; '.join(ENTRIES)}")
    with threadpool_limits(1):
        print_tables(run(list(dict.fromkeys(["tuned PLS", *names]))))


if __name__ == "__main__":
    main()
