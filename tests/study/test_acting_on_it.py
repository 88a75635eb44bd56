"""Limits, what is shipped after each outcome, and judging a stored study anew."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scripted import Scripted
from synthetic import PLAIN

from bandpick import Advice, Dataset, load_model, recommend
from bandpick.benchmarking.plan._splits import run_seeds
from bandpick.cli import main
from bandpick.recipes import Recipe
from bandpick.study import _rounds

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 6))
# With the first 1, 2 and all 6 columns, the errors are about 2.3, 1.1 and 0.5.
Y = 20 + X @ [4, 2, 0.5, 0.5, 0.5, 0.5] + 0.5 * RNG.normal(size=300)
AXIS = 900 + 10 * np.arange(6)
DATA = Dataset(X, Y, axis=AXIS, target_names=["fat"])


def advise(dataset=DATA, **options):
    return recommend(dataset, **{"sizes": (1, 2), "methods": [Scripted([0, 1, 2])]} | PLAIN | options)


@pytest.mark.parametrize(
    ("limit", "outcome", "n_needed"),
    [(3, "select", 1), (1.5, "select", 2), (0.7, "keep_full_spectrum", 6), (0.3, "out_of_reach", 6)],
)
def test_the_model_file_is_what_the_verdict_recommends(limit, outcome, n_needed, tmp_path):
    advice = Advice.load(advise(max_error=limit, target_unit="%", product="pork & beef").store(tmp_path / "study"))
    model = load_model(path := advice.write_model(tmp_path / "model.json"))
    assert (advice.outcome, model.outcome, len(model.channels)) == (outcome, outcome, n_needed)
    assert model.error == (advice.error if outcome == "select" else advice.full_error)
    assert f"at most {limit} %" in advice.headline
    page = advice.write_report(tmp_path / "report.html").read_text("utf-8")
    assert hashlib.sha256(path.read_bytes()).hexdigest() in page
    assert "pork &amp; beef" in page
    within = np.quantile(np.abs(model.predict(X) - Y), 0.95)
    assert advice.targets.loc["fat", "within"] == pytest.approx(within, rel=0.15)


def test_each_target_has_its_own_limit():
    both = Dataset(X, pd.DataFrame({"fat": Y, "ash": 100 * X[:, 0] + RNG.normal(size=300)}), axis=AXIS)
    advice = advise(both, max_error={"ash": 50, "fat": 1.5})
    assert advice.n_bands == 2
    assert advice.targets["error"].tolist() == pytest.approx([1.25**0.5, 1], rel=0.15)
    assert "the RMSE is {:.2f} for fat and".format(advice.targets.loc["fat", "error"]) in advice.verdict[1]
    assert advise(both, max_error={"ash": 0.5, "fat": 5}).outcome == "out_of_reach"
    for wrong in (1.5, {"fat": 1.5}, {"fat": 1, "salt": 1}):
        with pytest.raises(ValueError, match="one limit for each target.*fat, ash"):
            advise(both, max_error=wrong)


def test_an_inconclusive_verdict_names_a_choice_a_chance_and_a_number_of_samples():
    few = DATA.take(np.arange(40))
    advice = advise(few, sizes=4, methods=[Scripted([0, 1, 2, 3])], margin=0.8)
    assert advice.outcome == "inconclusive"
    assert 0.05 < advice.chance < 0.95
    assert advice.samples_needed > 40
    assert f"4 bands, with a {advice.chance:.0%} chance" in advice.headline.replace("an ", "a ")
    assert f"About {advice.samples_needed} samples" in str(advice).replace("\n", " ")


def test_a_selection_that_probably_fails_is_not_the_best_choice():
    few = DATA.take(np.arange(40))
    advice = advise(few, sizes=2, max_error=1.05 * advise(few, sizes=2).error_interval[0])
    assert (advice.outcome, advice.candidates["standing"].item()) == ("keep_full_spectrum", "unclear")
    assert 0.05 < advice.chance < 0.25
    assert len(advice.recommended_model.channels) == 6


def test_a_test_set_that_contradicts_the_verdict_changes_the_outcome():
    is_test = np.arange(300) >= 200
    varied = X * np.where(is_test[:, None], [1, 1, 5, 5, 5, 5], 1)  # the other columns matter more there
    y = Y + (varied - X) @ np.full(6, 0.5)
    assert advise(Dataset(X, Y, test=is_test), max_error=1.6).outcome == "select"
    advice = advise(Dataset(varied, y, test=is_test), max_error=1.6)
    assert (advice.outcome, advice.chance < 0.01) == ("keep_full_spectrum", True)
    assert "test set does not confirm" in advice.headline
    limit = advice.error * 1.02
    assert advise(DATA.take(~is_test), max_error=limit).outcome != "select"
    assert advise(Dataset(varied, y, test=is_test), max_error=limit).chance < 0.01


def test_a_close_call_gets_more_splits_and_another_requirement_refits_only_the_last_models(tmp_path, monkeypatch):
    monkeypatch.setattr(_rounds, "_RUNS", (5, 10))
    clear = advise(n_runs=None, max_error=1.6)
    assert (clear.settings["n_runs"], clear.findings.is_close_call) == (5, False)
    close = advise(n_runs=None, max_error=clear.error_interval[1], store=tmp_path / "study")
    assert close.results.n_runs == close.settings["n_runs"] == 10

    fitted, fit = [], Recipe.fit
    monkeypatch.setattr(
        Recipe, "fit", lambda self, rows, *more: fitted.append((self, len(rows.X))) or fit(self, rows, *more)
    )
    anew = advise(n_runs=None, max_error=3, store=tmp_path / "study")
    assert (anew.n_bands, anew.results.n_runs) == (1, 10)
    assert [n_rows for recipe, n_rows in fitted if recipe.selector] == [300]


def test_the_headline_counts_what_must_be_measured():
    wide = np.cumsum(RNG.normal(size=(60, 40)), axis=1)
    corrected = (wide - wide.mean(axis=1, keepdims=True)) / wide.std(axis=1, keepdims=True)
    dataset = Dataset(wide, corrected[:, 20], axis=np.arange(40))
    advice = advise(dataset, sizes=1, methods="exchange", fwhm=3, preprocessing="snv", max_error=0.5)
    assert advice.findings.n_inputs > 30
    assert f"{advice.findings.n_inputs} filters must be measured" in advice.headline


def test_the_folder_follows_the_verdict_as_the_requirement_changes(tmp_path):
    pd.DataFrame(X, columns=AXIS).assign(fat=Y, noise=RNG.normal(size=300)).to_csv(tmp_path / "meat.csv", index=False)

    def files(options, folder="study"):
        quick = f"run {tmp_path}/meat.csv --sizes 2 --methods exchange --runs 5 --model pls --reference same"
        result = CliRunner().invoke(main, f"{quick} --out {tmp_path / folder} {options}", catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return {path.name: len(load_model(path).channels) for path in (tmp_path / folder).glob("[bm]*.json")}

    assert files("--target fat --max-error 0.7") == {"model.json": 6, "best-candidate.json": 2}
    assert files("--target fat --max-error fat=2") == {"model.json": 2}
    assert files("--target noise", "noise") == {}


def test_candidates_that_are_outdone_stop_after_one_pass_and_the_settings_still_repeat_the_study(tmp_path):
    methods = [(Scripted([0, 1, 2, 3, 4, 5]), "good"), (Scripted([5, 4, 3, 2, 1, 0]), "bad")]
    advice = advise(sizes="auto", methods=methods, n_runs=10, max_error=1.5, store=tmp_path / "study")
    runs = (
        Advice.load(tmp_path / "study")
        .results.to_frame()
        .query("status == 'done'")
        .groupby(["method", "n_features"])
        .size()
    )
    assert (runs["good"] == 10).all()
    assert runs["bad"].tolist() == [5, 5, 5, 5, 5, 10]  # with all six columns, the two are the same
    assert advice.error == advise(sizes=[*range(1, 7)], methods=methods[:1], n_runs=10, max_error=1.5).error
    assert recommend(DATA, **advice.settings | {"methods": methods}, verbose=False).to_dict() == advice.to_dict()


def test_a_stopped_candidate_goes_on_if_the_leader_was_only_lucky_in_the_first_pass():
    class Lucky(Scripted):
        def fit(self, X, y):
            self.columns = [0, 1, 2, 3, 4, 5] if self.random_state in run_seeds(0, 5) else [5, 4, 3, 2, 1, 0]
            return super().fit(X, y)

    methods = [(Lucky(), "lucky"), (Scripted([0, 2, 1, 3, 4, 5]), "steady")]
    advice = advise(sizes="auto", methods=methods, n_runs=10, max_error=3)
    assert advice.candidates.query("method == 'steady' and size == 2")["standing"].item() == "within limit"
    assert advice.results.to_frame().query("method == 'steady'").groupby("n_features").size().tolist()[:3] == [10] * 3
    first_pass = advise(sizes="auto", methods=methods, n_runs=5).candidates.set_index(["method", "size"])["error"]
    assert first_pass["lucky", 2] < 0.6 * first_pass["steady", 2]


@pytest.mark.parametrize(
    ("taught", "cars", "sizes"), [([0, 1, 2, 3], [3, 2, 1, 0], [4, 6]), ([5, 4, 3, 2], [0, 1, 2, 3], [1, 2, 3, 4, 6])]
)
def test_cars_gets_all_sizes_of_a_round_only_if_it_leads_at_the_last(monkeypatch, tmp_path, taught, cars, sizes):
    scripted = {"TaughtSearch": Scripted([*dict.fromkeys([*taught, *range(6)])]), "CARS": Scripted([*cars, 4, 5])}
    monkeypatch.setattr("bandpick.study._study.selectors_of", lambda names: scripted)
    advise(sizes="auto", methods=None, max_error=1.5, store=tmp_path / "study")
    advice = Advice.load(tmp_path / "study")
    assert sorted(advice.candidates.query("method == 'CARS'")["size"]) == sizes
    assert advice.n_bands == 2
    advice.write_report(tmp_path / "report.html")
    assert ("and of CARS at 4." in (tmp_path / "report.html").read_text(encoding="utf-8")) == (2 not in sizes)
