from datetime import date

import numpy as np
import pytest
from matplotlib.figure import Figure

from bandpick.drawing import Abscissa, Curve, Reference, draw_calendar, draw_errors, draw_spectra, look


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_a_calendar_has_a_row_per_year_and_each_date_in_its_month(ax):
    times = np.array([date(*day).toordinal() for day in [(2019, 12, 31), (2020, 3, 1), (2022, 7, 15)]], dtype=float)
    draw_calendar(ax, times, ["a", "b", "c"], np.array([True, False, True]), np.zeros(3), "red")
    chosen = next(line for line in ax.lines if line.get_color() == "red")
    assert chosen.get_xydata().astype(int).tolist() == [[11, 0], [6, 2]]
    assert [text.get_text() for text in ax.get_yticklabels()] == ["2019", "2020", "2022"]
    assert [text.get_text() for text in ax.texts] == ["31", "15"]


def test_of_many_numbered_times_the_chosen_ones_are_named(ax):
    times = np.arange(365.0)
    draw_calendar(ax, times, [f"doy{time:.0f}" for time in times], np.isin(times, [7, 201]), 0 * times, "red")
    named = {text.get_text(): text.get_position()[0] for text in ax.get_xticklabels()}
    assert (named["doy7"], named["doy201"]) == (7, 201)
    assert len(named) < 40


def test_each_error_has_its_interval_and_the_ring_lies_on_the_best(ax):
    sizes = np.arange(1.0, 13)
    curves = [
        Curve(name, look(n), sizes, 1 + n / sizes, 0.9 + n / sizes, 1.2 + n / sizes) for n, name in enumerate("ab")
    ]
    draw_errors(ax, curves, [(sizes[:0], Reference("full", np.ones(1), "solid"))], 1.1, ("b", 4, 1.25))
    first, second = (np.array(whiskers.get_segments()) for whiskers in ax.collections)
    np.testing.assert_allclose(second[3, :, 1], [1.15, 1.45])
    assert (first[:, 0, 0] < second[:, 0, 0]).all()
    assert (second[:-1, 0, 0] < first[1:, 0, 0]).all()
    np.testing.assert_allclose(ax.lines[-1].get_xydata()[0], ax.lines[1].get_xydata()[3])


def test_the_mean_spectrum_skips_gaps(ax):
    (mean, _), _ = draw_spectra(ax, Abscissa(2), np.array([[1, np.nan], [3, 5]]))
    assert mean.get_ydata().tolist() == [2, 5]
