"""Every selector at its default budget on 11 real tasks, at 5, 10 and 20 bands. It takes about two core-hours.

Each finished fit is kept in `results/leaderboard/`, so a later call does only the rest. Delete a method's files there
to run it again. To run only some methods, name them: `python benchmarks/leaderboard.py Exchange CARS`.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import tidy
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import bandpick as bp
from bandpick.engine._warm_up import warm_up
from bandpick.selectors._ties import ranked

RESULTS = Path(__file__).parent / "results" / "leaderboard"
SIZES, N_SPLITS, WIDTH = (5, 10, 20), 6, 5
TASKS = [
    ("corn_m5", "oil"),
    ("corn_m5", "protein"),
    ("corn_mp5", "starch"),
    ("gasoline", "octane"),
    ("tecator", "fat"),
    ("wheat_kernels", "protein"),
    ("diesel", "cn"),
    ("diesel", "total"),
    ("beer", "extract"),
    ("nirsoil", "Nt"),
    ("tablets", "assay"),
]
POINTS = [bp.Exchange, bp.CARS, bp.MCUVE, bp.VIP, bp.SelectivityRatio, bp.CovSel, bp.SPA, bp.VIP_SPA]
INTERVALS = [bp.IPLS, bp.FiPLS, bp.BiPLS, bp.SiPLS, bp.IntervalRandomFrog]
# Their search does not depend on the size, which only cuts their ranking, so one fit serves all three.
RANKINGS = [bp.RandomFrog, bp.GeneticAlgorithm, bp.VCPA, bp.BOSS, bp.VISSA, bp.IRIV]
METHODS = {"EvenlySpaced": None} | {method.__name__: method for method in POINTS + INTERVALS + RANKINGS}


def load(table, target):
    spectra, others = tidy(table)
    spectra = spectra[others[target].notna()].drop_duplicates()
    return spectra.to_numpy(), others.loc[spectra.index, target].to_numpy()


def selections(method, X, y, seed):
    """The columns at each size, and the processor seconds of the fit."""
    for size in SIZES:
        if method is None:
            yield np.linspace(0, X.shape[1] - 1, size).round().astype(int), 0.0
            continue
        start = time.process_time()
        sizes = (size // WIDTH, WIDTH) if method in INTERVALS else (size,)
        selector = method(*sizes, random_state=seed).fit(X, y)
        seconds, columns = time.process_time() - start, selector.get_support(indices=True)
        if method in RANKINGS:
            order = ranked(selector.get_feature_scores())
            assert set(order[:size]) == set(columns)
            yield from ((np.sort(order[:size]), seconds) for size in SIZES)
            return
        yield columns, seconds


def run(name, table, target, split, path):
    warm_up()
    X, y = load(table, target)
    train, test = np.split(np.random.default_rng(split).permutation(len(X)), [int(0.75 * len(X))])

    def rmse(columns):
        model = bp.PLS().fit(X[train][:, columns], y[train])
        return np.sqrt(np.mean((model.predict(X[test][:, columns]) - y[test]) ** 2))

    with threadpool_limits(1):
        found, full = selections(METHODS[name], X[train], y[train], split), rmse(slice(None))
        case = {"method": name, "task": f"{table} {target}", "split": split}
        rows = [
            case | {"size": len(columns), "ratio": rmse(columns) / full, "seconds": seconds}
            for columns, seconds in found
        ]
    path.with_suffix(".partial").write_text(json.dumps(rows))
    path.with_suffix(".partial").replace(path)


def print_tables():
    """Geometric means over the splits. Tasks differ, so an unfinished method gets only the paired figures."""
    rows = pd.DataFrame([row for path in RESULTS.glob("*.json") for row in json.loads(path.read_text())])
    logs = np.log(rows.pivot(index=["task", "split"], columns=["method", "size"], values="ratio"))
    seconds = np.exp(np.log(rows[rows.seconds > 0].set_index("method").seconds).groupby("method").mean())

    def cell(values):
        return f"{np.exp(values.mean()):.2f} ± {np.exp(values.mean()) * values.sem():.2f}"

    print("| Method | 5 bands | 10 bands | 20 bands | Over `Exchange` at 5 | at 10 | at 20 | Seconds |")
    print("|---" * 8 + "|")
    fewest = logs.xs(SIZES[0], axis=1, level="size")
    for name in fewest.mean(skipna=False).sort_values().index:
        n_done = fewest[name].count()
        own = [cell(logs[name, size]) if n_done == len(fewest) else "" for size in SIZES]
        label = name if n_done == len(fewest) else f"{name} ({n_done} of {len(fewest)} splits)"
        compared = name != "Exchange" and "Exchange" in logs
        paired = [cell(logs[name, size] - logs["Exchange", size]) if compared else "" for size in SIZES]
        print("|", " | ".join([label, *own, *paired, f"{seconds[name]:.2g}" if name in seconds else ""]), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    if unknown := set(arguments.methods) - set(METHODS):
        parser.error(f"no method {', '.join(unknown)}; choose among {', '.join(METHODS)}")
    RESULTS.mkdir(parents=True, exist_ok=True)
    cases = [(name, *task, split) for name in arguments.methods for split in range(N_SPLITS) for task in TASKS]
    paths = [RESULTS / ("-".join(map(str, case)) + ".json") for case in cases]
    missing = [delayed(run)(*case, path) for case, path in zip(cases, paths, strict=True) if not path.exists()]
    Parallel(arguments.jobs, verbose=1)(missing)
    print_tables()


if __name__ == "__main__":
    main()
