import re
from xml.etree import ElementTree

import numpy as np
import pytest
from scripted import Scripted, interrupted, run
from synthetic import spectra

from bandpick import Dataset, DengScore, compare_methods, load_data_handler, mw_ranking, plot_score, plot_selection

METHODS = {"none": Scripted([0, 1]), "<b>both</b>": Scripted([20, 55]), "broken": Scripted(fails_at=(2,))}


@pytest.fixture(scope="module")
def result():
    return run(Dataset(*spectra(), "<i>corn</i>"), [2], METHODS, stab_metrics=DengScore())


def rows(text):
    """The cells of each line of the first table."""
    return [re.split(r"\s{2,}", line.strip()) for line in text.split("\n\n")[0].splitlines()[2:]]


def test_methods_are_ranked_among_the_baselines(result):
    table = rows(str(result))
    ranked = [row for row in table if row[0].isdigit()]
    assert [row[:2] for row in ranked] == [["1", "<b>both</b>"], ["2", "none"], ["3", "broken"]]
    assert float(ranked[0][3]) == pytest.approx(result.get_regression_data(method="<b>both</b>").mean(axis=None), 1e-3)
    assert "1.00 (0.00)" in ranked[0]
    assert "worse" in ranked[1]
    assert "no result" in ranked[2]
    names = [row[1] if row[0].isdigit() else row[0] for row in table]
    assert set(names) == {*METHODS, *result.baselines}
    assert names.index("full spectrum") < names.index("none")
    assert "Failures: 6" in str(result)
    assert "RuntimeError: no luck" in str(result)


def test_the_notebook_view_keeps_names_as_text(result):
    page = ElementTree.fromstring(result._repr_html_())
    assert "<b>both</b>" in [cell.text for cell in page.iter("td")]
    assert page.find("p/b").text.startswith("<i>corn</i>")


def test_a_large_benchmark_stays_short():
    data = [Dataset(*spectra(30, seed=seed), f"set {seed}") for seed in range(5)]
    text = str(run(data, [1, 2, 3], {f"method {i}": Scripted() for i in range(4)}, 1))
    assert len(rows(text)) == 10 + 4
    assert "the best 10 of 12" in text
    assert "set 4" not in text
    assert "1 more" in text


def test_classes_and_quantities_each_get_their_own_metric():
    X, y = spectra()
    data = [Dataset(X, np.where(y > 1, "high", "low"), "classes"), Dataset(X, y, "quantities")]
    classes, quantities, _ = str(run(data, [2], METHODS, 2)).split("\n\n")
    assert "accuracy_score" in classes
    assert "mean_squared_error" in quantities
    assert next(row for row in rows(classes) if row[0] == "1")[1] == "<b>both</b>"


@pytest.mark.parametrize("after", [0, 3])
def test_an_unfinished_benchmark_is_summarised_ranked_and_plotted(tmp_path, after):
    interrupted(Dataset(*spectra()), [2], METHODS, tmp_path / "study", after)
    partial = load_data_handler(tmp_path / "study")
    assert "Unfinished" in str(partial)
    assert f"{after} of 6" in str(partial)
    assert compare_methods(partial).n_runs.max() == after
    assert sorted(name for tier in mw_ranking(partial)[0] for name in tier) == sorted(METHODS)
    for plot in (plot_score, plot_selection):
        ax = plot(partial, save_path=tmp_path / "plot.svg").axes[0]
        assert "no result" in [text.get_text() for text in ax.findobj(lambda artist: hasattr(artist, "get_text"))]
