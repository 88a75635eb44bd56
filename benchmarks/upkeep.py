"""What `adapt` and `choose_samples` gain on samples of a new kind. It takes about two minutes of one core."""

import warnings

import numpy as np
from common import report, tidy

import bandpick as bp
from bandpick.criteria import CRITERIA
from bandpick.recipes import FULL_SPECTRUM, Lineup, models_of

RMSE = CRITERIA["rmse"]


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
    choose()
