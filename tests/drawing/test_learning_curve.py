import numpy as np
import pytest
from matplotlib import pyplot
from mlxtend.plotting import plot_sequential_feature_selection
from sklearn.linear_model import Ridge

from bandpick.ffgs import Plateau, StepwiseSelection, plot_learning_curve

X = np.random.default_rng(0).normal(size=(30, 5))
y = 3 * X[:, 2] + X[:, 0]
NAMES = ["$x^$", "b", "c", "d", "e"]


def step_names(ax):
    return [label.get_text() for label in ax.child_axes[0].get_xticklabels()]


def test_it_shows_the_scores_their_band_the_steps_and_the_stop(tmp_path):
    selector = StepwiseSelection(Ridge(), "parsimonious", custom_early_stop=Plateau(patience=1)).fit(X, y, NAMES)
    (ax,) = plot_learning_curve(selector, save_path=tmp_path / "new" / "curve.png").axes
    metrics = selector.get_metric_dict()
    assert ax.lines[0].get_xydata().tolist() == [[k, entry["avg_score"]] for k, entry in metrics.items()]
    assert ax.collections[0].get_paths()[0].vertices[:, 1].min() == metrics[1]["avg_score"] - metrics[1]["std_err"]
    assert ax.lines[1].get_xydata().tolist() == [[2, selector.k_score_]]
    assert step_names(ax)[:2] == ["+ c", r"+ \$x^\$"]
    assert selector.stop_reason_ in ax.get_title("left")
    assert (tmp_path / "new" / "curve.png").stat().st_size


def test_a_backward_search_reads_from_left_to_right_on_the_callers_axes():
    metrics = StepwiseSelection(Ridge(), direction="backward", cv=0).fit(X, y, fgroups=list("abcbb")).get_metric_dict()
    figure, ax = pyplot.subplots()
    assert plot_learning_curve(metrics, fgroups=list("abcbb"), ax=ax) is figure
    assert ax.xaxis_inverted()
    assert step_names(ax) == ["start", "- b", "- a"]
    assert not ax.collections
    with pytest.raises(ValueError, match="band must be"):
        plot_learning_curve(metrics, band="wide")


@pytest.mark.parametrize("kind", ["std_dev", "std_err", "ci"])
def test_mlxtend_plots_the_metric_dict(kind):
    selector = StepwiseSelection(Ridge(), 3).fit(X, y)
    plot_sequential_feature_selection(selector.get_metric_dict(), kind=kind)
    assert pyplot.gca().lines[0].get_ydata()[-1] == selector.k_score_
