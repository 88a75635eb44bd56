import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

from bandpick import Dataset, Exchange
from bandpick.criteria import criterion_for
from bandpick.models.sensors import filter_bank
from bandpick.recipes import FULL_SPECTRUM, Lineup, models_of
from bandpick.selectable import automatic_filters
from bandpick.selectors.indices import IndexSearch

AXIS = np.linspace(1000, 1400, 41)


def spectra(n_rows=60, scatter=0.0, seed=0):
    """Three peaks, of which the first is the target, times a gain for each row."""
    rng = np.random.default_rng(seed)
    amounts = rng.uniform(1, 2, size=(n_rows, 3))
    peaks = np.exp(-(((AXIS - np.array([[1100], [1200], [1300]])) / 30) ** 2))
    X = amounts @ peaks + 30 * np.cos(AXIS / 100) + 0.01 * rng.normal(size=(n_rows, len(AXIS)))
    return X * np.exp(scatter * rng.normal(size=(n_rows, 1))), amounts[:, 0]


def recipes(dataset, model="auto", **parts):
    criterion = criterion_for(None, dataset.classes)
    lineup = Lineup(dataset, criterion, models_of(model, dataset, criterion), tunes_reference=True, **parts)
    return lineup.recipes({"Exchange": Exchange()})


def reference(dataset, model="auto", **parts):
    return recipes(dataset, model, **parts)[FULL_SPECTRUM].fit(dataset, 0)


@pytest.mark.parametrize("model", [None, "auto", Ridge(1e-3)])
def test_the_reference_corrects_scatter(model):
    fitted = reference(Dataset(*spectra(scatter=0.4), axis=AXIS), model)
    X, y = spectra(scatter=0.4, seed=1)
    assert np.sqrt(np.mean((fitted.predict(X) - y) ** 2)) < 0.02


def test_the_reference_is_the_studys_own_model_only_where_that_beats_the_blend():
    X, y = spectra(100)
    noise = np.random.default_rng(0).normal(size=X.shape)
    tree = DecisionTreeRegressor(max_depth=1)
    assert reference(Dataset(X, y, axis=AXIS), tree).name.startswith("a blend")
    assert reference(Dataset(noise, 1.0 * (noise[:, 3] > 0), axis=AXIS), tree).name == "DecisionTreeRegressor"


def test_the_reference_keeps_the_users_preprocessing_among_its_choices():
    X, new = np.random.default_rng(0).uniform(-9, 9, size=(2, 60, 30))
    dataset, wave = Dataset(X, np.sin(X).sum(axis=1)), FunctionTransformer(np.sin)
    assert reference(dataset, preprocessing=(wave,)).predict(new) == pytest.approx(np.sin(new).sum(axis=1), abs=1e-3)


def test_the_reference_takes_classes_in_groups():
    (X, y), (X_new, y_new) = spectra(90), spectra(seed=1)
    dataset = Dataset(X, np.where(abs(y - 1.5) < 0.25, "middle", "end"), axis=AXIS, groups=np.arange(90) // 3)
    assert np.mean(reference(dataset).predict(X_new) == np.where(abs(y_new - 1.5) < 0.25, "middle", "end")) > 0.8


@pytest.mark.parametrize(("scatter", "is_corrected"), [(0.0, False), (0.4, True)])
def test_the_bands_get_preprocessing_only_if_it_clearly_helps(scatter, is_corrected):
    X, y = spectra(scatter=scatter)
    dataset = Dataset(X, y + np.random.default_rng(1).normal(0, 0.03, 60), axis=AXIS)  # no correction removes this
    fitted = recipes(dataset, preprocessing=None)["Exchange"].with_size(3).fit(dataset, 0)
    assert bool(fitted.recipe.preprocessing) == is_corrected
    assert len(fitted.columns) == 3


def test_few_filters_get_no_derivative():
    dataset = Dataset(*spectra(scatter=0.4), axis=AXIS)
    device = (filter_bank(dataset, 150)[0].fit(dataset.X),)
    assert [one.preprocessing for one in recipes(dataset, device=device, preprocessing=None)["Exchange"].options] == [
        ()
    ]


@pytest.mark.parametrize(
    "axis",
    [np.arange(1100, 2500, 2.0), np.linspace(4000, 600, 235), np.r_[400:1350:5, 1450:1800:5] / 1000, AXIS],
    ids=["even", "descending", "gap", "coarse"],
)
def test_automatic_filters_lie_where_the_spectrum_was_measured(axis):
    widths, centres = automatic_filters(axis)
    assert len(set(widths)) > 1
    assert (np.diff(centres) > 0).all()
    assert (centres - widths >= axis.min() - 1e-9).all()
    assert (centres + widths <= axis.max() + 1e-9).all()
    dataset = Dataset(np.random.default_rng(0).normal(size=(5, len(axis))), np.arange(5.0), axis=axis)
    assert filter_bank(dataset, widths, centres)[1] == []


def test_too_few_channels_for_filters_are_refused():
    with pytest.raises(ValueError, match="too few"):
        automatic_filters(np.array([400.0, 500, 600, 700]))


def test_automatic_preprocessing_goes_with_indices():
    dataset, criterion = Dataset(*spectra(scatter=0.4), axis=AXIS), criterion_for(None, False)
    lineup = Lineup(dataset, criterion, models_of("auto", dataset, criterion), preprocessing=None)
    fitted = lineup.candidate(IndexSearch(1, "ndi")).with_size(2).fit(dataset, 0)
    assert np.corrcoef(fitted.predict(dataset.X), dataset.y)[0, 1] > 0.9


def test_a_model_of_the_square_root_is_named():
    X, y = spectra()
    fitted = recipes(dataset := Dataset(X, y**2, axis=AXIS), "pls:sqrt")["Exchange"].with_size(4).fit(dataset, 0)
    assert fitted.name.endswith("components of the target's square root")
    assert fitted.predict(X) == pytest.approx(y**2, abs=0.1)
