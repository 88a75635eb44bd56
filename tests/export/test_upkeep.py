"""Validating a model, adapting it, and choosing the samples for both."""

import json
import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from back_ends import compiled, in_c, manual_evaluator
from click.testing import CliRunner
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from bandpick import Dataset, ExportedModel, FilterBank, KernelRegressor, choose_samples, load_model
from bandpick.cli._main import main
from bandpick.criteria import CRITERIA
from bandpick.export import calibrated
from bandpick.export.upkeep._bounds import alarms, error_interval
from bandpick.models.derived import GapFiller

AXIS, SLOPES = [900, 910, 920, 930], np.array([3, -2, 1, 0.5])
NOISE = 0.1


def drawn(n, seed, change=lambda X: X, truth=lambda X: X @ SLOPES, **more):
    rng = np.random.default_rng(seed)
    X = 5 + rng.normal(size=(n, 4))
    return Dataset(change(X), truth(X) + NOISE * rng.normal(size=n), axis=AXIS, target_names=["fat"], **more)


def exported(pipeline, dataset):
    """With the verdict and the intervals that a study would add."""
    document = ExportedModel.from_pipeline(pipeline.fit(dataset.X, dataset.y), dataset).document
    errors = np.random.default_rng(0).normal(size=dataset.y.shape)
    held_out = dataset.y + NOISE * errors / np.sqrt(np.mean(errors**2))
    verdict = {"outcome": "select", "metric": "rmse", "error": CRITERIA["rmse"].error(dataset.y, held_out)}
    return ExportedModel(calibrated(document | {"verdict": verdict}, dataset, held_out[None], []))


@cache
def linear():
    return exported(LinearRegression(), drawn(200, 0))


def rmse(model, dataset):
    return np.sqrt(np.mean((model.predict(dataset) - dataset.y) ** 2))


def test_validate_equals_a_hand_calculation():
    x = np.linspace(0, 10, 30)[:, None]
    model = exported(LinearRegression(), Dataset(x, x[:, 0]))
    # The errors are 1, 0, 2, 1 and 1. Their squares add up to 7, and about their mean of 1 to 2.
    samples = Dataset([[2], [4], [6], [8], [10], [5]], [1, 4, 4, 7, 9, None])
    result = model.validate(samples)
    figures = {"n": 5, "rmse": 1.4**0.5, "bias": 1, "sep": 0.5**0.5, "slope": 38 / 40, "r2": 1 - 7 / 38}
    assert result.merit.loc["validation", list(figures)].to_dict() == pytest.approx(figures) and result.outcome is None
    test = result.tests.iloc[0]
    assert [test["high"], test["low"]] == pytest.approx(np.sqrt(7 / stats.chi2.ppf([0.01, 0.99], 5)))
    assert test["sep_limit"] == pytest.approx(NOISE * stats.f.ppf(0.95, 4, 29) ** 0.5)
    assert (test["has_bias"], test["has_slope"], test["is_sep_high"]) == (True, False, True)  # t is 3.16, above 2.78
    assert [model.validate(samples, limit).outcome for limit in (0.6, 1.5, 4)] == ["fail", "unproven", "pass"]


@pytest.mark.parametrize("metric", ["rmse", "mae"])
@pytest.mark.parametrize(
    ("n", "scans", "shape"), [(5, 1, stats.norm), (20, 3, stats.norm), (20, 1, stats.laplace), (40, 1, stats.t(6))]
)
def test_a_model_that_just_misses_the_limit_seldom_passes(n, scans, shape, metric):
    samples, limit = np.repeat(np.arange(n), scans), shape.std() if metric == "rmse" else 2 * shape.expect(lb=0)
    trials = shape.rvs(size=(1500, n), random_state=0)[:, samples]
    assert np.mean([error_interval(CRITERIA[metric], 0 * one, one, samples)[2] <= limit for one in trials]) <= 0.05


