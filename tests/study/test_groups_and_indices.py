import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from synthetic import PLAIN

from bandpick import Advice, Dataset, StepwiseSelection, recommend

rng = np.random.default_rng(0)
NAMES = [f"{band}_t{date:02}" for band in ("red", "nir") for date in range(1, 9)]
DATES = [name[-3:] for name in NAMES]
CROPS = np.repeat(["maize", "rice", "soy"], 30)
SERIES = pd.DataFrame(rng.normal(0, 0.2, (90, 16)), columns=NAMES)
SERIES["nir_t03"] += 2.0 * (CROPS == "maize")
SERIES["red_t06"] += 2.0 * (CROPS == "rice")


@pytest.mark.parametrize("methods", [None, [StepwiseSelection(LinearDiscriminantAnalysis())]])
def test_dates_are_chosen_whole_and_a_stepwise_search_runs_once_per_split(methods, monkeypatch, tmp_path):
    searches, fit = [], StepwiseSelection.fit

    def counted(self, X, y, custom_feature_names=None, groups=None):
        searches.append(self.k_groups)
        return fit(self, X, y, custom_feature_names, groups)

    monkeypatch.setattr(StepwiseSelection, "fit", counted)
    advice = recommend(Dataset(SERIES, CROPS), (1, 2, 4), methods, select="dates", **PLAIN | {"model": "lda"})
    advice = Advice.load(advice.store(tmp_path / "study"))
    assert searches == ([4] * 5 + [2] if methods else [])
    assert (advice.outcome, advice.n_bands, list(advice.bands)) == ("select", 2, ["t03", "t06"])
    assert list(advice.channels) == ["red_t03", "red_t06", "nir_t03", "nir_t06"]
    assert advice.headline.startswith("Select 2 dates")
    assert list(advice.model.predict(SERIES[advice.channels])) == list(CROPS)
    frame = advice.results.to_frame(baselines=True).query("method == 'evenly spaced' and run == 0")
    assert frame["features"].iloc[1] == (2, 6, 10, 14)


def test_gaps_are_filled_from_the_dates_that_the_model_keeps():
    cloudy = SERIES.mask(np.tile(np.random.default_rng(1).random((90, 8)) < 0.05, 2))
    advice = recommend(Dataset(cloudy, CROPS), 3, fgroups=DATES, **PLAIN)
    assert {"t03", "t06"} <= set(advice.bands)
    assert len(advice.channels) == 6
    predicted = advice.model.predict(cloudy[advice.channels])
    assert list(predicted) == list(advice.pipeline.predict(cloudy))
    assert (predicted == CROPS).mean() > 0.85
    with pytest.raises(ValueError, match="gaps"):
        recommend(Dataset(cloudy, CROPS), 3, fgroups=DATES, preprocessing="snv", **PLAIN)


def test_single_columns_with_gaps_can_be_selected_too():
    cloudy = SERIES.mask(np.random.default_rng(1).random(SERIES.shape) < 0.03)
    advice = recommend(Dataset(cloudy, CROPS), 2, "exchange", **PLAIN)
    assert list(advice.bands) == ["red_t06", "nir_t03"]
    assert list(advice.model.predict(cloudy)) == list(advice.pipeline.predict(cloudy))


@pytest.mark.parametrize("kind", ["ndi", "ratio"])
def test_a_planted_index_is_found_and_exported(kind, tmp_path):
    generator = np.random.default_rng(2)
    X = generator.uniform(0.2, 0.8, (60, 30)) * generator.uniform(0.5, 2, (60, 1))
    index = (X[:, 20] - X[:, 7]) / (X[:, 20] + X[:, 7]) if kind == "ndi" else X[:, 20] / X[:, 7]
    dataset = Dataset(X, 3 * index + generator.normal(0, 0.01, 60), axis=400.0 + 10 * np.arange(30))
    advice = Advice.load(recommend(dataset, (1, 2), indices=kind, **PLAIN).store(tmp_path / "study"))
    assert (advice.outcome, advice.n_bands, list(advice.channels)) == ("select", 1, [470, 600])
    assert sorted(advice.indices[0]) == [470, 600]
    np.testing.assert_allclose(advice.model.predict(X), 3 * index, atol=0.02)


def test_a_series_answers_which_bands_which_layers_and_how_early(tmp_path):
    series = SERIES.assign(**{f"blue_t{date:02}": rng.normal(size=90) for date in range(1, 9)})
    series["nir_t06"] += 2.0 * (CROPS == "rice")

    def advised(select, sizes=None):
        advice = recommend(Dataset(series, CROPS), sizes, margin=0.1, select=select, **PLAIN | {"model": "lda"})
        advice.write_report(tmp_path / "report.html")
        return Advice.load(advice.store(tmp_path / select))

    bands, both, earliest = advised("bands"), advised("both", (1, 2, 6)), advised("earliest")
    assert (list(bands.bands), bands.headline[:13]) == (["nir"], "Select 1 band")
    assert list(both.channels) == ["nir_t03", "nir_t06"]
    assert "nir on t03, t06" in " ".join(both.verdict)
    assert (earliest.n_bands, len(earliest.candidates), len(earliest.channels)) == (6, 8, 18)
    assert "up to t06" in " ".join(earliest.verdict)


def test_a_feature_without_a_date_can_be_chosen_beside_dates(tmp_path):
    table = SERIES.assign(height=(CROPS == "rice") + rng.normal(0, 0.05, 90), red_t06=SERIES["red_t05"] ** 2)
    advice = recommend(Dataset(table, CROPS), 2, **PLAIN | {"model": "lda"})
    assert set(advice.bands) == {"t03", "height"}
    assert "2 dates and other features" in advice.write_report(tmp_path / "report.html").read_text()
    with pytest.raises(ValueError, match="needs a time series"):
        recommend(Dataset(SERIES.to_numpy(), CROPS), select="dates")
