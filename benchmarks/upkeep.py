"""What `adapt` and `choose_samples` gain on real data. It takes about three minutes of one core.

The comparison with piecewise direct standardisation needs chemotools. To run one part, name it: `transfer` or `choose`.
"""

import warnings

import numpy as np
import pandas as pd
from common import report, tidy, wanted

import bandpick as bp
from bandpick.criteria import CRITERIA
from bandpick.recipes import FULL_SPECTRUM, Lineup, models_of

RMSE = CRITERIA["rmse"]
N_SPLITS, N_DRAWS, N_STANDARDS = 3, 3, 10


def fitted(dataset, size=None, model="auto"):
    """The recipe that a study of this size would ship, or that of the full spectrum."""
    lineup = Lineup(dataset, RMSE, models_of(model, dataset, RMSE), (), None, tunes_reference=True)
    recipes = lineup.recipes({"ours": bp.Exchange()})
    recipe = recipes[FULL_SPECTRUM] if size is None else recipes["ours"].with_size(size)
    return recipe.fit(dataset, 0)


def exported(dataset, size=None):
    return bp.ExportedModel.from_pipeline(fitted(dataset, size).pipeline, dataset)


def error(model, X, y):
    """The RMSE, also over samples that `predict` would refuse."""
    values = np.asarray(X)[:, model.document["channels"]]
    return RMSE.error(y, model._program.run(values).prediction[:, 0])


def conditions():
    """Each task: its name, its set, the target, and the same samples under the first condition and under the others."""
    first, values = tidy("corn_m5")
    for target in ("oil", "protein"):
        yield f"corn {target}", "corn", values[target], first, [tidy(name)[0] for name in ("corn_mp5", "corn_mp6")]
    for table, target, sample, condition, others in (
        ("wheat_instruments", "protein", "sample", "instrument", [1, 2, 3]),
        ("ternary", "water", "mixture", "temperature", [4, 11]),
    ):
        spectra, values = tidy(table)
        parts = [rows.sort_values(sample).index for _, rows in values.groupby(condition)]
        yield table, table, values[target][parts[0]], spectra.loc[parts[0]], [spectra.loc[parts[n]] for n in others]


def piecewise(old, new):
    try:
        from chemotools.adaptation import PiecewiseDirectStandardization
    except ImportError:
        return None
    # Its defaults, 51 channels and 2 components, give errors several times as large.
    return PiecewiseDirectStandardization(window_length=1, n_components=1).fit(new, X_source=old)


def transfer():
    rows = []
    for task, table, y, first, others in conditions():
        y, first = y.to_numpy(), first.to_numpy()
        for split in range(N_SPLITS):
            rng = np.random.default_rng(split)
            test, train = np.split(rng.permutation(len(y)), [len(y) // 3])
            known = bp.Dataset(first[train], y[train])
            models = {"10 bands": exported(known, 10), "full spectrum": exported(known)}
            for other in map(np.asarray, others):
                anew = RMSE.error(y[test], fitted(bp.Dataset(other[train], y[train]), model="pls").predict(other[test]))
                for paired in (rng.choice(train, N_STANDARDS, replace=False) for _ in range(N_DRAWS)):
                    old, new = bp.Dataset(first[paired], None), bp.Dataset(other[paired], y[paired])
                    moved, pds = other[test] - (new.X - old.X).mean(axis=0), piecewise(old.X, new.X)
                    for name, model in models.items():
                        errors = {
                            "as it is": error(model, other[test], y[test]),
                            "mean difference removed": error(model, moved, y[test]),
                            "piecewise": error(model, pds.transform(other[test]), y[test]) if pds else np.nan,
                            "adapt, lab values": error(model.adapt(new), other[test], y[test]),
                            "adapt, paired": error(model.adapt(new, original=old), other[test], y[test]),
                        }
                        rows.append(
                            {"model": name, "set": table, "task": task}
                            | {k: np.log(v / anew) for k, v in errors.items()}
                        )
    # The median over splits and draws, since one faulty wheat spectrum ruins the new calibration in some splits.
    by_set = pd.DataFrame(rows).groupby(["model", "set", "task"]).median().groupby(["model", "set"]).mean()
    print("The RMSE over that of tuned PLS, calibrated anew:", np.exp(by_set).round(2).to_string(), sep="\n")
    for name, means in by_set.groupby("model"):
        report(f"{name}, paired, over a new calibration", np.exp(means["adapt, paired"].mean()), at_most=1.05)
        worst = np.exp((means["adapt, paired"] - means["mean difference removed"]).max())
        report(f"{name}, paired, over removing the mean difference, worst set", worst, at_most=1.05)


def seasons():
    """Each task: its name, the calibration, and the new samples."""
    for table, target, column, value in (
        ("cassava", "tbc", "year", 2013),
        ("wheat_kernels", "protein", "split", "test"),
        ("forages", "ndf", "type", None),
        ("leaf_ely", "N", "species", None),
    ):
        spectra, values = tidy(table)
        is_new = (values[column] == (value or values[column].mode()[0])).to_numpy()
        dataset = bp.Dataset(spectra, values[target])
        yield f"{table} {target}", dataset.take(~is_new).labelled(), dataset.take(is_new).labelled()


def rest_error(model, dataset, rows):
    rest = dataset.take(~np.isin(np.arange(len(dataset.X)), rows))
    return error(model, rest.X, rest.y)


def choose():
    rng = np.random.default_rng(0)
    for task, known, new in seasons():
        for name, model in {"10 bands": exported(known, 10), "full spectrum": exported(known)}.items():
            draws = [bp.choose_samples(new, 15, model), *(rng.choice(len(new.X), 15, replace=False) for _ in range(10))]
            ours, *random = (rest_error(model.adapt(new.take(rows)), new, rows) for rows in draws)
            note = f"{error(model, new.X, new.y):.3g} as it is; {np.mean(random):.3g} with random samples"
            report(
                f"{task}, {name}, adapted with 15 chosen", ours, at_most=0.9 if "cassava" in task else None, note=note
            )
    for table, target in (
        ("tecator", "fat"),
        ("nirsoil", "Nt"),
        ("diesel", "cn"),
        ("tablets", "assay"),
        ("forages", "ndf"),
        ("wheat_kernels", "protein"),
    ):
        spectra, values = tidy(table)
        whole, ratios = bp.Dataset(spectra, values[target]).labelled(), []
        for _ in range(5):
            pool, test = (whole.take(rows) for rows in np.array_split(rng.permutation(len(whole.X)), 2))
            draws = [bp.choose_samples(pool, 30), *(rng.choice(len(pool.X), 30, replace=False) for _ in range(5))]
            ours, *random = (RMSE.error(test.y, bp.PLS().fit(pool.X[r], pool.y[r]).predict(test.X)) for r in draws)
            ratios.append(np.log(ours) - np.log(random).mean())
        report(f"{table} {target}, a first PLS of 30 chosen over 30 random", np.exp(np.mean(ratios)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (transfer, choose):
        if wanted(part.__name__):
            part()