def test_classes_get_the_interval_of_clopper_and_pearson(tmp_path):
    x = np.r_[np.linspace(-2, -1, 20), np.linspace(1, 2, 20)][:, None]
    known = Dataset(x, np.repeat([1, 2], 20), classes=True)
    model = ExportedModel.from_pipeline(LinearDiscriminantAnalysis().fit(x, known.y), known)
    for n_wrong, outcome in ((0, "pass"), (3, "unproven"), (12, "fail")):
        result = model.validate(Dataset(x, np.repeat(["1", "2"], [20 + n_wrong, 20 - n_wrong])), 0.1)
        assert result.tests.iloc[0][["low", "high"]].tolist() == pytest.approx(
            list(stats.binomtest(n_wrong, 40).proportion_ci())
        )
        assert result.outcome == outcome
    assert "Balanced accuracy" in result.write_report(tmp_path / "page.html").read_text(encoding="utf-8")


def test_each_target_has_its_limit_and_is_found_by_name():
    known, new = drawn(50, 0), drawn(50, 1)
    model = exported(LinearRegression(), Dataset(known.X, pd.DataFrame({"fat": known.y, "water": 2 * known.y})))
    result = model.validate(
        Dataset(new.X, pd.DataFrame({"water": 2 * new.y, "fat": new.y})), {"fat": 0.2, "water": 0.1}
    )
    assert result.tests["outcome"].tolist() == ["pass", "fail"] and result.outcome == "fail"
    biased = Dataset(new.X, model.predict(new.X) + np.array([1, -3]))
    assert model.adapt(biased).predict(known.X) == pytest.approx(model.predict(known.X) + np.array([1, -3]))


@pytest.mark.parametrize("ask", [ExportedModel.validate, ExportedModel.adapt])
def test_lab_values_of_rows_that_made_the_model_are_refused(ask, tmp_path):
    known, new, first = drawn(200, 0), drawn(30, 1), drawn(10, 2, CHANGES["bias"])
    model = load_model(linear().adapt(first).save(tmp_path / "model.json"))
    X = np.vstack([new.X, known.X[7]])
    for samples, message in (
        (known, "on 200 of these 200 spectra: samples 1, 2, 3, 4, 5 and 195 more"),
        (first, "on 10 of these 10"),
        (Dataset(known.X[:20].round(3), known.y[:20]), "of these 20"),
        (Dataset(X, X @ SLOPES), "on 1 of these 31 spectra: sample 31"),
    ):
        with pytest.raises(ValueError, match=message):
            ask(model, samples)
    assert ask(model, Dataset(X, np.r_[new.y, np.nan]))


@pytest.mark.parametrize(("n_bands", "levels"), [(1, 20), (1, 1000), (2, 30), (3, 8), (4, 1000)])
def test_new_rows_that_equal_known_ones_by_chance_are_no_copies(n_bands, levels):
    X = np.random.default_rng(0).integers(levels, size=(2200, n_bands)).astype(float)
    model = exported(LinearRegression(), Dataset(X[:200], X[:200].sum(axis=1)))
    for rows in np.split(X[200:], 10):
        assert model.validate(Dataset(rows, rows.sum(axis=1)), 1).outcome == "pass"


def test_refused_rows_are_named_and_many_of_them_prevent_a_pass():
    samples = drawn(40, 1, ids=[f"s{n}" for n in range(40)])
    for n_faulty, outcome in ((1, "pass"), (5, "unproven")):
        samples.X[:n_faulty, 0] = -9999
        result = linear().validate(samples, 0.2)
        assert (result.outcome, len(result.unanswered)) == (
            outcome,
            n_faulty,
        ) and "not predicted or counted: sample" in str(result)


def test_the_rules_of_the_control_chart():
    errors = np.array([-0.1, 3.5, -0.1, -2.5, 0.1, -2.5, *[0.1] * 9, -0.1])
    assert np.flatnonzero(alarms(errors, 1)).tolist() == [1, 5, 14]


def test_the_certificate_has_a_control_chart_if_there_are_dates_and_keeps_text_as_text(tmp_path):
    dates = pd.date_range("2024-01-01", periods=20)[::-1].strftime("%Y-%m-%d")
    samples = drawn(20, 1, name="<b>new", ids=[f"<i>{n}" for n in range(20)], fields={"date": dates})
    samples.y[0] += 1
    result = linear().validate(samples, 1)
    page = result.write_report(tmp_path / "page.html").read_text(encoding="utf-8")
    assert result.predictions["alarm"][0] and "action limit" in page and linear().checksum in page
    assert "<b>new" not in page and "<i>" not in page
    assert "action limit" not in linear().validate(drawn(20, 1)).write_report(tmp_path / "page.html").read_text("utf-8")


