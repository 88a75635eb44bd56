import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from scripted import Scripted, run
from synthetic import spectra

from bandpick import (
    Dataset,
    JaccardScore,
    NogueiraScore,
    plot_critical_difference,
    plot_exec_time,
    plot_score,
    plot_score_vs_stability,
    plot_selection,
    plot_stability,
)

PLOTS = [plot_score, plot_score_vs_stability, plot_stability, plot_exec_time, plot_selection]
AXIS = np.linspace(4000, 3210, 80)
METHODS = {
    "zeta": Scripted([20, 55, 3]),
    "$x^$": Scripted(flaky=True),
    "_alpha": Scripted([0, 1, 2], fails_at=(3,)),
}
LABELS = ["zeta", r"\$x^\$*", "_alpha"]  # starred, since some of its runs fail

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.fixture(scope="module")
def result():
    return run(Dataset(*spectra(), "$x^$", axis=AXIS, unit="cm-1"), [2, 3], METHODS, stab_metrics=JaccardScore())


def artist(figure, label):
    (found,) = [child for child in figure.axes[0].get_children() if child.get_label() == label]
    return found


def legend_of(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def by_size(frame, item="mean"):
    return frame.T.groupby(level="n_features").agg(item).T


@pytest.mark.parametrize("plot", PLOTS)
def test_a_plot_is_saved_in_a_new_folder_with_names_as_typed_and_leaves_nothing_behind(result, plot, tmp_path):
    with mpl.rc_context({"svg.fonttype": "none"}):
        before = dict(mpl.rcParams)
        plot(result, save_path=tmp_path / "new" / "plot.svg")
        assert dict(mpl.rcParams) == before
    drawn = (tmp_path / "new" / "plot.svg").read_text(encoding="utf-8")
    assert all(f">{name}" in drawn for name in METHODS)
    assert pyplot.get_fignums() == []


@pytest.mark.parametrize("plot", PLOTS)
def test_a_plot_draws_on_given_axes(result, plot):
    figure, (left, right) = pyplot.subplots(1, 2)
    assert plot(result, methods="zeta", n_features=2, ax=right) is figure
    assert right.has_data()
    assert not left.has_data()
    assert len(pyplot.get_fignums()) == 1


@pytest.mark.parametrize(("item", "plot_type"), [("mean", "box"), ("median", "bar")])
def test_each_method_and_baseline_shows_its_own_scores(result, item, plot_type):
    figure = plot_score(result, item=item, plot_type=plot_type)
    expected, baselines = by_size(result.get_regression_data(), item), by_size(result.get_baseline_data(), item)
    for name, label in zip(METHODS, LABELS, strict=True):
        np.testing.assert_allclose(artist(figure, label).get_ydata(), expected.loc[name])
    for name in result.baselines:
        levels = pd.Series(artist(figure, name).get_ydata()).dropna().unique()
        np.testing.assert_allclose(levels, baselines.loc[name].unique())
    assert legend_of(figure) == [*LABELS, *result.baselines, "no result"]


def test_boxes_span_the_quartiles(result):
    (box,) = plot_score(result, methods="zeta", n_features=2).axes[0].patches
    quartiles = np.quantile(result.get_regression_data(method="zeta", n_features=2), [0.25, 0.75])
    np.testing.assert_allclose(box.get_bbox().intervaly, quartiles)


def test_a_method_keeps_its_colour_in_every_plot(result):
    color = artist(plot_score(result), "_alpha").get_color()
    assert color != artist(plot_score(result), "zeta").get_color()
    for plot in PLOTS[:-1]:
        assert artist(plot(result, methods="_alpha"), "_alpha").get_color() == color
    assert to_hex(artist(plot_selection(result, 2, methods="_alpha"), "_alpha").get_facecolor()[0]) == color


def test_errors_far_apart_get_a_logarithmic_scale(result):
    assert plot_score(result).axes[0].get_yscale() == "log"
    X, y = spectra()
    classes = run(Dataset(X, y > 1), [2], METHODS, 2)
    assert plot_score(classes).axes[0].get_yscale() == "linear"
    assert plot_score(classes).axes[0].get_ylabel() == "Accuracy score (higher is better)"


def test_times_stability_and_chance_are_those_of_the_tables(result):
    seconds = by_size(result.get_measurement_data()).loc["zeta"]
    np.testing.assert_allclose(artist(plot_exec_time(result), "zeta").get_ydata(), seconds)
    chance = result.get_stability_data(method="zeta", n_features=2, item="chance").iloc[0, 0]
    figure = plot_stability(result, n_features=2, methods="zeta")
    assert artist(figure, "zeta").get_ydata() == [1]
    assert artist(figure, "chance").get_ydata()[0] == chance
    figure = plot_score_vs_stability(result, 2, methods="zeta")
    error = result.get_regression_data(method="zeta", n_features=2).mean(axis=None)
    np.testing.assert_allclose(artist(figure, "zeta").get_xydata(), [[1, error]])
    assert artist(figure, "stability by chance").get_x() == chance


def test_selections_stand_at_their_wavenumbers_beside_their_names(result):
    figure = plot_selection(result, 2)
    ax = figure.axes[0]
    assert ax.xaxis_inverted()
    assert ax.get_xlabel() == "Wavenumber (cm⁻¹)"
    bars = [path.get_extents() for path in artist(figure, "zeta").get_paths()]
    assert [bar.intervalx.mean() for bar in bars] == pytest.approx(AXIS[[20, 55]])
    beside = [label.get_text() for label in ax.get_yticklabels() if bars[0].containsy(label.get_position()[1])]
    assert beside == ["zeta"]
    # The shares are of the runs that succeeded, so they add up to the size.
    heights = [path.get_extents().height for path in artist(figure, LABELS[1]).get_paths()]
    assert sum(heights) / bars[0].height == pytest.approx(2)


def test_selected_features_are_named_and_fifteen_methods_differ(tmp_path):
    X, y = spectra()
    named = Dataset(pd.DataFrame(X).add_prefix("ndvi_"), y)
    methods = {f"method {i}": Scripted([21, 55]) for i in range(15)}
    many = run(named, [2], methods, 2, stab_metrics=NogueiraScore())
    ax = plot_selection(many, plot_type="heatmap", save_path=tmp_path / "heatmap.svg").axes[0]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["ndvi_21", "ndvi_55"]
    figure = plot_stability(many)
    assert len({(artist(figure, name).get_color(), artist(figure, name).get_marker()) for name in methods}) == 15


def test_the_critical_difference_diagram_joins_what_is_not_told_apart(tmp_path):
    data = [Dataset(*spectra(seed=seed), f"set {seed}") for seed in range(7)]
    methods = {"poor": Scripted([0, 1]), "good": Scripted([20, 55]), "twin": Scripted([20, 55])}
    ax = plot_critical_difference(run(data, [2], methods, 1), save_path=tmp_path / "ranks.svg").axes[0]
    assert [text.get_text() for text in ax.texts] == ["good (1.50)", "twin (1.50)", "poor (3.00)"]
    (bar,) = [line for line in ax.lines if line.get_linewidth() == 3]
    assert bar.get_xdata() == pytest.approx([1.5, 1.5], abs=0.05)


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        (plot_score, {"methods": ["CARS"]}, "'CARS'.*zeta"),
        (plot_score, {"methods": []}, "methods is empty"),
        (plot_score, {"n_features": 7}, "n_features 7"),
        (plot_score, {"plot_type": "heatmap"}, "plot_type must be 'box' or 'bar'"),
        (plot_exec_time, {"item": "max"}, "item must be"),
        (plot_stability, {"stability_metric": "deng_score"}, "jaccard_score"),
        (plot_selection, {"dataset": "corn"}, "dataset 'corn'"),
    ],
)
def test_wrong_arguments_are_refused_by_name_before_a_figure_opens(result, plot, options, message):
    with pytest.raises(ValueError, match=message):
        plot(result, **options)
    assert pyplot.get_fignums() == []


def test_stability_that_was_not_measured_is_asked_for():
    with pytest.raises(ValueError, match=r"no stability_metric: give benchmark\(\) one"):
        plot_stability(run(Dataset(*spectra()), [2], METHODS, 1))
