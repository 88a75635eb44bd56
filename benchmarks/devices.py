"""Filters that are designed for real units, and bands that carry over to another instrument. About 100 s of one core.

To run one part, name it: `filters` or `standards`. The units here are simulated by numerical integration, with no code
of bandpick's. The comparison with piecewise direct standardisation needs chemotools.
"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from common import report, tidy, wanted
from leaderboard import tuned_pls
from scipy.interpolate import interp1d
from upkeep import error

import bandpick as bp
from bandpick.criteria import CRITERIA
from bandpick.models.variation import Standards
from bandpick.recipes import FULL_SPECTRUM, Lineup, models_of
from bandpick.selectable import Filters

RMSE = CRITERIA["rmse"]
TASKS = (
    *(f"corn_m5 {target}" for target in ("moisture", "oil", "protein")),
    *("tecator fat", "wheat_kernels protein", "gasoline octane", "diesel cn", "nirsoil Nt", "tablets assay"),
    *("cassava tbc", "leaf_ely N"),
)
N_SPLITS, MOST_TRAINING_ROWS, MOST_TEST_ROWS = 3, 300, 150
N_FILTERS, N_UNITS, N_ZEROED, N_STANDARDS = 6, 100, 5, 10
CENTRE, GAIN, NOISE = 0.05, 0.005, 1e-4  # the first is a share of the width
TOLERANCES = {"centre": f"{CENTRE:.0%}", "width": 0, "gain": GAIN, "offset": 0}


def unit_readings(X, axis, centres, width, is_absorbance, rng):
    """By unit, row and filter."""
    offsets = np.linspace(-1.5, 1.5, 61) * width
    response = 0.5 ** ((2 * offsets / width) ** 2)
    light = interp1d(axis, 10**-X if is_absorbance else X, bounds_error=False)
    units = []
    for _ in range(N_UNITS):
        seen = light(rng.normal(centres, CENTRE * width)[:, None] + offsets)
        passed = np.nansum(seen * response, axis=2) / (~np.isnan(seen) @ response)
        units.append((-np.log10(passed) if is_absorbance else passed) * rng.normal(1, GAIN, len(centres)))
    return np.array(units) + rng.normal(0, NOISE, np.shape(units))


def on_units(fit, train, test, width, is_absorbance):
    """The RMSE on units that are not zeroed, and on those that are."""
    rng, centres = np.random.default_rng(0), fit.filter_bank.centres_[fit.columns]
    readings = unit_readings(np.vstack([test.X, train.X]), train.axis, centres, width, is_absorbance, rng)
    predicted = fit.model.predict(readings.reshape(-1, len(centres))).reshape(N_UNITS, -1)
    predicted, fitted = np.split(predicted, [len(test.X)], axis=1)
    zeros = rng.permuted(fitted - train.y, axis=1)[:, :N_ZEROED].mean(axis=1, keepdims=True)
    return [np.sqrt(np.mean((np.maximum(one, 0) - test.y) ** 2)) for one in (predicted, predicted - zeros)]


def filters():
    rows = []
    for task in TASKS:
        table, target = task.split()
        spectra, others = tidy(table)
        spectra = spectra[others[target].notna()].drop_duplicates()
        dataset, is_absorbance = bp.Dataset(spectra, others.loc[spectra.index, target].to_numpy()), table != "leaf_ely"
        width, kind = np.ptp(dataset.axis) / 70, "absorbance" if is_absorbance else "light"
        device, units, _ = Filters(fwhm=width, spectra=kind, tolerances=TOLERANCES, noise=NOISE).built(dataset, ())
        lineup = Lineup(dataset, RMSE, models_of("auto", dataset, RMSE), device)
        ideal = lineup.candidate(bp.TaughtSearch()).with_size(N_FILTERS)
        for split in range(N_SPLITS):
            order, memo = np.random.default_rng(split).permutation(len(dataset.X)), {}
            train, test = np.split(order, [min(int(0.75 * len(order)), MOST_TRAINING_ROWS)])
            train, test = dataset.take(train), dataset.take(test[:MOST_TEST_ROWS])
            repeated = test.take(np.resize(np.arange(len(test.X)), max(len(test.X), 300)))
            errors = {}
            for name, designed_for in {
                "ideal": None,
                "unzeroed": units,
                "zeroed": replace(units, zeroed=N_ZEROED),
            }.items():
                fit = replace(ideal, units=designed_for).fit(train, split, memo)
                errors[name, "promised"] = RMSE.error(repeated.y, fit.predict(repeated.X))
                errors[name, "unzeroed"], errors[name, "zeroed"] = on_units(fit, train, test, width, is_absorbance)
            reference = RMSE.error(test.y, tuned_pls(train).fit(train, 0).predict(test.X))
            rows.append(np.log(pd.Series(errors, name=task) / reference))
    logs = pd.DataFrame(rows).groupby(level=0).mean().rename_axis(columns=["designed for", "units"])
    print("The RMSE over that of tuned PLS on the spectrometer:", np.exp(logs).round(2).to_string(), sep="\n")
    print(np.exp(logs.mean()).unstack().round(2).to_string())
    for name, most in (("unzeroed", 2.5), ("zeroed", 1.65)):
        report(f"designed filters on {name} units", np.exp(logs[name, name].mean()), at_most=most)
        off = np.exp(logs[name, "promised"] - logs[name, name]) - 1
        report(
            f"the promise for {name} units is off by, at most", off.abs().max(), at_most=0.2, note=off.abs().idxmax()
        )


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


def standards():
    rows = []
    for task, table, y, first, others in conditions():
        y, first = y.to_numpy(), first.to_numpy()
        for split in range(N_SPLITS):
            rng, memo = np.random.default_rng(split), {}
            test, train = np.split(rng.permutation(len(y)), [len(y) // 3])
            known = bp.Dataset(first[train], y[train])
            lineup = Lineup(known, RMSE, models_of("auto", known, RMSE), tunes_reference=True)
            recipes = lineup.recipes({"ours": bp.TaughtSearch()})
            recipes = {"10 bands": recipes["ours"].with_size(10), "full spectrum": recipes[FULL_SPECTRUM]}
            plain = {name: recipe.fit(known, 0, memo).pipeline for name, recipe in recipes.items()}
            plain = {name: bp.ExportedModel.from_pipeline(pipeline, known) for name, pipeline in plain.items()}
            for other in map(np.asarray, others):
                there, paired = bp.Dataset(other[train], y[train]), rng.choice(train, N_STANDARDS, replace=False)
                old, new, X = first[paired], other[paired], other[test]
                pls, pds = RMSE.error(y[test], tuned_pls(there).fit(there, 0).predict(X)), piecewise(old, new)
                anew = RMSE.error(y[test], recipes["full spectrum"].fit(there, 0).predict(X))
                for name, model in plain.items():
                    designed = replace(recipes[name], standards=Standards(old, new)).fit(known, 0, memo)
                    adapted = model.adapt(bp.Dataset(new, None), original=bp.Dataset(old, None))
                    errors = {
                        "as it is": error(model, X, y[test]),
                        "piecewise": error(model, pds.transform(X), y[test]) if pds else np.nan,
                        "mean difference removed": error(model, X - (new - old).mean(axis=0), y[test]),
                        "adapt": error(adapted, X, y[test]),
                        "standards": RMSE.error(y[test], designed.predict(X)),
                        "tuned PLS, anew": pls,
                    }
                    rows.append(
                        {"model": name, "set": table, "task": task} | {k: np.log(v / anew) for k, v in errors.items()}
                    )
    # The median over splits, since one faulty wheat spectrum ruins the new calibration in some.
    logs = pd.DataFrame(rows).groupby(["model", "set", "task"]).median().groupby(["model", "set"]).mean()
    print(
        "The RMSE over that of the tuned full spectrum, calibrated anew:", np.exp(logs).round(2).to_string(), sep="\n"
    )
    print(np.exp(logs.groupby("model").mean()).round(2).to_string())
    for name, means in logs.groupby("model"):
        report(f"{name} with standards, over a new calibration", np.exp(means["standards"].mean()), at_most=1.05)
        worst = np.exp((means["standards"] - means["mean difference removed"]).max())
        report(f"{name} with standards, over removing the mean difference, worst set", worst, at_most=1.05)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (filters, standards):
        if wanted(part.__name__):
            part()