CHANGES = {
    "bias": lambda X: X + np.array([0.5, 0, 0, 0]),
    "bias and slope": lambda X: 0.7 * X + 1,
    "refit": lambda X: X * [0.7, 1.3, 1, 1],
}


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("remedy", CHANGES)
def test_adapt_finds_the_remedy_and_knows_its_error(remedy, paired):
    before, new = linear().checksum, drawn(2000, 2, CHANGES[remedy])
    model = linear().adapt(drawn(20, 1, CHANGES[remedy]), original=drawn(20, 1) if paired else None)
    record, (low, high) = model.adaptations[0], model.predict_interval(new).T
    assert record["remedy"] == ("mean difference removed" if paired and remedy == "bias" else remedy)
    assert record["from"] == before == linear().checksum and model.outcome == "select"
    assert rmse(model, new) < 0.2 and model.error == pytest.approx(rmse(model, new), rel=0.4)
    assert np.mean((low <= new.y) & (new.y <= high)) > 0.85 and model.check(new)["outside"].mean() < 0.05


def test_a_model_that_needs_nothing_is_mostly_left_alone():
    remedies = [linear().adapt(drawn(12, seed)).adaptations[0]["remedy"] for seed in range(1, 21)]
    assert remedies.count("no change") > 10
    assert linear().adapt(drawn(8, 1), drawn(8, 1)).adaptations[0]["remedy"] == "no change"


def test_the_range_moves_with_the_instrument():
    far = {"change": lambda X: X + 20}
    model = linear().adapt(drawn(10, 1, **far))
    assert model.check(drawn(100, 2, **far))["outside"].mean() < 0.05 and model.check(drawn(100, 2))["gross"].all()


def test_pairs_go_by_id_in_any_order_and_classes_can_be_adapted():
    known = drawn(200, 0, ids=np.arange(200))
    known = Dataset(known.X, known.y > 12.5, ids=known.ids)
    model = ExportedModel.from_pipeline(LinearDiscriminantAnalysis().fit(known.X, known.y), known)
    moved = Dataset(known.X + np.array([2, 0, 0, 0]), None, ids=known.ids.astype(str))
    assert model.adapt(moved.take([9, 3, 70, 5]), known).predict(moved).tolist() == model.predict(known).tolist()


@pytest.mark.parametrize("kind", ["kernel", "filters", "gaps"])
def test_an_adapted_model_gives_the_same_in_c_where_a_unit_sets_its_own_zero(kind, tmp_path):
    steps = {"kernel": [KernelRegressor()], "filters": [FilterBank(12, [905, 915, 925], AXIS), LinearRegression()]}
    pipeline = make_pipeline(*steps.get(kind, [GapFiller([range(4)], [range(4)]), LinearRegression()]))
    model = exported(pipeline, drawn(90, 0, truth=lambda X: X @ SLOPES + (X[:, 0] - 5) ** 2))
    model = model.adapt(drawn(15, 1, CHANGES["refit"]), drawn(15, 1)).adapt(drawn(15, 2, CHANGES["bias and slope"]))
    model, X = load_model(model.save(tmp_path / "model.json")), drawn(20, 3, CHANGES["bias and slope"]).X
    X[:3, 1] = np.nan if kind == "gaps" else X[:3, 1]
    expected = np.hstack(list(model.predict_outputs(X).values()))
    np.testing.assert_allclose([manual_evaluator()(model.document, row) for row in X], expected)
    library, inputs = compiled([model], tmp_path), np.ascontiguousarray(model._program.inputs(X))
    np.testing.assert_allclose(in_c(library.m0_evaluate, inputs, 3, None)[0], expected)
    zero = np.array([0.25])
    np.testing.assert_allclose(in_c(library.m0_evaluate, inputs, 3, zero.ctypes)[0][:, 0], expected[:, 0] - 0.25)
    assert library.m0_self_test() == 0 and len(model.adaptations) == 2


def spoilt(X):
    return np.where(np.eye(len(X), 4, -2) * [1, 0, 0, 0], -9999, X)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.adapt(drawn(2, 1)), "at least 3 samples"),
        (lambda model: model.validate(drawn(6, 1, groups=[1, 1, 1, 2, 2, 2])), "at least 3 samples"),
        (lambda model: model.validate(drawn(6, 1, lambda X: 100 * X)), "Check their units"),
        (lambda model: model.validate(drawn(6, 1), -1), "above 0"),
        (lambda model: model.adapt(Dataset(drawn(6, 1).X, None)), "no lab values"),
        (lambda model: model.validate(Dataset(drawn(6, 1).X, list("ababab"))), "holds classes"),
        (lambda model: model.adapt(drawn(6, 1), drawn(5, 1)), "no ids to pair them by"),
        (lambda model: model.adapt(drawn(3, 1, ids=list("abc")), drawn(3, 1, ids=list("abd"))), "such as 'c'"),
        (lambda model: model.adapt(Dataset(drawn(6, 1).X, range(6), axis=[900, 910, 920, 935])), "needs: 930"),
        (lambda model: model.adapt(drawn(8, 1, spoilt)), "The spectrum '3' .* nothing like the others"),
        (lambda model: choose_samples(drawn(6, 1), 7, model), "only 6 usable"),
        (lambda model: choose_samples(drawn(6, 1), 0), "at least 1"),
    ],
)
def test_samples_that_will_not_do_are_refused(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(linear())


@pytest.mark.parametrize("with_model", [False, True])
def test_choose_takes_one_scan_from_each_kind_of_sample_and_no_faulty_one(with_model):
    rng, kinds = np.random.default_rng(0), np.repeat([0, 1, 2, 3], [60, 20, 10, 10])
    X = spoilt(5 + 2 * np.eye(4)[kinds] + 0.05 * rng.normal(size=(100, 4)))
    dataset, model = Dataset(X, None, groups=np.arange(100) // 2), linear() if with_model else None
    assert kinds[choose_samples(dataset, 4, model)].tolist() == [0, 1, 2, 3]
    rows = choose_samples(dataset, 50, model)
    assert len(set(rows // 2)) == 50 and 2 not in rows


def test_the_commands_follow_a_model_through_a_new_season(tmp_path, monkeypatch):
    def bandpick(command, code=0):
        result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    monkeypatch.chdir(tmp_path)
    linear().save("model.json")
    for name, dataset in {"new": drawn(60, 1, CHANGES["bias"]), "old": drawn(60, 1)}.items():
        table = pd.DataFrame(dataset.X, [f"s{n}" for n in range(60)], AXIS).assign(fat=dataset.y)
        table.to_csv(f"{name}.csv", index_label="id")
    assert bandpick("validate model.json new.csv --max-error 0.2 --out page.html").startswith("Fail")
    bandpick("choose new.csv --n 10 --model model.json --out lab.csv")
    pd.read_csv("new.csv").merge(pd.read_csv("lab.csv")["id"]).to_csv("few.csv", index=False)
    assert "10 samples with lab values: bias" in bandpick("adapt model.json few.csv --out a.json")
    assert "10 paired samples" in bandpick("adapt model.json few.csv --original old.csv --out b.json")
    pd.read_csv("new.csv").drop(pd.read_csv("lab.csv")["row"] - 1).to_csv("rest.csv", index=False)
    for name in "ab":
        assert "adapted on 10 of these 60" in bandpick(f"validate {name}.json new.csv", 1)
        assert json.loads(bandpick(f"validate {name}.json rest.csv --max-error 0.2 --json"))["outcome"] == "pass"
    assert len(bandpick("choose new.csv --n 3").splitlines()) == 4
    before = Path("model.json").read_bytes()
    assert (
        "exists" in bandpick("adapt model.json few.csv --out model.json", 1)
        and Path("model.json").read_bytes() == before
    )


def test_a_file_of_the_last_release_can_be_validated_and_adapted():
    model = load_model(Path(__file__).with_name("model_v2.json"))
    X = model._program.range.typical_inputs(12)
    samples = Dataset(X, model.predict(X), classes=True)
    assert model.validate(samples).tests["error"].tolist() == [0]
    assert model.adapt(samples).predict(X).tolist() == samples.y.tolist()
